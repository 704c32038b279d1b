"""Pairing a prediction's objects with the truth's, so that the most relations agree."""

from lfsgg_core.matching.batch import FlatGraphs, Matches, match_batch
from lfsgg_core.matching.library import DEFAULT_BUDGET, DEFAULT_DEPTH_LIMIT, Search
from lfsgg_core.matching.merging import merge_overlapping_instances
from lfsgg_core.matching.single import Choice, Match, match

__all__ = [
    "DEFAULT_BUDGET",
    "DEFAULT_DEPTH_LIMIT",
    "Choice",
    "FlatGraphs",
    "Match",
    "Matches",
    "Search",
    "match",
    "match_batch",
    "merge_overlapping_instances",
]
