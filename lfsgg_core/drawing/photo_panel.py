"""A photo as a panel: bare, with named boxes, or with the relations on it as well."""

from typing import NamedTuple

import numpy as np
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from PIL import Image

from lfsgg_core.datasets.images import load_image, pixel_boxes
from lfsgg_core.drawing.canvas import Canvas, Panel, text_width
from lfsgg_core.drawing.diagram import Diagram, Edge, Node
from lfsgg_core.drawing.placement import Array, NoRoom, Placer, Size
from lfsgg_core.drawing.style import INK
from lfsgg_core.graph import SceneGraph

_MOST_ARROWS = 12  # more would hide the photo
_LEADING = 1.2
_MOST_COVERED = 0.16  # the share of a photo that labels may take before it is drawn larger


class Overlay(NamedTuple):
    """Where everything goes, in points. Rectangles are x1, y1, x2, y2."""

    width: float
    height: float
    boxes: dict[int, Array]  # by object index
    names: dict[int, Array]
    predicates: list[tuple[Array, Array]]  # a label and its [P, 2] arrow, one an edge
    tangled: bool


def load_photo(graph: SceneGraph, view: int = 0) -> Image.Image:
    photo = load_image(graph, view, at_least=1000)
    photo.thumbnail((1600, 1600))
    return photo


def fitted(photo: Image.Image, side: float) -> Size:
    """The size at which a photo covers as much as a square of that side."""
    aspect = np.sqrt(np.clip(photo.width / photo.height, 1e-2, 1e2))
    return float(side * aspect), float(side / aspect)


def image_panel(image: Image.Image, side: float, title: str = "") -> Panel:
    width, height = fitted(image, side)
    return Panel(width, height, lambda canvas: canvas.image(image, width, height), title)


def boxed_panel(graph: SceneGraph, diagram: Diagram, side: float, font: float) -> Panel:
    """The first view with the diagram's objects boxed. It grows if its labels need the room."""
    photo = load_photo(graph)
    overlay = place_labels(graph, diagram.nodes, [], fitted(photo, side), font)
    return _overlaid(photo, overlay, Diagram(diagram.nodes, []), font)


def relations_panel(graph: SceneGraph, diagram: Diagram, font: float = 10) -> Panel | None:
    """The photo with boxes and arrows, if every arrow can be followed. All objects need boxes."""
    edges = diagram.edges
    if len(edges) > _MOST_ARROWS or any(edge.subject == edge.object for edge in edges):
        return None
    photo, side = load_photo(graph), 260 + 14 * len(edges)
    for zoom in (1, 1.25):
        overlay = place_labels(graph, diagram.nodes, edges, fitted(photo, side * zoom), font)
        if not overlay.tangled:
            return _overlaid(photo, overlay, diagram, font)
    return None


def _overlaid(photo: Image.Image, overlay: Overlay, diagram: Diagram, font: float) -> Panel:
    def paint(canvas: Canvas) -> None:
        canvas.image(photo, overlay.width, overlay.height)
        for index, box in overlay.boxes.items():
            paint_box(canvas, box, diagram.nodes[index].colour, font / 5.5)
            _paint_leader(canvas, overlay.names[index], box, diagram.nodes[index].colour)
        for edge, (_, curve) in zip(diagram.edges, overlay.predicates, strict=True):
            _paint_arrow(canvas, curve, edge.labels[0].colour)
        for index, chip in overlay.names.items():
            node = diagram.nodes[index]
            _paint_chip(canvas, chip, [(node.name, INK)], font, node.colour, INK)
        for edge, (chip, _) in zip(diagram.edges, overlay.predicates, strict=True):
            lines = [(label.text, label.colour) for label in edge.labels]
            _paint_chip(canvas, chip, lines, font, "white", "none")

    return Panel(overlay.width, overlay.height, paint)


