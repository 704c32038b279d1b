"""`draw_graph`: a graph alone, with its photo, or against the truth."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lfsgg_core.drawing.comparison import compared
from lfsgg_core.drawing.diagram import Diagram, diagram_of
from lfsgg_core.drawing.dot import run_graphviz, to_dot
from lfsgg_core.drawing.output import Drawing
from lfsgg_core.graph import SceneGraph

if TYPE_CHECKING:
    from lfsgg_core.drawing.figure import Plot


@dataclass(eq=False, repr=False)
class Picture(Drawing):
    """A picture of one graph. DOT holds the graph alone, without any photo."""

    diagram: Diagram
    figure: "Plot | None" = None  # the whole picture, if it has a photo
    formats = (*Drawing.formats, "dot")

    def dot(self) -> str:
        return to_dot(self.diagram)

    def render(self, format: str) -> bytes:
        if format == "dot":
            return self.dot().encode()
        if self.figure is not None:
            return self.figure.render(format)
        content = run_graphviz(self.dot(), format)
        # A browser would show these internal names as tooltips.
        return re.sub(rb"<title>[^<]*</title>\n", b"", content) if format == "svg" else content

    def __repr__(self) -> str:
        relations = sum(len(edge.labels) for edge in self.diagram.edges)
        return f"Picture({len(self.diagram.nodes)} objects, {relations} relations)"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        if self.figure is not None:
            return self.figure._repr_mimebundle_()
        return {"image/svg+xml": self.svg()}, {}


def draw_graph(
    graph: SceneGraph,
    *,
    against: SceneGraph | None = None,
    photo: bool = False,
    k: int | None = None,
    scores: bool = False,
    mapping: Mapping[int, int] | None = None,
) -> Picture:
    """Draw the best `k` relations of `graph`, or all of them.

    `against` is the true graph: each relation is then a hit, missed or extra, by location-free
    matching or by the given `mapping` of predicted to true object indices. `photo` adds the scene's
    image, with the relations on it where they fit and beside it where not. `scores` prints each
    relation's score.
    """
    if against is None:
        diagram = diagram_of(graph, k, scores)
    else:
        diagram = compared(graph, against, k, scores, mapping)
    if not photo:
        return Picture(diagram)
    from lfsgg_core.drawing.scenes import photo_with_graph  # matplotlib is slow to import

    return Picture(diagram, photo_with_graph(graph, against, diagram))


def check_drawing() -> None:
    """Raise `InputError` now if pictures cannot be drawn here, before any long work starts."""
    draw_graph(SceneGraph.from_triplets([("cat", "on", "table")])).png()
