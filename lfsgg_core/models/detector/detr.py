"""DETR in two halves: up to its encoder it is the backbone, and its decoder is the detector."""

import re
from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torchvision.ops import box_convert, box_iou
from transformers import DetrConfig, DetrForObjectDetection
from transformers.loss.loss_for_object_detection import HungarianMatcher, ImageLoss

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.models.backbone_settings import BackboneSettings
from lfsgg_core.models.detector.base import Detector, Proposals
from lfsgg_core.models.detector.settings import DetectorSettings
from lfsgg_core.models.pretrained import copy_weights, load_pretrained
from lfsgg_core.models.regions import Regions, inside, labels_of
from lfsgg_core.vocabulary import Vocabulary

_L1_WEIGHT, _GIOU_WEIGHT, _NO_OBJECT_WEIGHT = 5, 2, 0.1  # DETR's own


def split_detr(
    backbone: BackboneSettings, settings: DetectorSettings, vocabulary: Vocabulary, pretrained: bool
) -> tuple["DetrBackbone", "DetrDetector"]:
    """Both halves of the DETR that `backbone.name` describes, such as `detr-resnet-101`."""
    layers = re.fullmatch(r"detr-resnet-(\d+)", backbone.name)
    if not layers or not timm.is_model(resnet := f"resnet{layers[1]}"):
        raise InputError.unknown("backbone", backbone.name, ("detr-resnet-50", "detr-resnet-101"))
    detr = DetrForObjectDetection(DetrConfig(backbone=resnet, num_labels=len(vocabulary.classes)))
    checkpoint = (settings.checkpoint or f"facebook/{backbone.name}") if backbone.pretrained else ""
    encoder = DetrBackbone(backbone, detr)
    if pretrained and checkpoint:
        trained = load_pretrained(DetrForObjectDetection, checkpoint)
        copy_weights(DetrBackbone(backbone, trained), encoder, checkpoint)
    return encoder, DetrDetector(settings, vocabulary, detr, checkpoint)


