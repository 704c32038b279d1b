"""Photos and depth maps as plain pixels, in the frame that a scene's boxes are in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

MAX_PIXELS = 89_000_000  # Pillow's own threshold

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")  # some others run programs
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height


def load_image(graph: SceneGraph, view: int = 0, *, at_least: int | None = None) -> Image.Image:
    """One view as 8-bit RGB, upright unless the dataset's boxes ignore EXIF.

    With `at_least`, a large JPEG is decoded at a fraction of its size, which is several times
    faster; both sides keep that many pixels.
    """
    with _opened(graph, _view(graph, view)) as image:
        if at_least is not None:
            image.draft(None, (at_least, at_least))
        return _as_rgb(_in_frame(image, graph))


def load_depth(graph: SceneGraph) -> NDArray[np.float32]:
    """[H, W] in 0..1, higher where nearer."""
    if graph.depth is None:
        raise InputError(f"scene {graph.id!r} has no depth map")
    with _opened(graph, graph.depth) as image:
        return _grey_levels(_in_frame(image, graph))


def image_size(graph: SceneGraph, view: int = 0) -> tuple[int, int]:
    """The width and height that `load_image` gives, from the file's header."""
    with _opened(graph, _view(graph, view)) as image:
        width, height = image.size
        if graph.boxes_ignore_exif or image.format == "TIFF":  # Pillow turns a TIFF itself
            return width, height
        turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return (height, width) if turned else (width, height)


def pixel_boxes(graph: SceneGraph, size: tuple[int, int]) -> NDArray[np.float64]:
    """[N, 4] x1, y1, x2, y2 on the first view resized to `size` (width, height); NaN if unknown."""
    if graph.boxes is None or not len(graph.boxes):
        return np.full((len(graph.labels), 4), np.nan)
    frame = (1, 1) if graph.fractional_boxes else graph.size or image_size(graph)
    return graph.boxes * np.tile(np.divide(size, frame), 2)


def _view(graph: SceneGraph, view: int) -> Path:
    if view >= len(graph.images):
        lacks = f"view {view + 1}" if graph.images else "image"
        raise InputError(f"scene {graph.id!r} has no {lacks}")
    return graph.images[view]


@contextmanager
def _opened(graph: SceneGraph, path: Path) -> Iterator[Image.Image]:
    too_large = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
        return
    except FileNotFoundError:
        cause = "the image is missing"
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        cause = too_large
    except Image.UnidentifiedImageError:
        known = f"the file is not an image in one of {', '.join(_FORMATS)}"
        cause = known if path.stat().st_size else "the image file is empty"
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises each for a damaged file
        cause = f"the image cannot be decoded ({error})"
    raise InputError.at(path, f"scene {graph.id!r}", cause)


def _in_frame(image: Image.Image, graph: SceneGraph) -> Image.Image:
    if not graph.boxes_ignore_exif:
        ImageOps.exif_transpose(image, in_place=True)
    return image


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        image = Image.fromarray(np.rint(_grey_levels(image) * 255).astype(np.uint8))
    if image.has_transparency_data:  # on white, as a viewer shows it
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _grey_levels(image: Image.Image) -> NDArray[np.float32]:
    """[H, W] in 0..1."""
    if not image.mode.startswith(("I", "F")):
        return np.divide(np.asarray(image.convert("L")), 255, dtype=np.float32)
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0).clip(min=0)
    return levels / max(1.0 if image.mode == "F" else 65535.0, float(levels.max()))
