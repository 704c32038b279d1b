"""The optional transformer that lets a scene's likeliest pairs see each other (section 3.3)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models import attention_kernels
from lfsgg_core.models.hiermotif.head import Beliefs, Head
from lfsgg_core.models.hiermotif.settings import RefinerSettings
from lfsgg_core.models.regions import padded_by_scene

MAX_PAIRS = 1024  # of one scene, since attention grows with the square


class Refiner(nn.Module):
    def __init__(self, settings: RefinerSettings, width: int, head: Head) -> None:
        """`head` becomes the refiner's own."""
        super().__init__()
        self.share, self.head = settings.share, head
        self.embed = nn.Linear(width + 1 + head.group_count + len(head.group_of), width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, settings.heads, 3 * width // 2, settings.dropout, batch_first=True
            )
            for _ in range(settings.layers)
        )

    def choose(self, local: Beliefs, scene: Tensor) -> Tensor:
        """[P] bool: each scene's best `share` of pairs, and all with a connectivity of 0.5 or more.

        `scene` [P] is ascending.
        """
        scores = F.logsigmoid(local.connectivity) + local.joint.amax(1)
        order = scores.argsort(descending=True, stable=True)
        order = order[scene[order].argsort(stable=True)]
        ranks = order.argsort() - torch.searchsorted(scene, scene)
        best = ranks < self.share * scene.bincount()[scene]
        return (best | (local.connectivity >= 0)) & (ranks < MAX_PAIRS)

    def forward(self, hidden: Tensor, local: Beliefs, scene: Tensor, chosen: Tensor) -> Tensor:
        """[chosen pairs, width] X + Y of equation 9."""
        hidden, local = hidden[chosen], Beliefs(*(part[chosen] for part in local))
        # A scene without a chosen pair must not become a row of nothing but padding.
        present, scene = scene[chosen].unique(return_inverse=True)
        chances = [local.connectivity[:, None].sigmoid(), local.groups.exp(), local.joint.exp()]
        embedded = self.embed(torch.cat([hidden, *chances], 1))
        tokens, slot = padded_by_scene(embedded, scene, len(present))
        padding = torch.arange(tokens.shape[1], device=slot.device) >= scene.bincount()[:, None]
        with attention_kernels.for_any_length():
            for layer in self.layers:
                tokens = layer(tokens, src_key_padding_mask=padding)
        return hidden + tokens[scene, slot]