class DetrBackbone(Backbone):
    """The ResNet and the encoder: 256 channels at stride 32."""

    def __init__(self, settings: BackboneSettings, detr: Any) -> None:
        super().__init__(settings, timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
        self.channels = detr.config.d_model
        self.resnet, self.projection = detr.model.backbone, detr.model.input_projection
        self.positions, self.encoder = detr.model.position_embedding, detr.model.encoder
        self.requires_grad_(settings.frozen < 1)
        self.resnet.requires_grad_(settings.frozen == 0)

    def extract(self, images: Tensor) -> Tensor:
        maps = self.projection(self.resnet.model(images)[-1])
        encoded = self.encoder(
            inputs_embeds=maps.flatten(2).mT,
            spatial_position_embeddings=_positions(self.positions, maps),
        )
        return encoded.last_hidden_state.mT.reshape(maps.shape)


class DetrDetector(Detector):
    """The decoder and its heads. They stay frozen if the checkpoint has every class, by name."""

    def __init__(
        self, settings: DetectorSettings, vocabulary: Vocabulary, detr: Any, checkpoint: str = ""
    ) -> None:
        super().__init__(settings, vocabulary)
        self.checkpoint, self.positions = checkpoint, detr.model.position_embedding
        self.parts, self.classifier = _class_free_parts(detr), detr.class_labels_classifier
        matcher = HungarianMatcher(bbox_cost=_L1_WEIGHT, giou_cost=_GIOU_WEIGHT)
        self.criterion = ImageLoss(matcher, len(vocabulary.classes), _NO_OBJECT_WEIGHT, [])

    def prepare(self) -> None:
        if not self.checkpoint:
            return
        trained = load_pretrained(DetrForObjectDetection, self.checkpoint)
        copy_weights(_class_free_parts(trained), self.parts, self.checkpoint)
        names = trained.config.id2label
        theirs = Vocabulary(tuple(names[label] for label in range(len(names))), ())
        # The last row of either classifier is "no object".
        rows = torch.tensor([*theirs.class_ids(self.vocabulary.classes).tolist(), len(names)])
        known = rows >= 0
        with torch.no_grad():
            for name, source in trained.class_labels_classifier.named_parameters():
                # A new class starts as the average known one, which no query prefers.
                start = source[:-1].mean(0).expand(len(rows), *source.shape[1:]).clone()
                start[known] = source[rows[known]]
                self.classifier.get_parameter(name).copy_(start)
        self.requires_grad_(not known.all())

    def losses(self, maps: Tensor, graphs: Sequence[SceneGraph]) -> dict[str, Tensor]:
        if not self.classifier.weight.requires_grad:
            return {}
        logits, boxes = self._queries(maps)
        if not (total := logits.sum() + boxes.sum()).isfinite():
            return {"classes": total}  # the matcher would raise, where the loop explains
        counts = [len(graph.labels) for graph in graphs]
        true_labels = labels_of(graphs, maps.device).split(counts)
        true_boxes = box_convert(Regions.of(graphs, maps.device).boxes, "xyxy", "cxcywh").split(
            counts
        )
        truths = [
            {"class_labels": a, "boxes": b} for a, b in zip(true_labels, true_boxes, strict=True)
        ]
        # Not the criterion's `forward`, which waits for all processes: they take different steps.
        found = {"logits": logits, "pred_boxes": boxes}
        matched = found, truths, self.criterion.matcher(found, truths), sum(counts)
        misfit = self.criterion.loss_boxes(*matched)
        return {
            "classes": self.criterion.loss_labels(*matched)["loss_ce"],
            "boxes": _L1_WEIGHT * misfit["loss_bbox"] + _GIOU_WEIGHT * misfit["loss_giou"],
        }

    def propose(self, maps: Tensor) -> list[Proposals]:
        proposals = []
        for boxes, chances in zip(*(part.cpu() for part in self._detections(maps)), strict=True):
            classes, nothing = chances[:, :-1], chances[:, -1:]
            kept = 1 - nothing[:, 0] >= self.settings.min_score
            proposals.append(Proposals(boxes[kept], (classes * (classes > nothing))[kept]))
        return proposals

    def classify(self, maps: Tensor, regions: Regions) -> Tensor:
        """Each box takes the classes of the detection that overlaps it most, times that IoU."""
        named = []
        for scene, (boxes, chances) in enumerate(zip(*self._detections(maps), strict=True)):
            overlaps = box_iou(regions.boxes[regions.scene == scene], boxes)
            # A query that found nothing counts only for a box that no other touches.
            found = chances.argmax(1) < len(self.vocabulary.classes)
            query = (overlaps + found * (overlaps > 0)).argmax(1)
            named.append(chances[query, :-1] * overlaps.gather(1, query[:, None]))
        return torch.cat(named)

    def _detections(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """[B, Q, 4] x1, y1, x2, y2 and [B, Q, classes + 1] chances."""
        logits, boxes = self._queries(maps)
        return inside(box_convert(boxes, "cxcywh", "xyxy")), logits.softmax(2)

    def _queries(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """[B, Q, classes + 1] logits and [B, Q, 4] centre x, centre y, width, height."""
        queries = self.parts["queries"].get_parameter("weight").expand(len(maps), -1, -1)
        hidden = self.parts["decoder"](
            inputs_embeds=torch.zeros_like(queries),
            object_queries_position_embeddings=queries,
            encoder_hidden_states=maps.flatten(2).mT,
            spatial_position_embeddings=_positions(self.positions, maps),
        ).last_hidden_state
        return self.classifier(hidden).float(), self.parts["boxes"](hidden).float().sigmoid()


def _class_free_parts(detr: Any) -> nn.ModuleDict:
    queries, decoder = detr.model.query_position_embeddings, detr.model.decoder
    return nn.ModuleDict({"queries": queries, "decoder": decoder, "boxes": detr.bbox_predictor})


def _positions(embedding: nn.Module, maps: Tensor) -> Tensor:
    """[B, S * S, C]"""
    # DETR caches the result, and one made in inference mode must not reach a training step: with a
    # mask of its own, each call is a miss.
    whole = torch.ones_like(maps[:, 0], dtype=torch.bool)
    sines = embedding(shape=maps.shape, device=maps.device, dtype=torch.float32, mask=whole)
    return sines.flatten(2).mT
