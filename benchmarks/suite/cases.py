"""The list of cases, and what a usual input is for each."""

from collections.abc import Iterator

from benchmarks.suite import jobs
from benchmarks.suite.case import Arguments, Case, Function, JupyterServer, Program, Size
from benchmarks.suite.inputs import VALIDATION_PHOTOS, WRITERS
from lfsgg_core.metrics import PROTOCOLS

DATASET = Size("scenes", 500, 5_000, "VRD; VG150 has 108,073")
TYPED = Size("scenes", 50, 500, "a spreadsheet that someone typed")
TEST_SET = Size("test scenes", 100, 1_000, "VRD's, with 100 predictions each; VG150 has 26,446")
DENSE = Size("dense scenes", 10, 1_000, "VRD's test set, with every pair scored", cap=200)
LABELS = Size("labels", 150, 1_700, "about GQA's classes")
RANKING = Size("predictions", 10, 100, f"K = 100, against a fifth as many true; {jobs.CALLS} calls")
PICTURE = Size("relations", 3, 20, "about the most that a reader takes in")
PHOTOS = Size("photos", 32, 1_000, "a dataset of one's own, at 384 px")
DOWNLOAD = Size("photos", 50, 5_000, "VRD, but at 384 px", cap=2_000)
WORLD = Size("toy scenes", 20, 5_700, "the demo", cap=1_000)
BATCH = Size("photos a batch", 4, 32, "the demo")
FOLDER = Size("photos", 4, 50, "a folder of one's own")
PICTURES = Size("photos", 1, 5, "a few to look at")
STUDY = Size("toy scenes", 40, 40, "the smoke preset; the demo has 5,700")
STUDIES = Size("study", 1, 1, "one preset in a report")

MODES = {"pix2sg": None, "hiermotif": "sgdet"}
TYPED_FORMATS = ("tsv", "xlsx")  # CSV, which shares its code with TSV, gets the whole dataset
PICTURE_FORMATS = ("svg", "png", "pdf", "dot")
LFSGG = "-m lfsgg_core"


def all_cases() -> list[Case]:
    groups = _start_up, _graphs, _data, _scoring, _drawing, _models, _notebooks
    return [case for group in groups for case in group()]


def _start_up() -> Iterator[Case]:
    yield Program("start/python", None, "-c pass", repeats=5)
    yield Program("start/import", None, "-c 'import lfsgg_core'", repeats=5)
    yield Program("start/import-all", None, "-c 'from lfsgg_core import *'", repeats=3)
    # `python -m lfsgg_core` is what the `lfsgg` script runs. Its target is 0.3 s.
    yield Program("start/help", None, f"{LFSGG} --help", expected="Usage", repeats=5)


def _graphs() -> Iterator[Case]:
    yield Function("graphs/from-triplets", RANKING, jobs.from_triplets)
    yield Function("graphs/collect", TEST_SET, jobs.collect)
    yield Function("graphs/vocabulary", LABELS, jobs.look_up)
    yield Function("graphs/toy-world", WORLD, jobs.toy_world, lambda i, n: [i.fresh(), n])


def _data() -> Iterator[Case]:
    yield from map(_reading, WRITERS)
    yield Function(
        "read/photos",
        PHOTOS,
        jobs.read,
        lambda i, n: [i.photos(n).with_name("images"), n + VALIDATION_PHOTOS],
    )
    yield Function("read/refusal", DATASET, jobs.refuse, lambda i, n: [i.damaged(n)])
    yield from map(_writing, ("jsonl", "csv", "tsv", "xlsx"))
    yield Program(
        "data/check", PHOTOS, f"{LFSGG} data check", lambda i, n: [i.photos(n)], "all decoded"
    )
    yield Program(
        "data/convert",
        DATASET,
        f"{LFSGG} data convert",
        lambda i, n: [i.annotations("vg150", n), i.fresh("graphs.jsonl")],
        "Wrote {items:,} scenes",
    )
    yield Program(
        "data/download",
        DOWNLOAD,
        f"{LFSGG} data download vrd",
        lambda i, n: ["--mirror", i.mirror(n), "--out", i.fresh()],
        "The dataset is in",
    )


