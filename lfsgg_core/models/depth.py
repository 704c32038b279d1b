"""Where depth comes from. Maps are [B, 1, D, D] in 0..1, and larger where nearer."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import load_depth, load_image
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.pretrained import copy_weights, load_pretrained

# MiDaS 3.0 as `transformers` builds it; the rest of the configuration is its default.
DPT_LARGE = {
    "hidden_size": 1024,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
    "backbone_out_indices": [5, 11, 17, 23],
    "neck_hidden_sizes": [256, 512, 1024, 1024],
}


class Depth(nn.Module):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def prepare(self, scenes: Graphs) -> None:
        """Make ready to train on `scenes`, or refuse."""
        raise NotImplementedError

    def read(self, graphs: Sequence[SceneGraph]) -> Tensor:
        """The maps that batches carry. This is asked once a scene."""
        raise NotImplementedError

    def forward(self, given: Tensor, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The maps to use, from those that `read` gave and [B, C, S, S]; and any loss terms."""
        return given, {}


class DatasetDepth(Depth):
    """The dataset's own maps. They also teach a small estimator, for photos that come with none."""

    def __init__(self, side: int, channels: int) -> None:
        super().__init__(side)
        self.estimator = nn.Sequential(
            nn.Conv2d(channels + 1, 16, 1), nn.ReLU(), nn.Conv2d(16, 1, 3, padding=1)
        )

    def prepare(self, scenes: Graphs) -> None:
        if not any(scene.depth for scene in scenes):
            raise InputError(
                f"{scenes.source}: no training scene has a depth map; set depth to midas or off"
            )

    def read(self, graphs: Sequence[SceneGraph]) -> Tensor:
        maps = torch.full((len(graphs), 1, self.side, self.side), torch.nan)
        for own, graph in zip(maps, graphs, strict=True):
            if graph.depth is not None:
                own.copy_(F.adaptive_avg_pool2d(torch.tensor(load_depth(graph))[None], self.side))
        return maps

    def forward(self, given: Tensor, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        rows = torch.linspace(-1, 1, features.shape[2], device=features.device)
        height = rows[:, None].expand_as(features[:, :1])
        coarse = self.estimator(torch.cat([features.detach(), height], 1)).float()
        estimate = F.interpolate(coarse, self.side, mode="bilinear")
        maps = given.where(~given.isnan(), estimate.detach())
        return maps.clamp(0, 1), {"depth": F.l1_loss(estimate, maps)}


class MidasDepth(Depth):
    """MiDaS DPT-Large, frozen. Its depth is relative, so each map is stretched to 0..1."""

    def __init__(self, side: int, checkpoint: str) -> None:
        from transformers import DPTConfig, DPTForDepthEstimation  # seconds to import

        super().__init__(side)
        self.checkpoint = checkpoint
        self.network = DPTForDepthEstimation(DPTConfig(**DPT_LARGE)).requires_grad_(False)

    def prepare(self, scenes: Graphs) -> None:
        trained = load_pretrained(type(self.network), self.checkpoint)
        copy_weights(trained, self.network, self.checkpoint)

    def read(self, graphs: Sequence[SceneGraph]) -> Tensor:
        from torchvision.transforms.functional import to_tensor

        size = self.network.config.image_size
        photos = [load_image(graph, at_least=size).resize((size, size)) for graph in graphs]
        pixels = torch.stack([2 * to_tensor(photo) - 1 for photo in photos])
        nearness = self.network.eval()(pixels.to(self.network.device)).predicted_depth
        maps = F.adaptive_avg_pool2d(nearness[:, None].float(), self.side)
        maps = maps - maps.amin((2, 3), keepdim=True)
        return maps / maps.amax((2, 3), keepdim=True).clamp(min=torch.finfo().tiny)
