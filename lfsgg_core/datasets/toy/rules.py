"""What the toy world holds, and how often each thing happens in it."""

from lfsgg_core.vocabulary import Hierarchy, Vocabulary

Triplet = tuple[str, str, str]

# Of two things that stand together, the one listed first is the subject.
_CLASS_GROUPS = {
    "apple": ("food", "plant"),
    "cup": ("container",),
    "ball": ("toy",),
    "hat": ("clothing",),
    "flower": ("plant",),
    "balloon": ("toy",),
    "bird": ("animal",),
    "cat": ("animal",),
    "dog": ("animal",),
    "person": ("human",),
    "horse": ("animal",),
    "box": ("container", "furniture"),
    "table": ("furniture",),
    "tree": ("plant",),
}
_PREDICATE_GROUPS = {
    **dict.fromkeys(
        ("on", "under", "in", "above", "next to", "behind", "in front of"), "geometric"
    ),
    **dict.fromkeys(("wearing", "has"), "possessive"),
    **dict.fromkeys(("holding", "riding", "kicking", "eating", "feeding"), "semantic"),
}
VOCABULARY = Vocabulary(
    tuple(_CLASS_GROUPS), tuple(_PREDICATE_GROUPS), Hierarchy(_PREDICATE_GROUPS, _CLASS_GROUPS)
)

# The common class pairs each take several predicates, so the labels alone do not give the graph.
_WEIGHTS_BY_PAIR = {
    ("person", "hat"): {"wearing": 12, "holding": 9, "kicking": 1},
    ("person", "ball"): {"holding": 7, "kicking": 7},
    ("person", "cup"): {"holding": 4},
    ("person", "apple"): {"holding": 2},
    ("person", "balloon"): {"holding": 3},
    ("person", "flower"): {"holding": 2},
    ("person", "horse"): {"riding": 18, "feeding": 7, "behind": 4, "next to": 4},
    ("person", "table"): {"behind": 3, "next to": 3},
    ("person", "box"): {"on": 3, "behind": 3},
    ("person", "tree"): {"in front of": 3, "next to": 3},
    ("cup", "table"): {"on": 9, "under": 6},
    ("ball", "table"): {"on": 3, "under": 4},
    ("apple", "table"): {"on": 4},
    ("flower", "table"): {"on": 4, "next to": 3},
    ("cat", "table"): {"on": 7, "under": 7},
    ("dog", "table"): {"on": 3, "under": 4},
    ("cat", "box"): {"in": 5, "on": 5, "next to": 3},
    ("dog", "box"): {"on": 3, "behind": 2, "in front of": 2},
    ("ball", "box"): {"in": 3, "on": 3},
    ("cup", "box"): {"on": 3, "next to": 2},
    ("bird", "box"): {"on": 3, "above": 3},
    ("bird", "table"): {"on": 3, "above": 3},
    ("bird", "tree"): {"in": 2},
    ("balloon", "box"): {"above": 1},
    ("dog", "person"): {"next to": 4, "in front of": 3},
    ("cat", "hat"): {"wearing": 3},
    ("horse", "hat"): {"wearing": 3, "eating": 1},
    ("horse", "apple"): {"eating": 2},
    ("tree", "apple"): {"has": 3},
}
WEIGHTS: dict[Triplet, int] = {
    (subject, predicate, object_): weight
    for (subject, object_), weights in _WEIGHTS_BY_PAIR.items()
    for predicate, weight in weights.items()
}

# Never in train or val, though each of their classes and predicates is.
HELD_OUT: tuple[Triplet, ...] = (
    ("dog", "wearing", "hat"),
    ("cat", "riding", "horse"),
    ("apple", "under", "table"),
    ("flower", "on", "box"),
    ("person", "holding", "bird"),
)
HELD_OUT_SHARE = 0.1  # of test scenes
