"""Interactive views. Each is a Python file that gathers its data and a script that draws it."""

from lfsgg_core.drawing.views.decoding import Decoding, Step, decoding_view
from lfsgg_core.drawing.views.pairs import pairs_view
from lfsgg_core.drawing.views.recall import recall_view
from lfsgg_core.drawing.views.tree_search import tree_search_view
from lfsgg_core.drawing.views.view import View

__all__ = [
    "Decoding",
    "Step",
    "View",
    "decoding_view",
    "pairs_view",
    "recall_view",
    "tree_search_view",
]
