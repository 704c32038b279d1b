"""A frozen backbone's feature maps on disk, one memory-mapped file a photo."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from lfsgg_core.files import atomic_path, cache_folder
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.training.pixels import load_pixels

View = tuple[SceneGraph, int, bool]  # the scene, which of its views, and whether it is mirrored

_PIXELS_A_BATCH = 8 * 224 * 224


class FeatureCache:
    """Entries are named by all that they depend on, so a changed photo or backbone is a miss."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.folder = cache_folder() / "features" / backbone.digest()

    def __getitem__(self, view: View) -> NDArray[np.float16]:
        """[C, h, w]"""
        return np.load(self._entry(view), mmap_mode="r")

    def fill(self, views: Iterable[View], total: int, progress: bool = True) -> None:
        """Compute the entries that are missing."""
        batch_size = max(1, _PIXELS_A_BATCH // self.backbone.settings.image_size**2)
        if self.backbone.mean.is_cuda:
            batch_size *= 16
        missing: list[View] = []
        for view in tqdm(views, "features", total, leave=False, disable=None if progress else True):
            if not self._entry(view).exists():
                missing.append(view)
            if len(missing) == batch_size:
                self._compute(missing)
                missing = []
        if missing:
            self._compute(missing)

    @torch.inference_mode()
    def _compute(self, views: list[View]) -> None:
        size = self.backbone.settings.image_size
        pixels = [load_pixels(graph, view, size) for graph, view, _ in views]
        pixels = [
            image.flip(-1) if view[2] else image for image, view in zip(pixels, views, strict=True)
        ]
        maps = self.backbone.eval()(torch.stack(pixels).to(self.backbone.mean.device))
        for view, features in zip(views, maps.half().contiguous().cpu().numpy(), strict=True):
            with atomic_path(self._entry(view)) as scratch:
                np.save(scratch, features)

    def _entry(self, view: View) -> Path:
        graph, index, mirrored = view
        photo = graph.images[index]
        stat = photo.stat()
        # The change time catches a photo that was replaced with its size and date kept.
        facts = (photo.absolute(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        name = hashlib.sha256(repr((facts, graph.boxes_ignore_exif, mirrored)).encode()).hexdigest()
        return self.folder / name[:2] / f"{name[2:26]}.npy"
