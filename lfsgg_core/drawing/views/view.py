"""A view: one page that holds its own data, styles and script, and needs no kernel or network."""

import html
from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from lfsgg_core.datasets.images import load_image, pixel_boxes
from lfsgg_core.drawing import style
from lfsgg_core.drawing.style import printable
from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path
from lfsgg_core.graph import SceneGraph

_PHOTO_SIDE = 448
_PALETTE = ("BLUE", "VERMILION", "GREEN", "AMBER", "SKY", "INK", "SLATE", "GREY", "RULE", "PAPER")


@dataclass(frozen=True, eq=False, repr=False)
class View:
    """`name` is that of the script beside this file, which gets `data` and draws it."""

    name: str
    title: str
    data: dict[str, Any]

    def html(self) -> str:
        """The whole page."""
        script = _asset("view.js") + _asset(f"{self.name}.js")
        digest = b64encode(sha256(script.encode()).digest()).decode()
        policy = (
            f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
            f"script-src 'sha256-{digest}'"
        )
        # With no "<" in the data, no label can end the element that holds it.
        data = msgspec.json.encode(self.data).decode().replace("<", "\\u003c")
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8">'
            f'<meta name="viewport" content="width=device-width">'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            f"<title>{html.escape(self.title)}</title>"
            f"<style>{_palette()}{_asset('view.css')}</style><main></main>"
            f'<script type="application/json" id="data">{data}</script>'
            f"<script>{script}</script></html>"
        )

    def save(self, path: str | PathLike[str]) -> Path:
        path = Path(path).expanduser()
        if path.suffix.lower() != ".html":
            raise InputError(f"{path}: a view's file name must end in .html")
        with atomic_path(path) as scratch:
            scratch.write_text(self.html(), encoding="utf-8")
        return path

    def __repr__(self) -> str:
        return f"View({self.title!r})"

    def _repr_html_(self) -> str:
        # The text inside is what remains where an untrusted notebook strips the frame.
        return (
            f'<iframe class="lfsgg-view" data-view="{self.name}" title="{html.escape(self.title)}" '
            f'style="display:block;width:100%;height:600px;border:0" '
            f'srcdoc="{html.escape(self.html())}">'
            "Run this cell, or trust the notebook, to see its interactive view.</iframe>"
        )


def embedded_photo(scene: SceneGraph, view: int = 0) -> dict[str, Any]:
    photo = load_image(scene, view, at_least=_PHOTO_SIDE)
    photo.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
    file = BytesIO()
    photo.save(file, "WEBP", quality=88)
    address = f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"
    return {"address": address, "width": photo.width, "height": photo.height}


def embedded_objects(graph: SceneGraph) -> list[dict[str, Any]]:
    """Each object's name, and its box as shares of the photo."""
    boxes = pixel_boxes(graph, (1, 1)).clip(0, 1).round(3).tolist()
    names = map(printable, graph.object_names())
    return [{"name": name, "box": box} for name, box in zip(names, boxes, strict=True)]


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _palette() -> str:
    named = {name.lower(): getattr(style, name) for name in _PALETTE}
    named |= {f"object-{n}": colour for n, colour in enumerate(style.OBJECT_COLOURS)}
    return f":root{{{''.join(f'--{name}:{colour};' for name, colour in named.items())}}}"
