"""An executed notebook's cells as HTML that needs no script, no kernel and no network."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from latex2mathml.converter import convert
from nbconvert.filters import Highlight2HTML, strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from lfsgg_core.suite.report.harvest import image_of

# The folders of an absolute path in a string literal, on POSIX or Windows.
_FOLDERS = re.compile(r'(?<=["\s,=])(?:/|[A-Za-z]:\\\\)[^",]*(?:/|\\\\)')


class _MathML(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def inline_math(self, body: str) -> str:
        return convert(body)


def cells_html(notebook: dict[str, Any]) -> Iterator[str]:
    markdown = MarkdownWithMath(_MathML(escape=False, exclude_anchor_links=True))
    highlight = Highlight2HTML(pygments_lexer="python")
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            yield f'<div class="prose">{markdown.render(source)}</div>'
            continue
        tags = cell["metadata"].get("tags", ())
        if "parameters" in tags:  # the defaults, which the next cell replaces
            continue
        if "injected-parameters" in tags:
            source = _FOLDERS.sub(".../", source)
        outputs = "".join(map(_output_html, cell["outputs"]))
        yield f'<div class="cell">{highlight(source)}<div class="outputs">{outputs}</div></div>'


def _output_html(output: dict[str, Any]) -> str:
    data = output.get("data", {})
    if image := image_of(output):
        width = f' width="{image.width}"' * bool(image.width)
        return f'<img src="{image.uri}"{width} alt="The figure that this cell draws">'
    if "text/html" in data:
        return "".join(data["text/html"])
    if "application/vnd.jupyter.widget-view+json" in data:  # a library's progress bar
        return ""
    text = "".join(output.get("text") or data.get("text/plain", ""))
    return f"<pre>{escape(strip_ansi(text))}</pre>" * bool(text.strip())
