"""The tree search view under two graphs that can be edited, where a kernel is running."""

import csv
import html
import io
from typing import Any

import ipywidgets as widgets

from lfsgg_core.drawing.views.tree_search import tree_search_view
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

_HELP = (
    "Edit a graph and press Match. A line is <code>subject, predicate, object</code>. "
    "<code>#2</code> names an instance; gaps in the numbers are closed."
)


class TreeSearchEditor(widgets.VBox):
    """Without a kernel, as in an exported page, it shows as the view of its first two graphs."""

    def __init__(self, truth: SceneGraph, prediction: SceneGraph) -> None:
        self.view = tree_search_view(truth, prediction)
        rows = min(10, max(len(truth.relations), len(prediction.relations)) + 1)
        self.boxes = [
            widgets.Textarea(
                to_lines(graph), description=name, rows=rows, layout={"flex": "1 1 300px"}
            )
            for name, graph in (("Truth", truth), ("Prediction", prediction))
        ]
        self.button = widgets.Button(description="Match", button_style="primary")
        self.button.layout.flex = "none"
        self.button.on_click(self._match)
        self.message = widgets.HTML(_HELP)
        self.frame = widgets.HTML(self.view._repr_html_(), layout={"margin": "0"})
        texts = widgets.HBox(self.boxes, layout={"flex_flow": "row wrap"})
        super().__init__([texts, widgets.HBox([self.button, self.message]), self.frame])

    def _match(self, _: object) -> None:
        try:
            graphs = [from_lines(box.value, box.description) for box in self.boxes]
            self.view = tree_search_view(*graphs)
        except InputError as error:
            self.message.value = (
                f'<b role="alert" style="color:var(--jp-error-color1)">{html.escape(str(error))}'
                "</b>. The view still shows the last two graphs."
            )
        else:
            self.message.value, self.frame.value = _HELP, self.view._repr_html_()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        fallback = {"text/plain": repr(self.view), "text/html": self.view._repr_html_()}
        return super()._repr_mimebundle_(**options) | fallback


def to_lines(graph: SceneGraph) -> str:
    return "\n".join(", ".join(map(_quoted, triplet)) for triplet in graph.top().triplets())


def from_lines(text: str, source: str) -> SceneGraph:
    """One relation a line, as CSV or, if pasted from a spreadsheet, with tabs."""
    triplets = []
    for number, line in enumerate(text.splitlines(), start=1):
        delimiter = "\t" if line.strip().count("\t") >= 2 else ","
        try:
            cells = next(
                csv.reader([line.strip().rstrip(",")], delimiter=delimiter, skipinitialspace=True)
            )
        except csv.Error as error:
            raise InputError.at(source, f"line {number}", error) from None
        names = [cell.strip() for cell in cells]
        if len(names) == 3 and all(names):
            triplets.append(names)
        elif any(names):
            cause = f"write it as subject, predicate, object, not {line.strip()[:60]!r}"
            raise InputError.at(source, f"line {number}", cause)
    return SceneGraph.from_triplets(triplets)


def _quoted(name: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([" ".join(name.split())])
    return cell.getvalue()
