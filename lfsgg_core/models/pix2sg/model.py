"""Pix2SG as the training loop and prediction see it."""

import zlib
from collections.abc import Mapping

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lfsgg_core.collection import Graphs
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import merge_overlapping_instances
from lfsgg_core.metrics import evaluate
from lfsgg_core.models.backbone import TimmBackbone
from lfsgg_core.models.base import Batch, Mode, SceneGraphModel
from lfsgg_core.models.pix2sg.generation import Choose, Written, generate, greedy, nucleus
from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.ranked import decode_ranked
from lfsgg_core.models.pix2sg.settings import DecodingSettings, Pix2SGSettings
from lfsgg_core.models.pix2sg.targets import training_sequences
from lfsgg_core.models.pix2sg.tokens import SLOTS, Tokens, to_graph
from lfsgg_core.vocabulary import Vocabulary


class Pix2SG(SceneGraphModel):
    name = "pix2sg"
    figures = ("R@20", "R@50", "R@100", "F1")
    settings: Pix2SGSettings

    def __init__(
        self, settings: Pix2SGSettings, vocabulary: Vocabulary, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary, self.views = settings, vocabulary, settings.views
        self.tokens = Tokens(vocabulary, settings.max_instances)
        self.backbone = TimmBackbone(settings.backbone, pretrained)
        self.network = Network(settings, self.tokens, self.backbone.channels)
        if settings.decoding.method != "ranked":
            # A step of one long sequence costs about the same for one scene as for hundreds.
            self.gpu_batch = max(1, 256 // settings.views)

    def encode(self, batch: Batch) -> Encoded:
        return self.network.encode(self.feature_maps(batch))

    def prepare(self, scenes: Graphs) -> Graphs:
        related = [index for index, scene in enumerate(scenes) if len(scene.relations)]
        if not related:
            raise InputError(f"{scenes.source}: no training scene has a relation")
        # Where decoding stops by itself, labels are dense and an empty graph is an answer.
        if not self.settings.decoding.stop:
            scenes = scenes.select(related)
        if self.settings.merge_boxes:
            scenes = scenes.map(merge_overlapping_instances)
        if self.network.steering is not None:
            self.network.steering.count(scenes)
        return scenes

    def forward(self, batch: Batch) -> Mapping[str, Tensor]:
        encoded = self.encode(batch)
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        sequences = training_sequences(batch.graphs, self.tokens, self.settings, rng)
        inputs, targets, weights = (tensor.to(self.device) for tensor in sequences)
        log_chances = self.network(encoded, inputs).log_softmax(-1).gather(-1, targets)
        losses = {"tokens": -(weights * log_chances).sum() / weights.sum()}
        if (steering := self.network.steering) is not None and encoded.presence is not None:
            shown = torch.stack(list(map(steering.classes_in, batch.graphs))).to(self.device)
            misses = F.binary_cross_entropy_with_logits(encoded.presence, shown, reduction="sum")
            decay = self.settings.steering_decay * steering.evidence.weight.square().sum()
            # Summed over classes it is a scene's loss, and `tokens` is one token's.
            losses["presence"] = (misses / len(shown) + decay) / SLOTS
        return losses

    def predict(self, batch: Batch, mode: Mode | None = None) -> list[SceneGraph]:
        if mode is not None:
            raise InputError(f"mode {mode} is for HierMotif; Pix2SG takes only the photo")
        encoded, decoding = self.encode(batch), self.settings.decoding
        if decoding.method == "ranked":
            return decode_ranked(self.network, encoded, decoding)
        graphs = []
        for quintuples, chances in self.write(encoded, [g.id for g in batch.graphs], decoding):
            # A running minimum keeps the paper's ranking, which is the order of generation.
            graphs.append(to_graph(quintuples, self.vocabulary, np.minimum.accumulate(chances)))
        return graphs

    def write(
        self,
        encoded: Encoded,
        ids: list[str],
        decoding: DecodingSettings,
        trace: list[Tensor] | None = None,
    ) -> list[Written]:
        """One greedy or nucleus sequence a scene. Draws depend on the seed and the scene's id."""
        length = decoding.relations
        choose: Choose = greedy
        if decoding.method == "nucleus":
            seeds = ([decoding.seed, zlib.crc32(scene_id.encode())] for scene_id in ids)
            noise = np.array([np.random.default_rng(s).random(SLOTS * length, "f") for s in seeds])
            choose = nucleus(
                torch.from_numpy(noise).to(self.device), decoding.top_p, decoding.temperature
            )
        return generate(
            self.network,
            encoded,
            choose,
            length,
            stop=decoding.stop,
            grammar=decoding.grammar,
            cuda_graph=decoding.cuda_graph,
            trace=trace,
        )

    def validate(self, truths: Graphs, predictions: Graphs) -> dict[str, float]:
        metrics = evaluate(truths, predictions).metrics
        return {name: metrics[name] for name in self.figures}
