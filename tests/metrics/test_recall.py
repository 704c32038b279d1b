import pytest

from lfsgg_core import evaluate

THINGS = [f"thing {number}" for number in range(10)]


@pytest.mark.parametrize(
    ("protocol", "options", "recall", "statement"),
    [
        ("boxes", {}, 0.5, "R is computed per image, then averaged"),
        ("hiermotif-paper", {}, 0.1, "R is pooled"),
        ("hiermotif-paper", {"pooled": False}, 0.5, "R is computed per image, then averaged"),
        ("open-images", {}, 0.1, "R is pooled"),
    ],
)
def test_the_output_says_whether_recall_is_per_image_or_pooled(
    boxed, protocol, options, recall, statement
):
    one = boxed(THINGS, [(1, "near", 0)])
    nine = boxed(THINGS, [(0, "near", other) for other in range(1, 10)])
    result = evaluate([one, nine], [one, one], protocol, **options)
    assert result.metrics["R@50"] == pytest.approx(recall)
    for form in result.to_text(), result.to_json(), result._repr_html_():
        assert statement in form


@pytest.mark.parametrize(
    ("protocol", "mean_recall", "statement"),
    [
        ("boxes", 2 / 3, "all 3 predicates of the vocabulary, counting 0 for the 1 that"),
        ("hiermotif-paper", 1, "the predicates in the scored truth (2 of the vocabulary's 3)"),
    ],
)
def test_the_output_says_which_predicates_mean_recall_averages(
    boxed, protocol, mean_recall, statement
):
    train = boxed(THINGS, [(0, "has", 1)], id="a", split="train")
    test = boxed(THINGS, [(0, "on", 1), (1, "near", 2)], id="b", split="test")
    result = evaluate([train, test], test, protocol)
    assert result.metrics["mR@20"] == pytest.approx(mean_recall)
    assert statement in result.to_text()
    assert set(result.per_predicate) == {"on", "near"}
