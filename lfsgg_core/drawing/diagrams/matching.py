"""The same prediction under several matchings, each with the hits that it earns."""

from collections.abc import Mapping

from lfsgg_core.drawing.canvas import Panel, compose
from lfsgg_core.drawing.comparison import relation_hits
from lfsgg_core.drawing.diagram import Diagram, Edge, Label, Node, diagram_of, predicate_texts
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.graph_panel import graph_panel
from lfsgg_core.drawing.style import VERDICTS, plot_style
from lfsgg_core.graph import SceneGraph


@plot_style()
def matchings(
    truth: SceneGraph, prediction: SceneGraph, mappings: Mapping[str, Mapping[int, int]]
) -> Plot:
    """Each mapping, by its title, pairs predicted with true object indices."""
    truth, prediction = truth.top(), prediction.top()
    true_diagram, own_nodes = diagram_of(truth), diagram_of(prediction).nodes
    texts, total = predicate_texts(prediction, False), len(truth.relations)

    def renamed(own: int, mapping: Mapping[int, int]) -> Node:
        if own not in mapping:
            return own_nodes[own]._replace(invented=True)
        partner = true_diagram.nodes[mapping[own]]
        _, numbered, number = partner.name.rpartition("#")
        return Node(own_nodes[own].name + (f" → #{number}" if numbered else ""), partner.colour)

    panels = [_panel(true_diagram, "Truth")]
    for title, mapping in mappings.items():
        hit = {row for _, row in relation_hits(truth, prediction, mapping)}
        edges = [
            Edge(s, o, [Label(texts[row], *VERDICTS["hit" if row in hit else "extra"])])
            for row, (s, _, o) in enumerate(prediction.relations.tolist())
        ]
        nodes = {own: renamed(own, mapping) for own in own_nodes}
        panels.append(_panel(Diagram(nodes, edges), f"{title}: {len(hit)} of {total} hit"))
    height = max(panel.height for panel in panels)
    panels = [panel._replace(height=height) for panel in panels]
    legend = [Label("hit", *VERDICTS["hit"]), Label("no hit", *VERDICTS["extra"])]
    return compose([panels[row : row + 2] for row in range(0, len(panels), 2)], legend, gap=22)


def _panel(diagram: Diagram, title: str) -> Panel:
    return graph_panel(diagram, 0.78, beside_photo=True)._replace(title=title)
