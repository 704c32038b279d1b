from dataclasses import replace

import pytest
from layouts import save_json

from lfsgg_core import Graphs, Hierarchy, InputError, SceneGraph
from lfsgg_core.datasets.hierarchies import with_hierarchy


def scenes(**splits):
    return Graphs.of(
        replace(SceneGraph.from_triplets([row.split("/") for row in rows]), split=split)
        for split, rows in splits.items()
    )


def groups(graphs, file=None):
    graphs = with_hierarchy(graphs, file)
    assert graphs[0].vocabulary is graphs.vocabulary
    return graphs.vocabulary.hierarchy


def test_a_shipped_hierarchy_is_keyed_by_the_datasets_own_spelling():
    hierarchy = groups(scenes(train=["Man/Wears/hat", "Man/parked on/street", "hat/on/Man"]))

    assert hierarchy.predicates == {
        "Wears": "possessive",
        "parked on": "semantic",
        "on": "geometric",
    }
    assert hierarchy.classes == {"Man": ("person",), "hat": ("clothes",), "street": ("location",)}


def test_a_datasets_own_hierarchy_stays_unless_a_file_is_given(drawn_scenes, tmp_path):
    everything = {"predicates": {"Semantic": [*drawn_scenes.vocabulary.predicates, "unused"]}}

    assert groups(drawn_scenes) == drawn_scenes.vocabulary.hierarchy
    given = groups(drawn_scenes, save_json(tmp_path / "groups.json", everything))
    assert given.predicates == dict.fromkeys(drawn_scenes.vocabulary.predicates, "semantic")


@pytest.mark.parametrize(
    ("predicates", "message"),
    [
        ({"geometric": ["on"]}, "no group has 'has'"),
        ({"geometrical": ["on", "has"]}, "did you mean 'geometric'"),
        ({"geometric": ["on", "has"], "semantic": ["ON"]}, "'ON': is both geometric and semantic"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, predicates, message):
    file = save_json(tmp_path / "groups.json", {"predicates": predicates})

    with pytest.raises(InputError, match=message):
        groups(scenes(train=["a/on/b", "a/has/b"]), file)


def test_a_header_is_fitted_to_the_labels_and_what_it_lacks_is_derived():
    graphs = scenes(train=["man/wearing/hat", "man/sporting/hat", "cup/on/desk"])

    def with_own(predicates):
        own = Hierarchy(predicates, {"MAN": ("person",)})
        return groups(graphs.map(lambda graph: graph, replace(graphs.vocabulary, hierarchy=own)))

    assert with_own({"Wearing": "Possessive", "on ": "geometric"}) == Hierarchy(
        {"wearing": "possessive", "sporting": "possessive", "on": "geometric"}, {"man": ("person",)}
    )
    with pytest.raises(InputError, match="unknown group 'posessive'; did you mean 'possessive'"):
        with_own({"wearing": "posessive"})


def test_a_new_predicate_joins_the_one_that_training_uses_most_like_it():
    train = [
        "man/wearing/hat",
        "cup/on/desk",
        "man/riding/horse",
        "man/donning/hat",
        "cup/atop/desk",
    ]
    test = ["cup/donning/desk"] * 50 + ["cup/unseen/desk"]

    derived = groups(scenes(train=train, test=test)).predicates

    assert [derived[name] for name in ("donning", "atop", "unseen")] == [
        "possessive",
        "geometric",
        "semantic",
    ]


def test_wholly_new_predicates_are_grouped_by_the_classes_they_join():
    rows = [
        "mann/trägt/hut",
        "mann/hat/hut",
        "tasse/auf/tisch",
        "tasse/unter/tisch",
        "hund/jagt/katze",
    ]

    derived = groups(scenes(train=rows)).predicates

    assert derived["trägt"] == derived["hat"]
    assert derived["auf"] == derived["unter"]
    assert len(set(derived.values())) == 3
