"""Pix2SG's cached decoder against `transformers`' `generate`, at the paper's size.

Both write 1,500 tokens greedily over 361 image tokens, with two decoder layers of width 256 and
random weights. Neither time includes the encoder.

    python benchmarks/decoding.py [--batches 1 16] [--run RUN --photos FOLDER]
"""

import argparse
import time

import torch
from transformers import BartConfig, BartForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

from lfsgg_core import Vocabulary, read_graphs
from lfsgg_core.models.pix2sg.generation import generate, greedy
from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.models.pix2sg.tokens import SLOTS, Tokens
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.runs import load_run

GRID, QUINTUPLES = 19, 300


def best_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@torch.inference_mode()
def compare(batch):
    settings = Pix2SGSettings(encoder_layers=0)
    tokens = Tokens(Vocabulary(tuple(map(str, range(150))), tuple(map(str, range(50)))), 30)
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

    def ours():
        memory = network.decoder.remember(image, torch.zeros_like(image[0]))
        written = generate(
            network, Encoded(memory, (1, GRID, GRID), None, None), greedy, QUINTUPLES
        )
        assert written[0].quintuples.size == length

    def theirs():
        output = BaseModelOutput(last_hidden_state=image)
        written = peer.generate(encoder_outputs=output, max_new_tokens=length, use_cache=True)
        assert written.shape == (batch, length + 1)

    repeats = 3 if batch == 1 else 1
    return best_seconds(ours, repeats) / batch, best_seconds(theirs, repeats) / batch


def time_default_decoder(run, photos):
    model, scenes = load_run(run).model, read_graphs(photos)[:32]
    predict(model, scenes[:1])
    together = best_seconds(lambda: predict(model, scenes), 1) / len(scenes)
    alone = best_seconds(lambda: [predict(model, [scene]) for scene in scenes], 1) / len(scenes)
    relations = min(len(graph.relations) for graph in predict(model, scenes[:4]))
    print(
        f"\nFrom a photo's file to {relations} ranked relations: {together:.3f} s a photo in "
        f"batches, {alone:.3f} s one at a time."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batches", type=int, nargs="*", default=[1, 16])
    parser.add_argument("--run", help="also time this run's own decoder, backbone included")
    parser.add_argument("--photos")
    arguments = parser.parse_args()
    print("| Batch | Ours, s a photo | `generate`, s a photo | Ratio |\n|---|---|---|---|")
    for size in arguments.batches:
        our_time, their_time = compare(size)
        print(f"| {size} | {our_time:.2f} | {their_time:.2f} | {their_time / our_time:.1f} |")
    if arguments.run:
        time_default_decoder(arguments.run, arguments.photos)
