"""The DETR-style encoder and decoder: post-norm, with positions added to queries and keys only."""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.pix2sg.settings import Pix2SGSettings


def sine_positions(height: int, width: int, channels: int) -> Tensor:
    """[height * width, channels]: half for the row, then half for the column."""
    frequencies = 10_000 ** -(torch.arange(channels // 4) / (channels // 4))

    def axis(cells: int) -> Tensor:
        angles = (torch.arange(1, cells + 1) * 2 * math.pi / cells)[:, None] * frequencies
        return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)

    return torch.cat([axis(height).repeat_interleave(width, 0), axis(width).repeat(height, 1)], 1)


@dataclass
class LayerMemory:
    """What one decoder layer attends to: B images, and the past of S = B x M sequences."""

    image_keys: Tensor  # [B, H, N, d]
    image_values: Tensor  # [B, H, N, d]
    past: Tensor | None = None  # [2, S, H, capacity, d] keys and values, filled in place
    attention: list[Tensor] | None = None  # gets [B, H, M x T, N] from each pass, if a list


@dataclass
class Memory:
    layers: list[LayerMemory]
    length: int = 0  # tokens in the past

    def with_past(self, sequences: int, capacity: int) -> "Memory":
        """A memory of the same images with an empty key-value cache."""
        _, heads, _, depth = self.layers[0].image_keys.shape
        shape = (2, sequences, heads, capacity, depth)
        return Memory(
            [
                LayerMemory(layer.image_keys, layer.image_values, layer.image_keys.new_empty(shape))
                for layer in self.layers
            ]
        )

    def recording(self, attention: list[Tensor]) -> "Memory":
        """A memory of the same images that appends each layer's cross-attention to the list."""
        return Memory([replace(layer, attention=attention) for layer in self.layers])


class _Layer(nn.Module):
    """What encoder and decoder layers share.

    Submodules only hold weights and are applied as functions: at one token a step, calling a
    module costs as much as its arithmetic.
    """

    def __init__(self, settings: Pix2SGSettings) -> None:
        super().__init__()
        width = settings.width
        self.heads, self.dropout = settings.heads, settings.dropout
        self.query_key, self.value = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.self_out, self.self_norm = nn.Linear(width, width), nn.LayerNorm(width)
        self.expand = nn.Linear(width, settings.feedforward)
        self.contract, self.final_norm = nn.Linear(settings.feedforward, width), nn.LayerNorm(width)

    def split_heads(self, x: Tensor) -> Tensor:
        """[S, T, D] -> [S, H, T, d]"""
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)

    def project(self, x: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys = _linear(self.query_key, x + positions).chunk(2, dim=-1)
        values = _linear(self.value, x)
        return self.split_heads(queries), self.split_heads(keys), self.split_heads(values)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, causal: bool = False) -> Tensor:
        """[S, H, T, d] -> [S, T, D]"""
        dropout = self.dropout if self.training else 0.0
        mixed = F.scaled_dot_product_attention(queries, keys, values, None, dropout, causal)
        return mixed.transpose(1, 2).flatten(2)

    def add(self, x: Tensor, update: Tensor, out: nn.Linear, norm: nn.LayerNorm) -> Tensor:
        update = self.drop(_linear(out, update))
        return torch.layer_norm(x + update, norm.normalized_shape, norm.weight, norm.bias)

    def feed_forward(self, x: Tensor) -> Tensor:
        hidden = self.drop(_linear(self.expand, x).relu())
        return self.add(x, hidden, self.contract, self.final_norm)

    def drop(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.dropout) if self.training else x


class EncoderLayer(_Layer):
    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        """[B, N, D], [N, D] -> [B, N, D]"""
        mixed = self.attend(*self.project(x, positions))
        return self.feed_forward(self.add(x, mixed, self.self_out, self.self_norm))


class DecoderLayer(_Layer):
    def __init__(self, settings: Pix2SGSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.image_key, self.image_value = nn.Linear(width, width), nn.Linear(width, width)
        self.cross_query, self.cross_out = nn.Linear(width, width), nn.Linear(width, width)
        self.cross_norm = nn.LayerNorm(width)

    def remember(self, image: Tensor, positions: Tensor) -> LayerMemory:
        """[B, N, D], [N, D]"""
        keys, values = self.image_key(image + positions), self.image_value(image)
        return LayerMemory(
            self.split_heads(keys).contiguous(), self.split_heads(values).contiguous()
        )

    def forward(self, x: Tensor, positions: Tensor, memory: LayerMemory, start: int) -> Tensor:
        """[S, T, D], [T, D] -> [S, T, D]. After the first pass into a cache, T is 1."""
        queries, keys, values = self.project(x, positions)
        if memory.past is not None:
            length = x.shape[1]
            past_keys, past_values = memory.past.narrow(3, 0, start + length)
            past_keys.narrow(2, start, length).copy_(keys)
            past_values.narrow(2, start, length).copy_(values)
            keys, values = past_keys, past_values
        mixed = self.attend(queries, keys, values, causal=start == 0)
        x = self.add(x, mixed, self.self_out, self.self_norm)

        # The sequences of one image become one list of queries, so its keys are never copied.
        queries = _linear(self.cross_query, x + positions)
        queries = self.split_heads(queries.view(len(memory.image_keys), -1, x.shape[2]))
        if memory.attention is None:
            mixed = self.attend(queries, memory.image_keys, memory.image_values)
        else:
            weights = (queries @ memory.image_keys.mT / queries.shape[-1] ** 0.5).softmax(-1)
            memory.attention.append(weights)
            mixed = (weights @ memory.image_values).transpose(1, 2)
        return self.feed_forward(
            self.add(x, mixed.reshape(x.shape), self.cross_out, self.cross_norm)
        )


class Decoder(nn.Module):
    def __init__(self, settings: Pix2SGSettings, tokens: int, positions: int) -> None:
        super().__init__()
        width = settings.width
        self.embedding, self.positions = nn.Embedding(tokens, width), nn.Embedding(positions, width)
        self.input_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.layers = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        self.hidden = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.logits = nn.Linear(width, tokens)
        self.dropout = settings.dropout

    def remember(self, image: Tensor, positions: Tensor) -> Memory:
        return Memory([layer.remember(image, positions) for layer in self.layers.children()])  # type: ignore[operator]

    def forward(self, tokens: Tensor, memory: Memory) -> Tensor:
        """[S, T] -> [S, T, tokens] logits. A memory with a cache goes on from its past."""
        start = memory.length
        positions = self.positions.weight[start : start + tokens.shape[1]]
        x = self.input_norm(self.embedding(tokens) + positions)
        if self.training:
            x = F.dropout(x, self.dropout)
        for layer, layer_memory in zip(self.layers, memory.layers, strict=True):
            x = layer(x, positions, layer_memory, start)
        if memory.layers[0].past is not None:
            memory.length += tokens.shape[1]
        x = self.output_norm(x)
        for hidden in self.hidden:
            x = hidden(x).relu()
        return self.logits(x)


def _linear(layer: nn.Linear, x: Tensor) -> Tensor:
    return F.linear(x, layer.weight, layer.bias)
