"""Both `paper-vg150` models on the best device: agreement with the CPU, training and prediction.

    python -m benchmarks.gpu [--photos 2048] [--steps 100] [-p NAME=VALUE ...]

It needs no download: weights are random, and the photos are generated JPEGs with as many boxes
and relations as VG150's. Times run from the file to the graph, after a warm-up. The
exit status is 1 if the device disagrees with the CPU.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from transformers import DetrConfig, DetrForObjectDetection, DPTConfig, DPTForDepthEstimation
from transformers.utils.logging import disable_progress_bar

from benchmarks import scenes
from benchmarks.measuring import measure
from benchmarks.tables import duration, figure, megabytes, print_table
from lfsgg_core import Graphs, SceneGraph
from lfsgg_core.models import depth
from lfsgg_core.models.base import Mode, SceneGraphModel
from lfsgg_core.models.detector.detr import DetrDetector
from lfsgg_core.models.hiermotif.model import HierMotif
from lfsgg_core.models.pairs import ordered_pairs
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.models.pix2sg.targets import training_sequences
from lfsgg_core.models.pix2sg.tokens import SLOTS
from lfsgg_core.settings import parse_overrides
from lfsgg_core.suite.presets import Preset, load_preset
from lfsgg_core.training.devices import autocast, device_name, processes
from lfsgg_core.training.prediction import batch_of, predict
from lfsgg_core.training.recipes import Recipe
from lfsgg_core.training.runs import build_model
from lfsgg_core.training.settings import Precision
from lfsgg_core.training.train import train

Rows = Mapping[str, Mapping[str, Any]]  # each row's changes to the recipe

PHOTO_SIZE = (500, 500)  # the frame of the generated boxes
PRECISIONS: tuple[Precision, ...] = ("no", "auto")
TOLERANCES = (1e-3, 0.1)  # of the outputs' spread, in float32 and in mixed precision

# The two H100 targets, and what each is compared with.
PIX2SG_ROWS: Rows = {
    "Pix2SG, nucleus (target: 200 a second)": {},
    "Pix2SG, nucleus, without the CUDA graph": {"model.decoding.cuda_graph": False},
    "Pix2SG, ranked": {"model.decoding.method": "ranked", "model.decoding.relations": 100},
}
FEW_OBJECTS: dict[str, Any] = {"model.detector.max_objects": 30}
COMPACT = FEW_OBJECTS | {"model.network": "compact"}
HIERMOTIF_ROWS: Rows = {
    "HierMotif SGDet, compact head (target: 8 ms)": COMPACT,
    "HierMotif SGDet, compact head, no depth": COMPACT | {"model.depth": "off"},
    "HierMotif SGDet, the paper's head": FEW_OBJECTS,
}


def with_photos(graphs: Graphs, folder: Path) -> Graphs:
    """Blotches and grain, which take about as long to decode as a photo."""
    random, (width, height) = np.random.default_rng(0), PHOTO_SIZE
    grain = random.integers(24, size=(height, width, 3), dtype=np.uint8)
    for name in graphs.ids:
        blotches = Image.fromarray(random.integers(230, size=(12, 16, 3), dtype=np.uint8))
        Image.fromarray(np.array(blotches.resize(PHOTO_SIZE)).clip(0, 230) + grain).save(
            folder / f"{name}.jpg", quality=90
        )
    return graphs.map(lambda graph: replace(graph, images=(folder / f"{graph.id}.jpg",)))


def with_random_checkpoints(preset: Preset, folder: Path) -> Preset:
    """Stand-ins for DETR and MiDaS, which training loads from the hub."""
    resnet = preset.hiermotif.model.backbone.name.removeprefix("detr-").replace("-", "")
    detr = DetrForObjectDetection(DetrConfig(backbone=resnet))
    nn.init.constant_(detr.class_labels_classifier.bias[-1], -10)  # never "no object"
    detr.save_pretrained(folder / "detr")
    DPTForDepthEstimation(DPTConfig(**depth.DPT_LARGE)).save_pretrained(folder / "midas")
    paths = {"detector.checkpoint": folder / "detr", "midas_checkpoint": folder / "midas"}
    return preset.changed({f"hiermotif.model.{name}": str(path) for name, path in paths.items()})


def untrained(recipe: Recipe, dataset: Graphs) -> SceneGraphModel:
    """On the CPU."""
    torch.manual_seed(0)
    model = build_model(recipe, dataset.vocabulary, pretrained=False)
    model.prepare(dataset)
    if isinstance(model, HierMotif) and isinstance(model.detector, DetrDetector):
        # All of a random DETR's queries find one box, and suppression would leave no pair to time.
        spread = torch.randn(DetrConfig().num_queries, 4) - torch.tensor([0, 0, 1, 1])
        boxes = model.detector.parts["boxes"]
        boxes.register_forward_hook(lambda _, __, logits: logits + spread.to(logits.device))
    return model.eval()


@torch.inference_mode()
def outputs(model: SceneGraphModel, scene: SceneGraph, precision: Precision) -> dict[str, Tensor]:
    """The backbone's features, and what the rest makes of some that are the same on any device.

    A random backbone's features are so faint that the rest would give the same without them.
    """
    batch = batch_of(model, [scene])
    with autocast(precision, model.device):
        maps = model.feature_maps(batch)
        noise = torch.randn(maps.shape, generator=torch.Generator().manual_seed(0))
        batch = replace(batch, features=noise.to(model.device))
        if isinstance(model, Pix2SG):
            random = np.random.default_rng(0)
            inputs = training_sequences(batch.graphs, model.tokens, model.settings, random).inputs
            rest = model.network(model.encode(batch), inputs.to(model.device))
        else:
            assert isinstance(model, HierMotif)
            pairs, predictor = torch.from_numpy(ordered_pairs(scene)), model.predictor
            rest = predictor.network(predictor.inputs(model.look(batch)[0], pairs.to(model.device)))
    return {"backbone": maps.float().cpu(), "network": rest.float().cpu()}


@torch.inference_mode()
def decoder_error(model: Pix2SG, scene: SceneGraph, precision: Precision) -> float:
    """The log-probabilities that decoding gives, against one float32 pass over what it wrote."""
    batch, tokens = batch_of(model, [scene]), model.tokens
    with autocast(precision, model.device):
        ((quintuples, chances),) = model.write(model.encode(batch), ["0"], model.settings.decoding)
    inputs = torch.tensor([[tokens.start, *(quintuples + tokens.offsets).ravel()[:-1]]])
    logits = model.network(model.encode(batch), inputs.to(model.device))[0].cpu()
    expected = [
        logits[slot::SLOTS, own].log_softmax(1)[range(len(quintuples)), quintuples[:, slot]]
        for slot, own in enumerate(tokens.slots)
    ]
    return error(torch.tensor(np.log(chances)), torch.stack(expected).sum(0))


def error(found: Tensor, expected: Tensor) -> float:
    """The root-mean-square difference, over the spread."""
    return float((found.double() - expected).square().mean().sqrt() / expected.double().std())


def agreement(name: str, recipe: Recipe, dataset: Graphs) -> dict[str, list[float]]:
    """Each part's error in float32 and in mixed precision."""
    model, scene = untrained(recipe, dataset), dataset[0]
    expected = outputs(model, scene, "no")
    model.to(processes().device)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        found = [outputs(model, scene, precision) for precision in PRECISIONS]
        errors = {
            f"{name}'s {part}, from the CPU's": [error(own[part], true) for own in found]
            for part, true in expected.items()
        }
        if isinstance(model, Pix2SG):
            replayed = [decoder_error(model, scene, precision) for precision in PRECISIONS]
            errors[f"{name}'s CUDA graph, from a plain pass"] = replayed
    return errors


