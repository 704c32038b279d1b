"""The location-free task in one picture."""

from lfsgg_core.drawing.canvas import compose
from lfsgg_core.drawing.comparison import compared
from lfsgg_core.drawing.diagram import diagram_of
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.graph_panel import graph_panel
from lfsgg_core.drawing.photo_panel import image_panel, load_photo
from lfsgg_core.drawing.style import plot_style
from lfsgg_core.graph import SceneGraph


@plot_style()
def location_free_task(truth: SceneGraph, prediction: SceneGraph, k: int = 8) -> Plot:
    """The photo, the best `k` predicted relations, the truth, and the two graphs matched."""
    verdicts = compared(prediction, truth, k)
    diagrams = {
        "2. The model writes a graph": diagram_of(prediction.without_unrelated_objects(), k),
        "3. The truth, without boxes": diagram_of(truth.without_unrelated_objects()),
        "4. Matching scores it": verdicts,
    }
    photo = image_panel(load_photo(truth), 170, "1. A photo")
    panels = [graph_panel(one, 0.8)._replace(title=title) for title, one in diagrams.items()]
    row = [photo, *panels]
    wide = sum(panel.width for panel in row) > 800
    return compose([row[:2], row[2:]] if wide else [row], verdicts.legend, gap=18)
