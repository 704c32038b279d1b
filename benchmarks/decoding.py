"""Pix2SG's cached decoder against `transformers`' `generate`, at the paper's size.

Both write 1,500 tokens greedily over 361 image tokens, with two decoder layers of width 256 and
random weights. Neither time includes the encoder.

    python -m benchmarks.decoding [--batches 1 16]
"""

import argparse

import torch
from transformers import BartConfig, BartForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

from benchmarks.measuring import measure
from benchmarks.scenes import VOCABULARY
from benchmarks.tables import duration, figure, print_table
from lfsgg_core.models.pix2sg.generation import generate, greedy
from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.models.pix2sg.tokens import SLOTS, Tokens

GRID, QUINTUPLES = 19, 300


@torch.inference_mode()
def compare(batch: int) -> list[object]:
    settings = Pix2SGSettings(encoder_layers=0)
    tokens = Tokens(VOCABULARY, settings.max_instances)
    network = Network(settings, tokens, settings.width).eval()
    length = SLOTS * QUINTUPLES
    config = BartConfig(
        vocab_size=len(tokens),
        d_model=settings.width,
        encoder_layers=0,
        decoder_layers=settings.decoder_layers,
        decoder_attention_heads=settings.heads,
        decoder_ffn_dim=settings.feedforward,
        activation_function="relu",
        max_position_embeddings=length + 1,
        eos_token_id=None,
        forced_eos_token_id=None,
    )
    peer = BartForConditionalGeneration(config).eval()
    image = torch.randn(batch, GRID * GRID, settings.width)

    def ours() -> None:
        memory = network.decoder.remember(image, torch.zeros_like(image[0]))
        written = generate(
            network, Encoded(memory, (1, GRID, GRID), None, None), greedy, QUINTUPLES
        )
        assert written[0].quintuples.size == length

    def theirs() -> None:
        output = BaseModelOutput(last_hidden_state=image)
        written = peer.generate(encoder_outputs=output, max_new_tokens=length, use_cache=True)
        assert written.shape == (batch, length + 1)

    repeats = 3 if batch == 1 else 1
    our_time, their_time = (measure(call, repeats)[1].wall / batch for call in (ours, theirs))
    return [batch, duration(our_time), duration(their_time), figure(their_time / our_time)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16])
    header = ["Batch", "lfsgg, a photo", "`generate`, a photo", "Ratio"]
    print_table(header, map(compare, parser.parse_args().batches))
