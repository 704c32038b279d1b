"""The rows of the ablations, as changes to the preset's settings, and the trainings they need."""

from collections.abc import Mapping
from typing import Any

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.splits import TRAIN
from lfsgg_core.suite.settings import Schedule
from lfsgg_core.suite.study import Study
from lfsgg_core.suite.trainings import MODEL_NAMES, Data, Model, Training

# Each row's changes. The first row is the one that the others are compared with. In place of its
# changes, a row that cannot be run has the reason.
Variants = Mapping[str, Mapping[str, Any] | str]
Trainings = dict[str, list[Training]]  # one for each seed

AS_SET = "As the preset"
FLAT = "No relationship hierarchy"

_FEW_SCENES = 16


def decoders() -> Variants:
    return {
        "Greedy (maximum likelihood)": {"decoding.method": "greedy"},
        "Nucleus": {"decoding.method": "nucleus"},
        "Ranked (this project's)": {"decoding.method": "ranked"},
    }


def ranked_decoding(study: Study) -> Variants:
    decoding = study.settings.pix2sg.model.decoding
    base = {"decoding.method": "ranked", "decoding.grammar": True}
    rows = {f"Ranked, {decoding.samples} samples": base}
    for samples in sorted({1, decoding.samples // 4} - {0, decoding.samples}, reverse=True):
        rows[f"{samples} sample{'s' * (samples > 1)}"] = base | {"decoding.samples": samples}
    if not decoding.min_score:  # a threshold would have to be chosen anew for these scores
        rows["First quintuples alone"] = base | {"decoding.samples": 0}
    return rows | {"No grammar": base | {"decoding.grammar": False}}


def pix2sg_training(study: Study) -> Variants:
    model = study.settings.pix2sg.model
    parts = {"filler": "the filler", "soft_targets": "soft targets", "steering": "steering"}
    rows: dict[str, Mapping[str, Any]] = {AS_SET: {}}
    for name, words in parts.items():
        used = getattr(model, name)
        rows[f"{'Without' if used else 'With'} {words}"] = {f"model.{name}": not used}
    return rows


def hiermotif_training(study: Study) -> Variants:
    model, hierarchy = study.settings.hiermotif.model, study.dataset.vocabulary.hierarchy
    rows: dict[str, Mapping[str, Any] | str] = {
        AS_SET: {"model.head": "bayes"},
        FLAT: {"model.head": "flat"},
        "No instance hierarchy": {"model.class_groups": False},
        "No depth map": {"model.depth": "off"},
        "Union box": {"model.masking": "union"},
        "Refiner, share 0.2": {"model.refiner.share": 0.2},
        "Refiner, share 0.5": {"model.refiner.share": 0.5},
    }
    if not (model.class_groups and hierarchy and hierarchy.classes):
        rows["No instance hierarchy"] = "this run has no object super-categories"
    if model.depth == "off":
        rows["No depth map"] = "depth is off in this run"
    return rows


def detection(study: Study) -> Variants:
    detector = study.settings.hiermotif.model.detector
    labels, nms = detector.labels_per_box, detector.nms
    rows: dict[str, Mapping[str, Any]] = {f"{AS_SET}: top {labels}, NMS {nms}": {}}
    for other in sorted({1, 2, 3} - {labels}):
        rows[f"Top {other} label{'s' * (other > 1)} a box"] = {"detector.labels_per_box": other}
    for overlap in sorted({0.3, 0.5, 0.7} - {nms}):
        rows[f"NMS {overlap}"] = {"detector.nms": overlap}
    return rows


def trainings(study: Study, model: Model, variants: Variants) -> Trainings:
    """Each variant on the ablations' schedule."""
    length = getattr(study.settings.suite.ablations, model)
    return _trainings(study, model, variants, study.dataset, length)


def view_trainings(study: Study) -> Trainings:
    """Pix2SG on the first view and on all. The toy world is drawn again, with two, for this."""
    dataset, ablations, toy = study.dataset, study.settings.suite.ablations, study.settings.toy
    views = study.views
    if views < 2 and toy is not None and not study.data:
        train, test = ablations.views.scenes or toy.train, ablations.test_scenes or toy.test
        sizes = {"train": min(train, toy.train), "test": min(test, toy.test), "val": _FEW_SCENES}
        world = msgspec.structs.replace(toy, views=(views := 2), **sizes)
        dataset = msgspec.structs.replace(study.settings, toy=world).dataset(None)
    variants = {"One view": {"model.views": 1}, f"{views} views": {"model.views": views}}
    return _trainings(study, "pix2sg", variants, dataset, ablations.views)


def scored_scenes(study: Study, dataset: Graphs | None = None) -> Graphs:
    """The scenes that ablations are scored on."""
    scenes = study.test if dataset is None else dataset.split(study.test.splits[0] or "")
    return scenes[: study.settings.suite.ablations.test_scenes or None]


def schedule(planned: Trainings) -> str:
    """A sentence that says how these were trained."""
    seeds = next(iter(planned.values()))
    backbone = ", on the main run's frozen backbone" * (seeds[0].backbone is not None)
    return (
        f"Each row is trained anew for {seeds[0].length}{backbone}, "
        f"with {len(seeds)} seed{'s' * (len(seeds) > 1)}."
    )


def _fewer(data: Data, count: int) -> Data:
    """With only the first `count` training scenes; 0 keeps them all, and their digest."""
    learning = [position for position, split in enumerate(data.scenes.splits) if split == TRAIN]
    if not (unused := set(learning[count or len(learning) :])):
        return data
    return Data(data.scenes.without(unused))


def _trainings(
    study: Study, model: Model, variants: Variants, dataset: Graphs, length: Schedule
) -> Trainings:
    suite, main = study.settings.suite, study.training(model)
    shorter: dict[str, Any] = {"batch_size": length.batch_size or main.recipe.training.batch_size}
    if length.steps:
        shorter |= {
            "max_steps": length.steps,
            "min_steps": length.steps,
            "keep_best": "",
            "patience": 0,
            "validations": 1,
            "validation_scenes": _FEW_SCENES,
        }
    recipe = main.recipe.changed({f"training.{name}": value for name, value in shorter.items()})
    if model == "hiermotif":  # its retrained rows are PredCls, and ranked by the network alone
        plain = {"detector.enabled": False, "ranking.balance": 0, "ranking.prior_weight": 0}
        recipe = recipe.changed({f"model.{name}": value for name, value in plain.items()})
    start = main if suite.ablations.reuse_backbone else None
    if start:
        recipe = recipe.changed({"model.backbone.frozen": 1.0})

    data = _fewer(study.learned if dataset is study.dataset else Data(dataset), length.scenes)
    return {
        name: [
            Training(
                f"{MODEL_NAMES[model]}, {name[0].lower()}{name[1:]}, seed {seed}",
                recipe.changed(changes),
                data,
                seed,
                study.out / "runs" / "ablations",
                start,
            )
            for seed in range(main.seed, main.seed + suite.seeds)
        ]
        for name, changes in variants.items()
        if not isinstance(changes, str)
    }
