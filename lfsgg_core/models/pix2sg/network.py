"""Feature maps and tokens to the logits of the next token."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.models.pix2sg.steering import Steering
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    OBJECT_ID,
    PREDICATE_SLOT,
    SLOTS,
    SUBJECT_CLASS,
    SUBJECT_ID,
    Tokens,
)
from lfsgg_core.models.pix2sg.transformer import Decoder, EncoderLayer, Memory, sine_positions

_RULED_OUT = -1e4  # finite, since a loss weight of zero times infinity is not zero


@dataclass
class Encoded:
    """B scenes, ready for the decoder. Their N image tokens are a grid of views x h x w."""

    memory: Memory
    grid: tuple[int, int, int]
    # With steering:
    evidence: Tensor | None  # [B, N, classes] how much each cell looks like each class
    presence: Tensor | None  # [B, classes] logits

    def __len__(self) -> int:
        return len(self.memory.keys[0])

    @property
    def device(self) -> torch.device:
        return self.memory.keys[0].device

    def shown(self, sequences: int) -> Tensor:
        """[S, classes] the log-chance that each sequence's scene shows each class."""
        assert self.presence is not None
        return F.logsigmoid(self.presence.detach()).repeat_interleave(sequences // len(self), 0)


class Network(nn.Module):
    def __init__(self, settings: Pix2SGSettings, tokens: Tokens, channels: int) -> None:
        super().__init__()
        self.settings, self.tokens = settings, tokens
        self.standardise = nn.BatchNorm1d(channels, affine=False) if settings.standardise else None
        self.project = nn.Linear(channels, settings.width)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        positions = SLOTS * max(settings.max_quintuples, settings.train_quintuples) + 1
        self.decoder = Decoder(settings, len(tokens), positions)
        for weight in self.parameters():
            if weight.ndim > 1:
                nn.init.xavier_uniform_(weight)
        self.view_positions = None
        if settings.views > 1:
            noise = torch.randn(settings.views, 1, settings.width)
            self.view_positions = nn.Parameter(0.02 * noise)
        self.steering = None
        if settings.steering:
            self.steering = Steering(tokens.vocabulary, channels)
            nn.init.zeros_(self.decoder.logits.weight)

    def encode(self, maps: Tensor) -> Encoded:
        """[B, V, C, h, w]"""
        scenes, views = maps.shape[:2]
        maps = maps.flatten(0, 1)
        if self.settings.pool > 1:
            maps = F.avg_pool2d(maps, self.settings.pool, ceil_mode=True)
        channels, height, width = maps.shape[1:]
        cells = maps.permute(0, 2, 3, 1).reshape(scenes, -1, channels)  # [B, N, C]
        positions = sine_positions(height, width, self.settings.width).to(maps.device)
        if self.view_positions is not None:
            positions = (positions + self.view_positions).flatten(0, 1)
        if self.standardise is not None:
            cells = self.standardise(cells.flatten(0, 1)).view_as(cells)
        evidence, presence = (None, None) if self.steering is None else self.steering(cells)
        image = self.project(cells)
        for layer in self.encoder:
            image = layer(image, positions)
        memory = self.decoder.remember(image, positions)
        return Encoded(memory, (views, height, width), evidence, presence)

    def forward(self, encoded: Encoded, inputs: Tensor) -> Tensor:
        """Whole sequences, those of one scene next to one another: [S, T] -> [S, T, tokens]."""
        logits = self.decoder(inputs, encoded.memory).float()
        if self.steering is None:
            return logits
        # Position t writes slot t % 5, and reads the token of the slot before it.
        classes = self.tokens.end
        named = (inputs[..., None] == torch.arange(classes, device=inputs.device)).cumsum(1) > 0
        shown = encoded.shown(len(inputs))[:, None] * ~named  # a named class is surely there
        subjects, objects = (inputs[:, slot + 1 :: SLOTS] for slot in (SUBJECT_CLASS, OBJECT_CLASS))
        offsets = torch.full_like(logits, _RULED_OUT)
        for slot in (SUBJECT_ID, OBJECT_ID):
            offsets[:, slot::SLOTS, self.tokens.slots[slot]] = 0
        if self.settings.filler:
            offsets[:, PREDICATE_SLOT::SLOTS, self.tokens.noise] = 0
        at = slice(SUBJECT_CLASS, None, SLOTS)
        offsets[:, at, : classes + 1] = self.steering.subjects(shown[:, at])
        at = slice(OBJECT_CLASS, None, SLOTS)
        count = shown[:, at].shape[1]
        offsets[:, at, :classes] = self.steering.objects(shown[:, at], subjects[:, :count])
        at = slice(PREDICATE_SLOT, None, SLOTS)
        count = shown[:, at].shape[1]
        predicates = self.steering.predicates(subjects[:, :count], objects[:, :count])
        offsets[:, at, self.tokens.slots[PREDICATE_SLOT]] = predicates
        return logits + offsets
