import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import InputError, match
from lfsgg_core.matching import Search, match_batch
from lfsgg_core.metrics.stack import Stack


@pytest.mark.parametrize("branching", [None, 2])
def test_a_batch_equals_its_scenes_one_by_one(graphs, branching):
    truths = [graphs.new(1 + scene % 7, scene % 9) for scene in range(100)]
    predictions = [graphs.new(1 + scene % 5, scene % 13) for scene in range(100)]
    batch = match_batch(Stack.of(truths), Stack.of(predictions), Search(8, branching))
    alone = [match(*pair, 8, branching) for pair in zip(truths, predictions, strict=True)]
    for field in ("hits", "upper_bound", "finished", "true_hit", "predicted_hit"):
        expected = np.hstack([getattr(result, field) for result in alone])
        np.testing.assert_array_equal(getattr(batch, field), expected)
    partners = [true for result in alone for true in result.mapping.values()]
    assert batch.mapping[batch.mapping >= 0].tolist() == partners


def test_a_bad_scene_is_named_and_bad_starts_never_reach_c(graphs):
    scenes = [replace(graphs.new(3, 3), id=f"photo {number}") for number in range(80)]
    scenes[41].relations[0, 0] = 3
    stack = Stack.of(scenes)
    with pytest.raises(InputError, match="'photo 41': a relation refers to"):
        match_batch(stack, stack, Search())
    with pytest.raises(ValueError, match="within their arrays"):
        match_batch(stack, replace(stack, labels=stack.labels[:5]), Search())


ENDLESS = """
import os, signal, threading
from lfsgg_core import SceneGraph, evaluate, match
from lfsgg_core.metrics import location_free

def graph(pairs):
    return SceneGraph.from_triplets([(f"box#{a}", "on", f"box#{b}") for a, b in pairs])

chain = graph((i, i + 1) for i in range(199))
triangles = graph((i, i - i % 3 + (i + 1) % 3) for i in range(198))
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
"""


@pytest.mark.parametrize(
    "call",
    [
        "match(chain, triangles, budget=10**18)",
        "match(chain, triangles, branching=99, budget=10**18)",
        "evaluate([chain] * 200, [triangles] * 200, budget=10**18)",
    ],
)
def test_ctrl_c_stops_a_search_that_would_never_end(call):
    run = subprocess.run([sys.executable, "-c", ENDLESS + call], capture_output=True, timeout=120)
    assert run.returncode == -signal.SIGINT
    assert b"run_in_threads" in run.stderr
