"""What every picture can do: become bytes, save itself and show in a notebook."""

from base64 import b64encode
from math import sqrt
from os import PathLike
from pathlib import Path
from typing import Any

from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path

DPI = 192
MOST_PIXELS = 24_000_000
LONGEST_SIDE = 30_000  # Cairo stops at 32,767


class Drawing:
    formats: tuple[str, ...] = ("svg", "png", "pdf")

    def render(self, format: str) -> bytes:
        raise NotImplementedError

    def svg(self) -> str:
        return self.render("svg").decode()

    def png(self) -> bytes:
        return self.render("png")

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the format that the file's extension names."""
        path = Path(path).expanduser()
        format = path.suffix[1:].lower()
        if format not in self.formats:
            endings = ", ".join(f".{name}" for name in self.formats)
            raise InputError(f"{path}: a picture's file name must end in one of {endings}")
        content = self.render(format)
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
        return path

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        png = self.png()
        width = int.from_bytes(png[16:20])  # the first field of a PNG's header
        return {"image/png": b64encode(png).decode()}, {"image/png": {"width": width // 2}}


def dpi_for(width: float, height: float) -> float:
    """The resolution of a picture of so many inches: lower if it would be enormous."""
    return min(DPI, sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / max(width, height))
