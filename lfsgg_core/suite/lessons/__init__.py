"""A trained model and a scene to a view or a diagram, so that a notebook's cell is one line.

Importing this does not load torch: the matching lessons need no model.
"""

from lfsgg_core.suite.lessons.hiermotif import hiermotif_pipeline, pairs, recall, three_hypotheses
from lfsgg_core.suite.lessons.matching import (
    good_and_bad_matching,
    hungarian_mapping,
    matching_hits,
    teaching_pair,
    tree_search,
    tree_search_editor,
)
from lfsgg_core.suite.lessons.pix2sg import decoding, graph_to_sequence, pix2sg_architecture
from lfsgg_core.suite.lessons.scenes import doubtful_scene, teaching_scene

__all__ = [
    "decoding",
    "doubtful_scene",
    "good_and_bad_matching",
    "graph_to_sequence",
    "hiermotif_pipeline",
    "hungarian_mapping",
    "matching_hits",
    "pairs",
    "pix2sg_architecture",
    "recall",
    "teaching_pair",
    "teaching_scene",
    "three_hypotheses",
    "tree_search",
    "tree_search_editor",
]