def training_row(recipe: Recipe, dataset: Graphs, steps: int, out: Path) -> list[object]:
    """Timed between two points of the curve, leaving out the first fifth and the validation."""
    changes = {"min_steps": steps, "max_steps": steps, "validations": 1, "validation_scenes": 1}
    recipe = recipe.changed({f"training.{name}": value for name, value in changes.items()})
    backbone = build_model(recipe, dataset.vocabulary, pretrained=False).backbone
    peak_memory()
    history = train(recipe, dataset, out, backbone=backbone, progress=False).record.history
    first, last = history[len(history) // 5], history[-2]
    step, batch = (
        (last.seconds - first.seconds) / (last.step - first.step),
        recipe.training.batch_size,
    )
    return [batch, duration(step), figure(batch / step), peak_memory()]


def prediction_rows(
    recipe: Recipe, rows: Rows, dataset: Graphs, mode: Mode | None
) -> Iterator[list[object]]:
    for name, changes in rows.items():
        model = untrained(recipe.changed(changes), dataset).to(processes().device)
        predict(model, dataset[: min(model.gpu_batch, len(dataset) // 2)], mode)
        peak_memory()
        graphs, cost = measure(lambda: predict(model, dataset, mode))  # noqa: B023
        sizes = np.mean([(len(graph.labels), len(graph.relations)) for graph in graphs], axis=0)
        each = cost.wall / len(graphs)
        yield [name, *map(round, sizes), duration(each), figure(1 / each), peak_memory()]


def peak_memory() -> str:
    """The GPU's, since the last call."""
    if not torch.cuda.is_available():
        return ""
    peak = torch.cuda.max_memory_allocated() / 1e6
    torch.cuda.reset_peak_memory_stats()
    return megabytes(peak)


def report(preset: Preset, photos: int, steps: int, folder: Path) -> bool:
    """Whether the device agrees with the CPU."""
    preset = with_random_checkpoints(preset, folder)
    dataset = with_photos(scenes.dataset(photos), folder)
    recipes: dict[str, Recipe] = {"Pix2SG": preset.pix2sg, "HierMotif": preset.hiermotif}
    print(f"{device_name(processes().device)}, torch {torch.__version__}, {photos:,} photos\n")

    errors = agreement("Pix2SG", preset.pix2sg, dataset)
    errors |= agreement("HierMotif", preset.hiermotif, dataset)
    print_table(
        ["Difference", "float32", "Mixed precision"],
        ([name, *(f"{share:.0e}" for share in own)] for name, own in errors.items()),
    )
    print()
    print_table(
        ["Training", "Batch", "A step", "Photos a second", "GPU memory"],
        ([name, *training_row(r, dataset, steps, folder / name)] for name, r in recipes.items()),
    )
    print()
    print_table(
        ["Prediction", "Objects", "Relations", "A photo", "Photos a second", "GPU memory"],
        chain(
            prediction_rows(preset.pix2sg, PIX2SG_ROWS, dataset, None),
            prediction_rows(preset.hiermotif, HIERMOTIF_ROWS, dataset, "sgdet"),
        ),
    )
    return bool(np.less(list(errors.values()), TOLERANCES).all())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", type=int, default=2048)
    parser.add_argument("--steps", type=int, default=100, help="of training; at least 3")
    parser.add_argument("-p", dest="parameters", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    preset = load_preset("paper-vg150", parse_overrides(arguments.parameters))
    disable_progress_bar()
    with TemporaryDirectory() as folder:
        os.environ["LFSGG_CACHE"] = str(Path(folder, "cache"))
        if not report(preset, arguments.photos, arguments.steps, Path(folder)):
            sys.exit("the device does not agree with the CPU")


if __name__ == "__main__":
    main()
