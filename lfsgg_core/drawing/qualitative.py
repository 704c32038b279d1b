"""Figures of single scenes and their predictions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lfsgg_core.drawing.canvas import compose
from lfsgg_core.drawing.comparison import compared
from lfsgg_core.drawing.diagram import diagram_of
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.graph_panel import graph_panel
from lfsgg_core.drawing.photo_panel import image_panel, load_photo
from lfsgg_core.drawing.scenes import gallery
from lfsgg_core.drawing.style import plot_style
from lfsgg_core.graph import SceneGraph

_PAGE_WIDTH = 900  # points; a wider figure is shrunk until its labels cannot be read


def fitted_gallery(graphs: Iterable[SceneGraph], **options: Any) -> Plot:
    """A `gallery` in two columns if they fit a page, and else in one."""
    graphs = list(graphs)
    plot = gallery(graphs, columns=2, **options)
    fits = 72 * plot.get_figwidth() <= _PAGE_WIDTH
    return plot if fits else gallery(graphs, columns=1, **options)


@plot_style()
def location_free_task(truth: SceneGraph, prediction: SceneGraph, k: int = 8) -> Plot:
    """The photo, the best `k` predicted relations, the truth, and the two graphs matched."""
    verdicts = compared(prediction, truth, k)
    diagrams = {
        "2. The model writes a graph": diagram_of(_plain(prediction), k),
        "3. The truth, without boxes": diagram_of(_plain(truth)),
        "4. Matching scores it": verdicts,
    }
    photo = image_panel(load_photo(truth), 170, "1. A photo")
    row = [photo, *(graph_panel(one, 0.8)._replace(title=t) for t, one in diagrams.items())]
    rows = [row[:2], row[2:]] if sum(panel.width for panel in row) > _PAGE_WIDTH else [row]
    # Panels of one height keep their titles in line.
    level = [[p._replace(height=max(one.height for one in row)) for p in row] for row in rows]
    return compose(level, verdicts.legend, gap=18)


def _plain(graph: SceneGraph) -> SceneGraph:
    """Without the super-categories' colours, which would be mistaken for verdicts."""
    vocabulary = replace(graph.vocabulary, hierarchy=None)
    return replace(graph, vocabulary=vocabulary).without_unrelated_objects()
