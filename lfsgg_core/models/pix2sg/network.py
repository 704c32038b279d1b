"""Feature maps and tokens to the logits of the next token."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.models.pix2sg.tokens import SLOTS, Tokens
from lfsgg_core.models.pix2sg.transformer import Decoder, EncoderLayer, Memory, sine_positions

_PRESENCE_SHARPNESS = 2.0  # between the mean of the cells (0) and their maximum (infinity)


@dataclass
class Encoded:
    """B scenes, ready for the decoder. Their N image tokens are a grid of views x h x w."""

    memory: Memory
    grid: tuple[int, int, int]
    evidence: Tensor | None  # [B, N, classes] how much each cell looks like each class
    presence: Tensor | None  # [B, classes] logits

    def __len__(self) -> int:
        return len(self.memory.layers[0].image_keys)

    @property
    def device(self) -> torch.device:
        return self.memory.layers[0].image_keys.device

    def class_bias(self, sequences: int) -> Tensor | None:
        """[S, classes] to add to the logit of a class that the sequence has not named yet."""
        if self.presence is None:
            return None
        return F.logsigmoid(self.presence.detach()).repeat_interleave(sequences // len(self), 0)


class Network(nn.Module):
    def __init__(self, settings: Pix2SGSettings, tokens: Tokens, channels: int) -> None:
        super().__init__()
        self.settings, self.tokens = settings, tokens
        self.project = nn.Linear(channels, settings.width)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        positions = SLOTS * max(settings.max_quintuples, settings.train_quintuples) + 1
        self.decoder = Decoder(settings, len(tokens), positions)
        for weight in self.parameters():
            if weight.ndim > 1:
                nn.init.xavier_uniform_(weight)
        self.view_positions = None
        if settings.views > 1:
            self.view_positions = nn.Parameter(
                0.02 * torch.randn(settings.views, 1, settings.width)
            )
        self.standardise = self.evidence = None
        if settings.presence:
            self.standardise = nn.BatchNorm1d(channels, affine=False)
            self.evidence = nn.Linear(channels, tokens.end)
            nn.init.zeros_(self.evidence.weight)

    def encode(self, maps: Tensor) -> Encoded:
        """[B, V, C, h, w]"""
        scenes, views = maps.shape[:2]
        maps = maps.flatten(0, 1)
        if self.settings.pool > 1:
            maps = F.avg_pool2d(maps, self.settings.pool, ceil_mode=True)
        channels, height, width = maps.shape[1:]
        cells = maps.permute(0, 2, 3, 1).reshape(scenes, -1, channels)  # [B, N, C]
        evidence = presence = None
        if self.standardise is not None and self.evidence is not None:
            cells = self.standardise(cells.flatten(0, 1)).view_as(cells)
            evidence = self.evidence(cells).float()
            pooled = (_PRESENCE_SHARPNESS * evidence).logsumexp(1) - math.log(cells.shape[1])
            presence = pooled / _PRESENCE_SHARPNESS

        positions = sine_positions(height, width, self.settings.width).to(maps.device)
        if self.view_positions is not None:
            positions = (positions + self.view_positions).flatten(0, 1)
        image = self.project(cells)
        for layer in self.encoder:
            image = layer(image, positions)
        memory = self.decoder.remember(image, positions)
        return Encoded(memory, (views, height, width), evidence, presence)

    def forward(self, encoded: Encoded, inputs: Tensor) -> Tensor:
        """Whole sequences, those of one scene next to one another: [S, T] -> [S, T, tokens]."""
        logits = self.decoder(inputs, encoded.memory).float()
        bias = encoded.class_bias(len(inputs))
        if bias is None:
            return logits
        classes = torch.arange(self.tokens.end, device=inputs.device)
        unnamed = (inputs[..., None] == classes).cumsum(1) == 0  # [S, T, classes]
        return logits + F.pad(bias[:, None] * unnamed, (0, len(self.tokens) - self.tokens.end))
