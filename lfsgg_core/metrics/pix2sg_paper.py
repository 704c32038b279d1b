"""Protocol `pix2sg-paper`: the counting and the heuristic matching behind Pix2SG's figures."""

from collections.abc import Sequence

import numpy as np

from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import DEFAULT_BUDGET, Search, match_batch, merge_overlapping_instances
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.metrics.recall import DEFAULT_K, Recall
from lfsgg_core.vocabulary import label_key


def score(
    pairing: Pairing,
    *,
    k: Sequence[int] = DEFAULT_K,
    branching: int = 3,
    budget: int = DEFAULT_BUDGET,
    merge_boxes: bool = True,
) -> Figures:
    searches = [Search(cut_off, branching, budget, paper_repeats=True) for cut_off in k]
    recall = Recall(pairing, k, pooled_predicates=True)
    unfinished = 0
    names = np.array([label_key(name) for name in pairing.vocabulary.classes], dtype=object)
    alphabetical = np.unique(names, return_inverse=True)[1]

    def prepare(graph: SceneGraph) -> SceneGraph:
        graph = merge_overlapping_instances(graph) if merge_boxes else graph
        # Algorithm 1 depends on the objects' order, and a table keeps that only within a class.
        return graph.select_objects(np.argsort(alphabetical[graph.labels], kind="stable"))

    for truth, prediction in pairing.chunks(prepare_truth=prepare):
        matches = [match_batch(truth, prediction, search) for search in searches]
        recall.add(truth, np.column_stack([at_k.true_hit for at_k in matches]))
        unfinished += int(np.any([~at_k.finished for at_k in matches], axis=0).sum())

    notes = [
        f"Instances are matched by Algorithm 1 with branching {branching}, which can miss hits.",
        "A true relation that is listed m times needs m predictions.",
    ]
    if merge_boxes:
        notes.append("True boxes of one class that overlap by IoU > 0.5 are one instance.")
    counts = {"images_at_the_search_budget": unfinished}
    return recall.figures(("R", "mR")) | Figures(counts=counts, notes=notes)
