"""The DETR-style encoder and decoder: post-norm, with positions added to queries and keys only.

At one token a step, calling a module or looking up its weight costs as much as its arithmetic.
So these modules only hold weights. They are bound once into plain functions, over rows [S x T, D]
of S sequences and T tokens, and those serve whole sequences and cached steps alike.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models import attention_kernels
from lfsgg_core.models.pix2sg.settings import Pix2SGSettings

Rows = Callable[[Tensor], Tensor]


class Place(NamedTuple):
    """One token's position, held on the device so that a recorded step can be replayed later on."""

    position: Tensor  # [1]
    visible: Tensor  # [1, W] bool: which of the cache's first W positions are not after it


Start = int | Place  # how many tokens came before
PlacedRows = Callable[[Tensor, Start], Tensor]


@dataclass(frozen=True)
class Memory:
    """What each decoder layer attends to in B images of N tokens."""

    keys: list[Tensor]  # [B, H, N, d]
    values: list[Tensor]  # [B, H, N, d]


def sine_positions(height: int, width: int, channels: int) -> Tensor:
    """[height * width, channels]: half for the row, then half for the column."""
    frequencies = 10_000 ** -(torch.arange(channels // 4) / (channels // 4))

    def axis(cells: int) -> Tensor:
        angles = (torch.arange(1, cells + 1) * 2 * math.pi / cells)[:, None] * frequencies
        return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)

    return torch.cat([axis(height).repeat_interleave(width, 0), axis(width).repeat(height, 1)], 1)


class _Layer(nn.Module):
    """What encoder and decoder layers share."""

    def __init__(self, settings: Pix2SGSettings) -> None:
        super().__init__()
        width = settings.width
        self.heads, self.dropout = settings.heads, settings.dropout
        self.query_key, self.value = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.self_out, self.self_norm = nn.Linear(width, width), nn.LayerNorm(width)
        self.expand = nn.Linear(width, settings.feedforward)
        self.contract, self.final_norm = nn.Linear(settings.feedforward, width), nn.LayerNorm(width)

    def bind_self_attention(
        self, positions: Tensor, sequences: int, causal: bool, cached: bool
    ) -> PlacedRows:
        width, heads, dropout = positions.shape[1], self.heads, self.dropout * self.training
        weight = torch.cat([self.query_key.weight.T, self.value.weight.T], dim=1)
        # (x + position) W is x W + position W, so one product gives queries, keys and values.
        biases = torch.cat([self.query_key(positions), self.value.bias.expand_as(positions)], dim=1)
        project = _bind_positioned(weight, biases, sequences)
        finish = _bind_residual(self.self_out, self.self_norm, dropout)
        # Zeros, since a masked key still spoils the sum if it is not a number.
        shape = 2, sequences, heads, len(positions) * cached, width // heads
        past = biases.new_zeros(shape, dtype=_product_type(biases))

        def attend(x: Tensor, start: Start) -> Tensor:
            length, mask = x.shape[0] // sequences, None
            parts = project(x, start).view(sequences, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            queries, keys, values = parts.unbind()
            if isinstance(start, Place):
                past.index_copy_(3, start.position, parts[1:])
                mask = start.visible
                keys, values = past.narrow(3, 0, mask.shape[1]).unbind()
            elif cached:
                past.narrow(3, start, length).copy_(parts[1:])
                keys, values = past.narrow(3, 0, start + length).unbind()
            masked = causal and length > 1
            mixed = F.scaled_dot_product_attention(queries, keys, values, mask, dropout, masked)
            return finish(x, mixed.transpose(1, 2).reshape(-1, width))

        return attend

    def bind_feed_forward(self) -> Rows:
        dropout = self.dropout * self.training
        expand = _bind_linear(self.expand)
        finish = _bind_residual(self.contract, self.final_norm, dropout)
        return lambda x: finish(x, _drop(expand(x).relu_(), dropout))


class EncoderLayer(_Layer):
    def forward(self, image: Tensor, positions: Tensor) -> Tensor:
        """[B, N, D], [N, D] -> [B, N, D]"""
        attend = self.bind_self_attention(positions, len(image), causal=False, cached=False)
        return self.bind_feed_forward()(attend(image.flatten(0, 1), 0)).view_as(image)


class DecoderLayer(_Layer):
    def __init__(self, settings: Pix2SGSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.image_key, self.image_value = nn.Linear(width, width), nn.Linear(width, width)
        self.cross_query, self.cross_out = nn.Linear(width, width), nn.Linear(width, width)
        self.cross_norm = nn.LayerNorm(width)

    def bind_cross_attention(
        self,
        positions: Tensor,
        sequences: int,
        keys: Tensor,
        values: Tensor,
        record: list[Tensor] | None,
    ) -> PlacedRows:
        images, heads, _, depth = keys.shape
        dropout = self.dropout * self.training
        project = _bind_positioned(
            self.cross_query.weight.T, self.cross_query(positions), sequences
        )
        finish = _bind_residual(self.cross_out, self.cross_norm, dropout)

        def attend(x: Tensor, start: Start) -> Tensor:
            # The sequences of one image become one list of queries, so its keys are never copied.
            queries = project(x, start).view(images, -1, heads, depth).transpose(1, 2)
            if record is None:
                mixed = F.scaled_dot_product_attention(queries, keys, values, None, dropout)
            else:
                record.append((queries @ keys.mT / depth**0.5).softmax(-1))
                mixed = record[-1] @ values
            return finish(x, mixed.transpose(1, 2).reshape(-1, heads * depth))

        return attend


class Decoder(nn.Module):
    def __init__(self, settings: Pix2SGSettings, tokens: int, positions: int) -> None:
        super().__init__()
        width = settings.width
        self.embedding, self.positions = nn.Embedding(tokens, width), nn.Embedding(positions, width)
        self.input_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.layers = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        self.hidden = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.logits = nn.Linear(width, tokens)
        self.heads, self.dropout = settings.heads, settings.dropout

    def remember(self, image: Tensor, positions: Tensor) -> Memory:
        """[B, N, D], [N, D]"""

        def by_head(x: Tensor) -> Tensor:
            return x.unflatten(2, (self.heads, -1)).transpose(1, 2).contiguous()

        layers, placed = cast(list[DecoderLayer], self.layers), image + positions
        return Memory(
            [by_head(layer.image_key(placed)) for layer in layers],
            [by_head(layer.image_value(image)) for layer in layers],
        )

    def bind(
        self,
        memory: Memory,
        sequences: int,
        length: int,
        *,
        cached: bool = False,
        record: list[Tensor] | None = None,
    ) -> PlacedRows:
        """A function of tokens [S, T] and their first position, giving logits [S x T, tokens].

        With a key-value cache it is called for one token after another. `record` gets each layer's
        cross-attention [B, H, (S / B) x T, N].
        """
        positions, embedding = self.positions.weight[:length], self.embedding.weight
        dropout = self.dropout * self.training
        input_norm, output_norm = _bind_norm(self.input_norm), _bind_norm(self.output_norm)
        layers = [
            (
                layer.bind_self_attention(positions, sequences, causal=True, cached=cached),
                layer.bind_cross_attention(positions, sequences, keys, values, record),
                layer.bind_feed_forward(),
            )
            for layer, keys, values in zip(
                cast(list[DecoderLayer], self.layers), memory.keys, memory.values, strict=True
            )
        ]
        *hidden, logits = map(_bind_linear, [*cast(list[nn.Linear], self.hidden), self.logits])

        def decode(tokens: Tensor, start: Start) -> Tensor:
            x = torch.embedding(embedding, tokens) + _rows_at(positions, start, tokens.shape[1])
            x = _drop(input_norm(x.flatten(0, 1)), dropout)
            for look_back, look_at_image, feed_forward in layers:
                x = feed_forward(look_at_image(look_back(x, start), start))
            x = output_norm(x)
            for linear in hidden:
                x = linear(x).relu_()
            return logits(x)

        return decode

    def forward(self, tokens: Tensor, memory: Memory, record: list[Tensor] | None = None) -> Tensor:
        """Whole sequences: [S, T] -> [S, T, tokens] logits."""
        sequences, length = tokens.shape
        with attention_kernels.for_any_length():
            logits = self.bind(memory, sequences, length, record=record)(tokens, 0)
        return logits.view(sequences, length, -1)


def _bind_linear(layer: nn.Linear) -> Rows:
    weight, bias = _as_factor(layer.weight.T), _as_factor(layer.bias)
    return lambda x: torch.addmm(bias, x, weight)


def _bind_positioned(weight: Tensor, biases: Tensor, sequences: int) -> PlacedRows:
    """A linear map [D, E] with a bias [E] for each position."""
    weight, biases = _as_factor(weight), _as_factor(biases)

    def project(x: Tensor, start: Start) -> Tensor:
        length = x.shape[0] // sequences
        if length == 1:
            return torch.addmm(_rows_at(biases, start, 1), x, weight)
        return (x @ weight).view(sequences, length, -1) + _rows_at(biases, start, length)

    return project


def _rows_at(table: Tensor, start: Start, length: int) -> Tensor:
    if isinstance(start, Place):
        return table.index_select(0, start.position)
    return table.narrow(0, start, length)


def _as_factor(weight: Tensor) -> Tensor:
    """Ready for many products: autocast would cast it for each, and few rows like this layout."""
    return weight.contiguous().to(_product_type(weight))


def _product_type(weight: Tensor) -> torch.dtype:
    kind = weight.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else weight.dtype


def _bind_norm(norm: nn.LayerNorm) -> Rows:
    shape, weight, bias = norm.normalized_shape, norm.weight, norm.bias
    return lambda x: torch.layer_norm(x, shape, weight, bias)


def _bind_residual(
    layer: nn.Linear, norm: nn.LayerNorm, dropout: float
) -> Callable[[Tensor, Tensor], Tensor]:
    linear, normalise = _bind_linear(layer), _bind_norm(norm)
    return lambda x, update: normalise(x + _drop(linear(update), dropout))


def _drop(x: Tensor, share: float) -> Tensor:
    return F.dropout(x, share) if share else x