def _reading(format: str) -> Case:
    name = f"read/{format}"
    if format == "sg-benchmark":  # 20 objects make 380 pairs, with a score for every predicate
        return Function(name, DENSE, jobs.read, lambda i, n: [i.dump(format, n, 380), n])
    if format == "sgbench":
        return Function(name, TEST_SET, jobs.read, lambda i, n: [i.dump(format, n), n])
    size = TYPED if format in TYPED_FORMATS else DATASET
    return Function(name, size, jobs.read, lambda i, n: [i.annotations(format, n), n])


def _writing(suffix: str) -> Case:
    size = TYPED if suffix in TYPED_FORMATS else DATASET
    return Function(f"write/{suffix}", size, jobs.write, lambda i, n: [i.fresh(f"a.{suffix}"), n])


def _scoring() -> Iterator[Case]:
    yield Function("match/exact", RANKING, jobs.match_pairs, _items_and(None))
    yield Function("match/algorithm-1", RANKING, jobs.match_pairs, _items_and(3))
    for protocol in PROTOCOLS:
        yield Function(f"evaluate/{protocol}", TEST_SET, jobs.score, _items_and(protocol))
        yield Program(
            f"evaluate/{protocol}/command",
            TEST_SET,
            f"{LFSGG} evaluate --protocol {protocol} --json",
            lambda i, n: [i.truths(n), i.dump("jsonl", n)],
            '"metrics"',
        )
    yield Function("evaluate/boxes/dense", DENSE, jobs.score, _items_and("boxes", True))


def _drawing() -> Iterator[Case]:
    for format in PICTURE_FORMATS:
        yield Function(f"draw/{format}", PICTURE, jobs.draw, _items_and(format))
        yield _drawing_command(format)
    yield Function("draw/photo", PICTURE, jobs.draw_scene, lambda i, n: [i.scene(n), True])
    yield Function(
        "draw/against",
        PICTURE,
        jobs.draw_scene,
        lambda i, n: [i.scene(n, predicted=True), False, i.scene(n)],
    )
    yield Function("draw/notebook", PICTURE, jobs.display)


def _drawing_command(format: str) -> Case:
    return Program(
        f"draw/{format}/command",
        PICTURE,
        f"{LFSGG} draw",
        lambda i, n: [i.scene(n), "--out", i.fresh(f"graph.{format}")],
        "scene '1'",
    )


def _models() -> Iterator[Case]:
    for model, mode in MODES.items():
        yield from _model(model, mode)


def _model(model: str, mode: str | None) -> Iterator[Case]:
    yield Function(
        f"train/{model}/step",
        BATCH,
        jobs.training_step,
        lambda i, n: [model, i.photos(n), i.fresh(), n],
    )
    # Few steps, so that what grows is the work on the whole dataset before the first.
    yield Program(
        f"train/{model}/command",
        PHOTOS,
        f"{LFSGG} train {model} --preset demo -p training.max_steps=4",
        lambda i, n: ["--data", i.photos(n), "--out", i.fresh()],
        cold=True,
    )
    yield Function(
        f"predict/{model}",
        FOLDER,
        jobs.predict_photos,
        lambda i, n: [i.run(model), i.photos(n), mode],
    )
    words = f"{LFSGG} predict --split train" + (f" --mode {mode}" if mode else "")
    yield Program(
        f"predict/{model}/command",
        FOLDER,
        words,
        lambda i, n: [i.run(model), i.photos(n), "--out", i.fresh("graphs.jsonl")],
        "{items:,} graph",
    )
    yield Program(
        f"predict/{model}/draw",
        PICTURES,
        words,
        lambda i, n: [i.run(model), i.photos(n), "--draw", i.fresh()],
        "{items:,} graph",
    )


def _notebooks() -> Iterator[Case]:
    words = f"{LFSGG} reproduce"
    yield Program(
        "reproduce/dry-run",
        STUDY,
        f"{words} --dry-run",
        lambda i, n: i.study(n),
        "would start",
        cold=True,
    )
    yield Program("reproduce/fresh", STUDY, words, lambda i, n: i.study(n), "01-data: done")
    yield Program(
        "reproduce/unchanged", STUDY, words, lambda i, n: i.finished_study(n), "01-data: up to date"
    )
    yield Function(
        "reproduce/report",
        STUDIES,
        jobs.report,
        lambda i, n: [i.executed_studies(n, STUDY.small), n],
    )
    yield JupyterServer("lab", None, f"{LFSGG} lab", lambda i, n: [i.fresh(), "--out", i.fresh()])


def _items_and(*others: object) -> Arguments:
    return lambda inputs, items: [items, *others]
