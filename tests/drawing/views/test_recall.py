from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import SceneGraph, evaluate
from lfsgg_core.drawing.views import recall_view
from lfsgg_core.errors import InputError


def test_every_cutoff_and_rule_has_the_protocols_recall(toy):
    truth, rng = toy[0], np.random.default_rng(0)
    shape = len(truth.labels), len(truth.vocabulary.predicates), len(truth.labels)
    relations = np.argwhere(np.ones(shape)).astype(np.int32)
    scores = rng.random(len(relations))
    # The true relations are in turn the first, third and fifth of their pairs.
    for place, (s, p, o) in enumerate(truth.relations):
        own = scores.reshape(shape)[s, :, o]
        own[np.roll(np.arange(shape[1]), 2 * place - p)[:6]] = 2 - 0.1 * place - np.arange(6) / 99
    prediction = replace(truth, relations=relations, scores=scores)

    ks, finals = range(1, 101), []
    for rule, per_pair in zip(recall_view(truth, prediction).data["rules"], (1, 3, 0), strict=True):
        result = evaluate([truth], [prediction], "boxes", k=ks, per_pair=per_pair)
        shown = [np.mean([0 < first <= k for first in rule["firstHits"]]) for k in ks]
        assert shown == pytest.approx([result.metrics[f"R@{k}"] for k in ks])
        finals.append(shown[-1])
    assert finals[0] < finals[1] <= finals[2] == 1


def test_a_graph_without_boxes_is_refused(toy):
    with pytest.raises(InputError, match="predicted graph needs relations and boxes"):
        recall_view(toy[0], SceneGraph.from_triplets([("a", "on", "b")]))
