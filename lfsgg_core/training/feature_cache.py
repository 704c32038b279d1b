"""A frozen backbone's feature maps on disk, one memory-mapped file a photo."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from lfsgg_core.files import atomic_path, cache_folder
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.training.devices import processes
from lfsgg_core.training.loading import Map, made_ahead
from lfsgg_core.training.pixels import as_array, channels_first, load_photo

View = tuple[SceneGraph, int, bool]  # the scene, which of its views, and whether it is mirrored

_PIXELS_A_BATCH = 8 * 224 * 224  # on a CPU; any other device takes `_WIDER` times as many
_WIDER = 32
_ADVICE = "free some space, or set LFSGG_CACHE to a folder on a larger disk"


class FeatureCache:
    """Entries are named by all that they depend on, so a changed photo or backbone is a miss."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone, self.size = backbone, backbone.settings.image_size
        self.folder = cache_folder() / "features" / backbone.digest()

    def __getitem__(self, view: View) -> NDArray[np.float16]:
        """[C, h, w]"""
        try:
            return np.load(self._entry(view), mmap_mode="r")
        except FileNotFoundError:  # in days of training, a photo gets touched or a cache cleared
            (features,) = self._compute(self._pixels(view)[None])
            self._save(view, features)
            return features

    def fill(self, views_of: Callable[[int], Sequence[View]], scenes: int, progress: bool) -> None:
        """Compute the entries that are missing, given the views of the scene at each position.

        A batch can change the last bit of a result, so batches do not depend on what is missing.
        """
        if not scenes:
            return
        device, state = self.backbone.mean.device, processes()
        pixels = _PIXELS_A_BATCH * (1 if device.type == "cpu" else _WIDER)
        size = max(1, pixels // (self.size**2 * len(views_of(0))))

        def views_from(start: int) -> list[View]:
            return [view for at in range(scenes)[start : start + size] for view in views_of(at)]

        def load(start: int, map_: Map) -> tuple[list[View], NDArray[np.uint8] | None]:
            views = views_from(start)
            return views, np.stack(list(map_(self._pixels, views))) if self._lacks(views) else None

        starts = [start for start in range(0, scenes, size) if self._lacks(views_from(start))]
        # Each process begins elsewhere, and then finds done what those on its disk have begun.
        own = len(starts) * state.process_index // state.num_processes
        batches = made_ahead(load, starts[own:] + starts[:own], device)
        hidden = None if progress and state.is_main_process else True
        for done, (views, photos) in enumerate(
            tqdm(batches, "features", len(starts), leave=False, disable=hidden)
        ):
            if photos is not None:
                maps = self._compute(photos)
                if not done:
                    self._check_space(maps.nbytes * len(starts))
                for view, features in zip(views, maps, strict=True):
                    self._save(view, features)

    def _lacks(self, views: Sequence[View]) -> bool:
        return not all(self._entry(view).exists() for view in views)

    def _pixels(self, view: View) -> NDArray[np.uint8]:
        graph, index, mirrored = view
        return as_array(load_photo(graph, index, self.size), mirrored)

    @torch.inference_mode()
    def _compute(self, photos: NDArray[np.uint8]) -> NDArray[np.float16]:
        """[B, S, S, 3] -> [B, C, h, w]"""
        pixels = channels_first(torch.from_numpy(photos)).to(self.backbone.mean.device)
        maps = self.backbone.eval()(pixels)
        return maps.half().contiguous().cpu().numpy()

    def _check_space(self, needed: int) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if needed > (free := shutil.disk_usage(self.folder).free):
            sizes = f"{needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free"
            raise OSError(f"{self.folder}: the photos' features need {sizes}; {_ADVICE}")

    def _save(self, view: View, features: NDArray[np.float16]) -> None:
        if (entry := self._entry(view)).exists():
            return
        try:
            with atomic_path(entry) as scratch:
                np.save(scratch, features)
        except OSError as error:
            raise OSError(f"{self.folder}: could not save features ({error}); {_ADVICE}") from None

    def _entry(self, view: View) -> Path:
        graph, index, mirrored = view
        photo = graph.images[index]
        stat = photo.stat()
        # The change time catches a photo that was replaced with its size and date kept.
        facts = (photo.absolute(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        name = hashlib.sha256(repr((facts, graph.boxes_ignore_exif, mirrored)).encode()).hexdigest()
        return self.folder / name[:2] / f"{name[2:26]}.npy"
