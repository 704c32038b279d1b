"""Pictures of scene graphs, and the figures of the notebooks."""

from lfsgg_core.drawing.picture import Picture, check_drawing, draw_graph

# The figures are imported from their own modules, since matplotlib takes a while to load.
__all__ = ["Picture", "check_drawing", "draw_graph"]
