from collections import Counter
from dataclasses import replace

import pytest

from lfsgg_core import Graphs, SceneGraph
from lfsgg_core.datasets.splits import with_splits

EMPTY = SceneGraph.from_triplets([])


def scenes(splits):
    return Graphs.of(replace(EMPTY, id=f"{n}.jpg", split=split) for n, split in enumerate(splits))


def test_about_a_tenth_each_goes_to_validation_and_test():
    graphs = with_splits(scenes([None] * 2000))

    assert Counter(graphs.splits) == pytest.approx({"train": 1600, "val": 200, "test": 200}, abs=45)
    assert [graph.split for graph in graphs] == graphs.splits


def test_adding_or_reordering_scenes_moves_none_but_another_seed_does():
    many = scenes([None] * 300)
    splits = with_splits(many).splits

    assert with_splits(many[:40]).splits == splits[:40]
    assert with_splits(many[::-1]).splits == splits[::-1]
    assert with_splits(many, seed=1).splits != splits


def test_validation_comes_out_of_training_and_the_test_split_is_untouched():
    splits = with_splits(scenes(["Train"] * 200 + ["TEST"] * 50)).splits

    assert set(splits[:200]) == {"train", "val"}
    assert splits[200:] == ["test"] * 50


def test_given_splits_only_have_their_names_made_standard():
    given = ["training", "Validation", "test", "zero-shot"] * 20

    assert with_splits(scenes(given)).splits == ["train", "val", "test", "zero-shot"] * 20


def test_a_lone_validation_split_is_divided_but_a_lone_test_split_is_not():
    assert set(with_splits(scenes(["val"] * 100)).splits) == {"train", "val", "test"}
    assert set(with_splits(scenes(["test"] * 100)).splits) == {"test"}


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_tiny_dataset_always_has_something_to_train_on(count):
    assert all("train" in with_splits(scenes([None] * count), seed).splits for seed in range(300))