def place_labels(
    graph: SceneGraph, nodes: dict[int, Node], edges: list[Edge], size: Size, font: float
) -> Overlay:
    shares = pixel_boxes(graph, (1, 1)).clip(0, 1)
    boxed = [index for index in nodes if index < len(shares) and not np.isnan(shares[index]).any()]
    # Small objects choose first, since they have the fewest good spots.
    boxed.sort(key=lambda index: np.prod(shares[index, 2:] - shares[index, :2]))
    name_sizes = {index: _chip_size([nodes[index].name], font) for index in boxed}
    edge_sizes = [_chip_size([label.text for label in edge.labels], font) for edge in edges]
    needed = sum(width * height for width, height in (*name_sizes.values(), *edge_sizes))
    zoom = max(1, np.sqrt(needed / _MOST_COVERED / (size[0] * size[1])))
    while True:
        width, height = size[0] * zoom, size[1] * zoom
        boxes = shares * (width, height, width, height)
        placer, names = Placer(width, height, boxes[boxed]), dict[int, Array]()
        try:
            for index in boxed:
                ends = [edge[:2] for edge in edges if index in edge[:2]]
                related = [names[other] for pair in ends for other in pair if other in names]
                names[index] = placer.place_name(name_sizes[index], boxes[index], related)
            spans = [(names[edge.subject], names[edge.object]) for edge in edges]
            shortest_first = np.argsort([np.linalg.norm(start - end) for start, end in spans])
            placed = {n: placer.place_predicate(edge_sizes[n], *spans[n]) for n in shortest_first}
        except NoRoom:
            zoom *= 1.3
        else:
            large_first = {index: boxes[index] for index in reversed(boxed)}
            predicates = [placed[number] for number in sorted(placed)]
            return Overlay(width, height, large_first, names, predicates, placer.tangled)


def paint_box(canvas: Canvas, box: Array, colour: str, width: float) -> None:
    """With a dark rim, so that it shows on any photo."""
    outline = rounded(box, 1)
    canvas.shape(outline, "none", INK, width + 0.9, alpha=0.55)
    canvas.shape(outline, "none", colour, width)


def _chip_size(lines: list[str], font: float) -> Size:
    width = max(text_width(line, font) for line in lines)
    return width + 0.7 * font, (len(lines) * _LEADING + 0.25) * font


def _paint_chip(
    canvas: Canvas, chip: Array, lines: list[tuple[str, str]], font: float, fill: str, rim: str
) -> None:
    canvas.shape(rounded(chip, 0.3 * font), fill, rim, 0.5)
    x, y = (chip[:2] + chip[2:]) / 2
    for row, (text, colour) in enumerate(lines):
        canvas.text(x, y + (row - (len(lines) - 1) / 2) * _LEADING * font, text, font, colour)


def _paint_leader(canvas: Canvas, chip: Array, box: Array, colour: str) -> None:
    """Tie a name to its box if it found no room beside it."""
    centre = (chip[:2] + chip[2:]) / 2
    nearest = centre.clip(box[:2], box[2:])
    if (nearest != nearest.clip(chip[:2], chip[2:])).any():
        canvas.line([centre, nearest], colour, 1.2)


def _paint_arrow(canvas: Canvas, curve: Array, colour: str) -> None:
    tip = curve[-1]
    far = np.flatnonzero(np.hypot(*(curve - tip).T) > 5)
    shaft = curve[: far[-1] + 1] if len(far) else curve[:1]
    back = (shaft[-1] - tip) / max(np.hypot(*(shaft[-1] - tip)), 1e-9)
    side = np.array([-back[1], back[0]])
    head = Path([tip, tip + 8 * back + 3.4 * side, tip + 8 * back - 3.4 * side, tip], closed=True)
    shaft = np.vstack([shaft, tip + 5 * back])
    canvas.line(shaft, "white", 3.6)
    canvas.shape(head, "white", "white", 1.8, joinstyle="round")
    canvas.line(shaft, colour, 1.7)
    canvas.shape(head, colour)


def rounded(rectangle: Array, radius: float) -> Path:
    x1, y1, x2, y2 = rectangle
    return BoxStyle.Round(pad=0, rounding_size=radius)(x1, y1, x2 - x1, y2 - y1, 1)
