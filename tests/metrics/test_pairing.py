from dataclasses import replace

import pytest

from lfsgg_core import Graphs, InputError, Vocabulary, evaluate

THINGS = ["man", "hat", "dog"]
HAS, NEAR = (0, "has", 1), (0, "near", 2)


@pytest.fixture
def dataset(boxed):
    return Graphs.of(
        [
            boxed(THINGS, [HAS], id="a", split="train"),
            boxed(THINGS, [NEAR], id="b", split="val"),
            boxed(THINGS, [HAS, NEAR], id="c", split="test"),
            boxed(THINGS, [HAS], id="d", split="test"),
        ],
        "photos.jsonl",
    )


def test_scored_skipped_and_missing_images_are_counted_and_a_missing_one_scores_zero(boxed):
    truths = [
        boxed(THINGS, [HAS], id="scored"),
        boxed(THINGS, [], id="no relations"),
        boxed(THINGS, [HAS], id="no prediction"),
    ]
    result = evaluate(truths, [*truths[:2], boxed(THINGS, [HAS], id="stranger")], "boxes")
    assert dict(zip(result.ids, result.per_image["R@20"], strict=True)) == {
        "scored": 1,
        "no prediction": 0,
    }
    assert (result.images, result.metrics["R@20"]) == (2, 0.5)
    for name in "skipped_images", "missing_predictions", "extra_predictions":
        assert result.counts[name] == 1
    assert "Images skipped for having no true relation: 1." in result.to_text()
    assert "Images with no prediction, scored as empty: 1." in result.to_text()


def test_scenes_pair_by_id_in_any_order_from_any_iterable(dataset):
    result = evaluate(iter(dataset), reversed(list(dataset)), "boxes", split="all")
    assert (result.images, result.metrics["R@20"]) == (4, 1)


def test_graphs_without_ids_pair_by_position(dataset):
    nameless = [replace(graph, id="") for graph in dataset]
    assert evaluate(dataset, nameless, "boxes").metrics["R@20"] == 1
    assert evaluate(dataset, nameless[2:], "boxes").metrics["R@20"] == 1
    assert evaluate(nameless[2:], dataset[2:], "boxes").metrics["R@20"] == 1
    with pytest.raises(InputError, match="2 true scenes and 3 predictions"):
        evaluate(dataset, nameless[1:], "boxes")


@pytest.mark.parametrize(
    ("split", "name", "ids"),
    [(None, "test", "cd"), ("Validation", "val", "b"), ("all", "all", "abcd")],
)
def test_the_test_split_is_scored_unless_another_is_named(dataset, split, name, ids):
    result = evaluate(dataset, dataset, "boxes", split=split)
    assert (result.split, result.ids) == (name, list(ids))


def test_without_a_test_split_the_only_one_is_scored_and_several_are_ambiguous(dataset):
    assert evaluate(dataset.split("val"), dataset, "boxes").ids == ["b"]
    with pytest.raises(InputError, match=r"no test split.*train, val, all"):
        evaluate(dataset[:2], dataset, "boxes")


def test_no_id_in_common_is_an_error_that_shows_one_from_each_side(dataset):
    with pytest.raises(InputError, match=r"photos\.jsonl and predictions .* 'c' .* 'e\.jpg'"):
        evaluate(dataset, replace(dataset["c"], id="e.jpg"), "boxes")
    with pytest.raises(InputError, match="--split val"):
        evaluate(dataset, dataset["b"], "boxes")
    with pytest.raises(InputError, match="predictions: there are no scenes"):
        evaluate(dataset, [], "boxes")


def test_labels_match_by_name_whatever_their_order_or_letter_case(boxed):
    truth = boxed(THINGS, [HAS, NEAR])
    shuffled = truth.in_vocabulary(Vocabulary(("DOG", "cat", "Hat", "man"), ("near", "Has")))
    assert evaluate(truth, shuffled, "boxes").metrics["R@20"] == 1


def test_a_name_that_the_truth_lists_twice_is_one_label(boxed):
    truth = boxed(THINGS, [HAS, NEAR])
    truth = replace(truth, vocabulary=Vocabulary(("man", "bat", "bat"), ("has", "near")))
    assert evaluate(truth, truth, "boxes").metrics["R@20"] == 1


def test_unknown_labels_miss_take_a_slot_each_and_are_counted(boxed):
    prediction = boxed([*THINGS, "cat"], [(0, "owns", 1), (0, "buys", 1), (0, "has", 3), HAS])
    result = evaluate(boxed(THINGS, [HAS]), prediction, "boxes", k=[3, 4])
    assert (result.metrics["ng-R@3"], result.metrics["ng-R@4"]) == (0, 1)
    assert result.counts["unknown_label_relations"] == 3
    assert "the truth lacks include 'owns', 'buys', 'cat'" in result.to_text()


@pytest.mark.parametrize("protocol", ["boxes", "hiermotif-paper", "open-images"])
@pytest.mark.parametrize("objects", [[], ["man"], THINGS])
def test_empty_graphs_score_on_either_side(boxed, protocol, objects):
    full, empty = boxed(THINGS, [HAS]), boxed(objects, [])
    assert set(evaluate(full, empty, protocol).metrics.values()) == {0}
    for prediction in full, empty:
        result = evaluate(empty, prediction, protocol)
        assert (result.images, set(result.metrics.values())) == (0, {0})
        assert "No true scene has a relation" in result.to_json()


def test_zero_shot_means_absent_from_the_training_split_or_from_what_is_given(dataset, boxed):
    predictions = [boxed(THINGS, [NEAR], id="c"), boxed(THINGS, [], id="d")]

    def zero_shot(truths, **options):
        return evaluate(truths, predictions, "boxes", **options).metrics.get("zR@20")

    assert zero_shot(dataset) == 1
    assert zero_shot(dataset.split("test")) is None
    assert zero_shot(dataset.split("test"), seen=dataset) == 1
    assert zero_shot(dataset, seen=dataset["b"]) == 0
    assert zero_shot(dataset, seen={("Man", "near", "dog"), ("cat", "has", "hat")}) == 0
    assert zero_shot(dataset, seen=[]) == 0.25
    assert zero_shot(dataset, seen=dataset["c"]) is None


@pytest.mark.parametrize(
    ("protocol", "options", "message"),
    [
        ("box", {}, "unknown protocol 'box'; did you mean 'boxes'"),
        ("boxes", {"branching": 3}, "protocol boxes has no option 'branching'; it takes k,"),
        ("open-images", {"k": 20}, "no option 'k'"),
        ("boxes", {"k": 0}, "k must be"),
        ("boxes", {"k": 10**30}, "k must be"),
        ("boxes", {"k": []}, "k must be"),
        ("boxes", {"k": [2.5]}, "k must be"),
        ("boxes", {"split": "tset"}, "unknown split 'tset'"),
    ],
)
def test_bad_options_are_refused(dataset, protocol, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(dataset, dataset, protocol, **options)


def test_a_path_is_pointed_to_read_graphs(dataset):
    with pytest.raises(InputError, match="read_graphs"):
        evaluate("truth.jsonl", dataset, "boxes")


def test_scores_on_the_truth_alone_are_pointed_out(boxed):
    plain, scored = (boxed(["man", "hat"], [(0, "has", 1, *score)]) for score in ((), (0.5,)))
    assert "swapped" in evaluate(scored, plain).notes[0]
    for sides in (plain, scored), (scored, scored), (plain, plain):
        assert "swapped" not in str(evaluate(*sides))
