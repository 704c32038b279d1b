"""Scenes to batches: photos or cached features, depth, and augmentation."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import pixel_boxes
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.models.base import Batch, SceneGraphModel
from lfsgg_core.training.feature_cache import FeatureCache
from lfsgg_core.training.loading import Map, made_ahead
from lfsgg_core.training.pixels import (
    Mirror,
    as_array,
    channels_first,
    is_blank,
    load_depth_map,
    load_photo,
    recolour,
)

# Which scenes, and the seed of their augmentation; None leaves them as they are.
BatchKey = tuple[Sequence[int], int | None]
Loader = TypeVar("Loader", bound=Callable[..., Any])

_PIXEL_MEMORY = 2**29  # bytes of decoded photos that a process keeps between epochs


class Batches:
    """`cached` takes what frozen networks give from disk; `reused` keeps decoded photos."""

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
        self.depth_size, self.depth_network = model.depth_size, model.depth_network
        self.mirror = Mirror(model.vocabulary)
        self.flip, self.recolour = flip and self.mirror.possible, recolour
        keep = reused and len(scenes) * self.views * 4 * self.size**2 <= _PIXEL_MEMORY

        def kept(load: Loader) -> Loader:
            return cache(load) if keep else load  # type: ignore[return-value]

        # A graph is a key by identity, and is itself kept whenever the other two are.
        self._graph = kept(self._load_graph)
        self._photo, self._depth_map = kept(load_photo), kept(load_depth_map)
        self.features = self.depths = None
        if cached and model.backbone.frozen:
            self.features = self._filled(model.backbone, self.views, progress)
        if cached and self.depth_network is not None:
            self.depths = self._filled(self.depth_network, 1, progress)

    def __getitem__(self, key: BatchKey) -> Batch:
        return self._make(key, map)

    def load(self, keys: Iterable[BatchKey]) -> Generator[Batch, None, None]:
        """The batches on the model's device."""
        return (batch.to(self.device) for batch in made_ahead(self._make, keys, self.device))

    def in_order(self, batch_size: int) -> Generator[Batch, None, None]:
        positions = range(len(self.scenes))
        return self.load((positions[i : i + batch_size], None) for i in positions[::batch_size])

    def _filled(self, network: Backbone, views: int, progress: bool) -> FeatureCache:
        sides = (False, True) if self.flip else (False,)

        def views_of(position: int) -> list[tuple[SceneGraph, int, bool]]:
            graph = self._graph(position)
            return [(graph, view, mirrored) for view in range(views) for mirrored in sides]

        filled = FeatureCache(network)
        filled.fill(views_of, len(self.scenes), progress)
        return filled

    def _make(self, key: BatchKey, map_: Map) -> Batch:
        positions, seed = key
        rng, count = np.random.default_rng(seed), len(positions)
        flips = ((rng.random(count) < 0.5) & (self.flip and seed is not None)).tolist()
        tints = rng.integers(2**62, size=count) if self.recolour and seed is not None else None
        graphs = [self._graph(position) for position in positions]
        rows = list(map_(self._arrays, graphs, flips, [None] * count if tints is None else tints))
        tensors = {name: self._stacked([row[name] for row in rows]) for name in rows[0]}
        graphs = [self.mirror(g) if flip else g for g, flip in zip(graphs, flips, strict=True)]
        return Batch(graphs, **tensors)

    def _stacked(self, rows: list[NDArray[Any]]) -> Tensor:
        shape, dtype = (len(rows), *rows[0].shape), getattr(torch, rows[0].dtype.name)
        if self.device.type == "cuda":  # pinned, so that the copy overlaps the GPU's work
            with torch.cuda.device(self.device):
                stack = torch.empty(shape, dtype=dtype, pin_memory=True)
        else:
            stack = torch.empty(shape, dtype=dtype)
        np.stack(rows, out=stack.numpy())
        return channels_first(stack) if dtype == torch.uint8 else stack

    def _arrays(self, graph: SceneGraph, flip: bool, tint: int | None) -> dict[str, NDArray[Any]]:
        """One scene's row of each of a batch's tensors."""
        views, bare = range(self.views), not len(graph.labels)
        needed = self.features is None or bare
        photos = [self._photo(graph, view, self.size) for view in views if needed]
        arrays: dict[str, NDArray[Any]] = {"blank": np.array(bare and all(map(is_blank, photos)))}
        if self.features is not None:
            arrays["features"] = np.stack([self.features[graph, view, flip] for view in views])
        else:
            if tint is not None:
                photos = [recolour(photo, tint) for photo in photos]
            arrays["pixels"] = np.stack([as_array(photo, flip) for photo in photos])
        if self.depths is not None:
            arrays["depth"] = self.depths[graph, 0, flip].astype(np.float32)
        elif self.depth_network is not None:
            photo = load_photo(graph, 0, self.depth_network.settings.image_size)
            arrays["depth_pixels"] = as_array(photo, flip)
        elif self.depth_size:
            depth = self._depth_map(graph, self.depth_size)
            arrays["depth"] = (depth[..., ::-1] if flip else depth).astype(np.float32)
        return arrays

    def _load_graph(self, position: int) -> SceneGraph:
        graph = self.scenes[position]
        if len(graph.images) < self.views:
            cause = f"the model needs {self.views} image(s) a scene, and it has {len(graph.images)}"
            raise InputError.at(self.scenes.source, f"scene {graph.id!r}", cause)
        if graph.boxes is None:
            return graph
        return replace(graph, boxes=pixel_boxes(graph, (1, 1)), fractional_boxes=True)
