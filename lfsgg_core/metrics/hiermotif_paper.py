"""Protocol `hiermotif-paper`: three candidates a pair, the starred recalls, and synonyms."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.metrics.box_matching import BoxMatcher, SameClass
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.metrics.recall import DEFAULT_K, Recall
from lfsgg_core.metrics.stack import Stack, occurrence
from lfsgg_core.metrics.zero_shot import Seen, seen_triplets
from lfsgg_core.vocabulary import Hierarchy, LabelIds, Vocabulary

CANDIDATES_A_PAIR = 3

# Any two names of one set match.
SYNONYMS = (
    ("man", "person", "woman", "people", "boy", "girl", "lady", "child", "kid", "men"),
    ("tree", "plant"),
    ("plane", "airplane"),
)
# A parent matches each of its children, either way round; two children do not match.
CHILDREN = {
    "vehicle": ("car", "bus", "motorcycle", "truck"),
    "animal": (
        "zebra",
        "sheep",
        "horse",
        "giraffe",
        "elephant",
        "dog",
        "cow",
        "cat",
        "bird",
        "bear",
    ),
    "food": ("vegetable", "pizza", "orange", "fruit", "banana"),
}


def score(
    pairing: Pairing,
    *,
    k: Sequence[int] = DEFAULT_K,
    synonyms: bool = True,
    pooled: bool = True,
    seen: Seen | None = None,
) -> Figures:
    """R@K, mR@K, their starred forms, and zero-shot zR@K and zmR@K.

    The paper accepts `synonyms` in SGCls and SGDet but not in PredCls. Its tables are `pooled`,
    although its text describes means over images and over all predicates.
    """
    averaging = {"pooled": pooled, "pooled_predicates": pooled, "all_predicates": not pooled}
    plain = Recall(pairing, k, seen_triplets(pairing, seen), name="{}", **averaging)
    starred = Recall(pairing, k, None, name="{}*", **averaging)
    same_class = _accepting_synonyms(pairing.joint_vocabulary) if synonyms else np.equal
    hierarchy = pairing.predictions.vocabulary.hierarchy or pairing.vocabulary.hierarchy
    group = _super_categories(pairing.joint_vocabulary, hierarchy)

    for truth, prediction in pairing.chunks():
        matcher = BoxMatcher(truth, prediction, pairing.sources, same_class)
        candidates = _candidates(prediction, group)
        plain.add(truth, matcher.first_hits(candidates.top(max(k)))[:, None] < k)
        pair_ranks = _pair_ranks(candidates)
        in_reach = pair_ranks < max(k)
        first_hits = matcher.first_hits(candidates.select(in_reach), pair_ranks[in_reach])
        starred.add(truth, first_hits[:, None] < k)

    offered = "best predicate of each super-category" if hierarchy else "three best predicates"
    notes = [
        "These figures are not comparable with those of the standard protocol, boxes.",
        f"Each ordered pair offers its {offered}. A starred figure ranks pairs, not triplets.",
        f"Classes must be equal{' or synonyms' * synonyms}, and both IoUs 0.5 or more.",
    ]
    return (
        Figures(notes=notes)
        | plain.figures(("R", "mR", "zR", "zmR"))
        | starred.figures(("R", "mR"))
    )


def _candidates(prediction: Stack, group: NDArray[np.intp]) -> Stack:
    keys = prediction.pair_keys() * (group.max(initial=0) + 1) + group[prediction.predicates]
    best_of_group = prediction.select(occurrence(keys) == 0)
    return best_of_group.select(occurrence(best_of_group.pair_keys()) < CANDIDATES_A_PAIR)


def _pair_ranks(candidates: Stack) -> NDArray[np.intp]:
    """[R] the rank of each candidate's pair, where a pair ranks by its best candidate."""
    _, best, pair = np.unique(candidates.pair_keys(), return_index=True, return_inverse=True)
    leaders = np.sort(best)
    return candidates.select(leaders).ranks[np.searchsorted(leaders, best)][pair]


def _super_categories(vocabulary: Vocabulary, hierarchy: Hierarchy | None) -> NDArray[np.intp]:
    """[predicates] a number for each super-category. A predicate without one stands alone."""
    group, numbers = np.arange(len(vocabulary.predicates)), LabelIds()
    named = hierarchy.predicates if hierarchy else {}
    for predicate, category in zip(vocabulary.predicate_ids(named), named.values(), strict=True):
        if predicate >= 0:
            group[predicate] = len(group) + numbers[category]
    return group


def _accepting_synonyms(vocabulary: Vocabulary) -> SameClass:
    names = [pair for alike in SYNONYMS for pair in product(alike, alike)]
    names += [(parent, child) for parent, children in CHILDREN.items() for child in children]
    pairs = np.array([vocabulary.class_ids(pair) for pair in names], dtype=np.int64)
    pairs = pairs[(pairs >= 0).all(axis=1)]
    accepted = np.concatenate([pairs, pairs[:, ::-1]]) @ [len(vocabulary.classes), 1]

    def same_class(true: NDArray[np.int32], predicted: NDArray[np.int32]) -> NDArray[np.bool_]:
        keys = true.astype(np.int64) * len(vocabulary.classes) + predicted
        return (true == predicted) | np.isin(keys, accepted)

    return same_class
