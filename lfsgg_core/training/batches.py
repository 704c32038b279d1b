"""Scenes to batches: photos or cached features, depth, and augmentation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import pixel_boxes
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.base import Batch, SceneGraphModel
from lfsgg_core.training.feature_cache import FeatureCache
from lfsgg_core.training.pixels import Mirror, load_pixels, recolour

# Which scenes, and the seed of their augmentation; None leaves them as they are.
BatchKey = tuple[Sequence[int], int | None]

_PIXEL_MEMORY = 2**29  # bytes of decoded photos that a process keeps between epochs
_MOST_WORKERS = 12


class Batches(Dataset[Batch]):
    """`cached` takes a frozen backbone's features from disk; `reused` keeps decoded photos."""

    def __init__(
        self,
        scenes: Graphs,
        model: SceneGraphModel,
        *,
        cached: bool = False,
        reused: bool = False,
        flip: bool = False,
        recolour: bool = False,
        progress: bool = True,
    ) -> None:
        self.scenes, self.views, self.device = scenes, model.views, model.device
        self.size = model.backbone.settings.image_size
        self.mirror = Mirror(model.vocabulary)
        self.flip, self.recolour = flip and self.mirror.possible, recolour
        kept = _PIXEL_MEMORY // (3 * self.size**2 * self.views)
        keep = reused and len(scenes) <= kept
        self._graph = lru_cache(None)(self._load_graph) if keep else self._load_graph
        self._pixels = lru_cache(None)(self._load_pixels) if keep else self._load_pixels

        self.cache = FeatureCache(model.backbone) if cached and model.backbone.frozen else None
        if self.cache is not None:
            sides = (False, True) if self.flip else (False,)
            views = (
                (self._graph(position), view, mirrored)
                for position in range(len(scenes))
                for view in range(self.views)
                for mirrored in sides
            )
            self.cache.fill(views, len(scenes) * self.views * len(sides), progress)

        # A depth model cannot run in a loader's worker, and its maps are small: 2 KB at 32 x 32.
        self.depth = None
        if model.depth_size and len(scenes):
            with torch.no_grad():
                parts = (scenes[start : start + 8] for start in range(0, len(scenes), 8))
                self.depth = torch.cat(
                    [model.depth_maps(list(part)).half().cpu() for part in parts]
                )

    def __getitem__(self, key: BatchKey) -> Batch:
        positions, seed = key
        rng = np.random.default_rng(seed)
        flips = (rng.random(len(positions)) < 0.5) & (self.flip and seed is not None)
        graphs = [self._graph(position) for position in positions]
        features = pixels = depth = None
        if self.cache is not None:
            maps = [
                [self.cache[graph, view, mirrored] for view in range(self.views)]
                for graph, mirrored in zip(graphs, flips.tolist(), strict=True)
            ]
            features = torch.from_numpy(np.array(maps))
        else:
            photos = [self._pixels(position) for position in positions]
            if self.recolour and seed is not None:
                photos = [recolour(photo, rng) for photo in photos]
            pixels = _stack_flipped(photos, flips)
        if self.depth is not None:
            depth = _stack_flipped(self.depth[list(positions)].float(), flips)
        graphs = [self.mirror(g) if flip else g for g, flip in zip(graphs, flips, strict=True)]
        return Batch(graphs, pixels, features, depth)

    def load(self, keys: Iterable[BatchKey]) -> Iterator[Batch]:
        """The batches on the model's device. On a CPU, workers would only take its cores."""
        if self.device.type != "cuda" or torch.multiprocessing.get_start_method() != "fork":
            return (self[key].to(self.device) for key in keys)
        workers = min(_MOST_WORKERS, max(1, torch.multiprocessing.cpu_count() // 2))
        loader = DataLoader(self, batch_size=None, sampler=keys, num_workers=workers)
        return (batch.to(self.device) for batch in loader)

    def in_order(self, batch_size: int) -> Iterator[Batch]:
        positions = range(len(self.scenes))
        return self.load([(positions[i : i + batch_size], None) for i in positions[::batch_size]])

    def _load_graph(self, position: int) -> SceneGraph:
        graph = self.scenes[position]
        if len(graph.images) < self.views:
            cause = f"the model needs {self.views} image(s) a scene, and it has {len(graph.images)}"
            raise InputError.at(self.scenes.source, f"scene {graph.id!r}", cause)
        if graph.boxes is None:
            return graph
        return replace(graph, boxes=pixel_boxes(graph, (1, 1)), fractional_boxes=True)

    def _load_pixels(self, position: int) -> Tensor:
        """[V, 3, S, S] uint8"""
        graph = self._graph(position)
        return torch.stack([load_pixels(graph, view, self.size) for view in range(self.views)])


def _stack_flipped(images: Iterable[Tensor], flips: Iterable[bool]) -> Tensor:
    return torch.stack([x.flip(-1) if flip else x for x, flip in zip(images, flips, strict=True)])
