import json

import numpy as np
import pytest

from lfsgg_core import evaluate

MARKUP = "<script>alert(1)</script>"


@pytest.mark.parametrize("protocol", ["boxes", "hiermotif-paper", "open-images"])
def test_every_form_states_its_protocol(boxed, protocol):
    graph = boxed(["man", "hat"], [(0, "has", 1)])
    result = evaluate(graph, graph, protocol)
    assert json.loads(result.to_json())["protocol"] == protocol
    assert f"Protocol {protocol}, 1 image" in repr(result)
    assert f"Protocol {protocol}, 1 image" in result._repr_html_()


def test_json_holds_fractions_and_the_table_percentages(boxed):
    things = ["man", "hat"]
    truth = boxed(things, [(0, "has", 1), (1, "on", 0)], id="7")
    result = evaluate(truth, boxed(things, [(0, "has", 1)]), "boxes", k=5, per_pair=np.int64(3))
    record = json.loads(result.to_json(per_image=True))
    assert (record["images"], record["metrics"]["R@5"]) == (1, 0.5)
    assert record["settings"] == {"k": [5], "per_pair": 3}
    assert record["per_image"] == {"7": {"true_relations": 2, "R@5": 0.5, "ng-R@5": 0.5}}
    assert record["per_predicate"]["on"] == {"true_relations": 1, "R@5": 0, "ng-R@5": 0}
    lines = [line.split() for line in result.to_text(per_predicate=True).splitlines()]
    assert ["R@K", "50.0"] in lines
    assert ["has", "1", "100.0", "100.0"] in lines


def test_intervals_hold_the_figure_and_repeat_exactly(boxed):
    hit, miss = (boxed(["man", "hat"], [(0, name, 1)]) for name in ("has", "on"))
    first, second = (evaluate([hit] * 40, [hit, miss] * 20, "boxes") for _ in range(2))
    assert first.to_json() == second.to_json()
    assert first.intervals.keys() == first.metrics.keys()
    assert first.intervals["R@20"] == pytest.approx((0.345, 0.655), abs=0.02)


def test_a_users_text_stays_text(boxed):
    graph = boxed(["man", "hat"], [(0, MARKUP, 1)], id="\x1b[2J", split=MARKUP)
    result = evaluate(graph, graph, "boxes")
    assert "<script>" not in result._repr_html_()
    assert result._repr_html_().count("&lt;script&gt;") == 2
    assert "\x1b" not in result.to_text(per_image=True)
