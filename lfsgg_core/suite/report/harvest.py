"""The exhibits, findings and figures that an executed notebook's outputs carry."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lfsgg_core.drawing.table import Table
from lfsgg_core.suite.exhibits import EXHIBITS, Exhibit
from lfsgg_core.suite.outputs import KEY


@dataclass(frozen=True)
class Image:
    format: str  # png or svg
    content: bytes
    width: int | None = None  # to show it at

    @property
    def uri(self) -> str:
        kind = "svg+xml" if self.format == "svg" else self.format
        return f"data:image/{kind};base64,{b64encode(self.content).decode()}"


@dataclass
class Shown:
    exhibit: Exhibit
    images: list[Image] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    html: list[str] = field(default_factory=list)  # tables and views, in order
    caption: str = ""
    skipped: str = ""


@dataclass
class Harvest:
    notebook: dict[str, Any]
    items: list[Shown | str] = field(default_factory=list)  # exhibits and findings, in order
    exhibits: dict[str, Shown] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)  # by dotted name


def harvest(path: Path) -> Harvest:
    found = Harvest(json.loads(path.read_bytes()))
    for output in (one for cell in found.notebook["cells"] for one in cell.get("outputs", ())):
        ours = output.get("metadata", {}).get(KEY, {})
        if "finding" in ours:
            found.items.append(ours["finding"])
            found.metrics |= ours["record"]
        if key := ours.get("exhibit"):
            if key not in found.exhibits:
                found.exhibits[key] = Shown(EXHIBITS[key])
                found.items.append(found.exhibits[key])
            _add(found.exhibits[key], output, ours)
    return found


def image_of(output: dict[str, Any]) -> Image | None:
    data = output.get("data", {})
    if "image/png" in data:
        width = output["metadata"].get("image/png", {}).get("width")
        return Image("png", b64decode("".join(data["image/png"])), width)
    if "image/svg+xml" in data:
        return Image("svg", "".join(data["image/svg+xml"]).encode())
    return None


def _add(shown: Shown, output: dict[str, Any], ours: dict[str, Any]) -> None:
    if "caption" in ours or "skipped" in ours:
        shown.caption, shown.skipped = ours.get("caption", ""), ours.get("skipped", "")
    elif image := image_of(output):
        shown.images.append(image)
    else:
        shown.html.append("".join(output["data"]["text/html"]))
        if "table" in ours:
            shown.tables.append(Table(**json.loads(ours["table"])))
