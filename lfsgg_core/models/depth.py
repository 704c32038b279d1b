"""Where depth comes from. Maps are [B, 1, D, D] in 0..1, and larger where nearer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.collection import Graphs
from lfsgg_core.errors import InputError
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.models.backbone_settings import BackboneSettings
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


class DatasetDepth(nn.Module):
    """The dataset's own maps. They also teach a small estimator, for photos that come with none."""

    def __init__(self, side: int, channels: int) -> None:
        super().__init__()
        self.side = side
        self.estimator = nn.Sequential(
            nn.Conv2d(channels + 1, 16, 1), nn.ReLU(), nn.Conv2d(16, 1, 3, padding=1)
        )

    def prepare(self, scenes: Graphs) -> None:
        if not any(scene.depth for scene in scenes):
            raise InputError(
                f"{scenes.source}: no training scene has a depth map; set depth to midas or off"
            )

    def forward(self, given: Tensor, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The `given` maps, with estimates from [B, C, S, S] where they are NaN; and the loss."""
        rows = torch.linspace(-1, 1, features.shape[2], device=features.device)
        height = rows[:, None].expand_as(features[:, :1])
        coarse = self.estimator(torch.cat([features.detach(), height], 1)).float()
        estimate = F.interpolate(coarse, self.side, mode="bilinear")
        maps = given.where(~given.isnan(), estimate.detach())
        return maps.clamp(0, 1), {"depth": F.l1_loss(estimate, maps)}


class MidasDepth(Backbone):
    """MiDaS DPT-Large, frozen. Its depth is relative, so each map is stretched to 0..1."""

    def __init__(self, side: int, checkpoint: str) -> None:
        from transformers import DPTConfig, DPTForDepthEstimation  # seconds to import

        config = DPTConfig(**DPT_LARGE)
        settings = BackboneSettings(name=f"midas-{side}", image_size=config.image_size)
        super().__init__(settings, mean=(0.5,) * 3, std=(0.5,) * 3)
        self.side, self.checkpoint, self.channels = side, checkpoint, 1
        self.network = DPTForDepthEstimation(config).requires_grad_(False)
        self.eval()

    def prepare(self, scenes: Graphs) -> None:
        trained = load_pretrained(type(self.network), self.checkpoint)
        copy_weights(trained, self.network, self.checkpoint)

    def extract(self, images: Tensor) -> Tensor:
        nearness = self.network(images).predicted_depth
        maps = F.adaptive_avg_pool2d(nearness[:, None].float(), self.side)
        maps = maps - maps.amin((2, 3), keepdim=True)
        return maps / maps.amax((2, 3), keepdim=True).clamp(min=torch.finfo().tiny)
