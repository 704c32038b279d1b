"""The files that the cases work on, made from a seed when first asked for."""

import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, cycle
from pathlib import Path
from threading import Thread

import msgspec
import numpy as np

from benchmarks import scenes
from benchmarks.measuring import measure_program
from lfsgg_core import Graphs, SceneGraph, read_graphs, write_graphs
from lfsgg_core.datasets.download.sources import SOURCES
from lfsgg_core.datasets.readers import or_4d
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world
from lfsgg_core.suite.folder import claim
from lfsgg_core.suite.ledger import read_ledgers
from tests.support import layouts

LOOPBACK = "127.0.0.1"
VALIDATION_PHOTOS = 4

# A barely trained model is sure of nothing. Without thresholds it works as hard as a good one.
_NO_THRESHOLDS = {
    "pix2sg": {"pix2sg.model.decoding.min_score": 0.0},
    "hiermotif": {
        "hiermotif.model.detector.min_score": 0.0,
        "hiermotif.model.detector.max_objects": 8,
    },
}


def _write_4d_or(graphs: Graphs, folder: Path) -> Path:
    def with_its_predicates(graph: SceneGraph) -> SceneGraph:
        limits = len(graph.labels), len(or_4d.PREDICATES), len(graph.labels)
        return replace(graph, relations=graph.relations % np.array(limits, np.int32))

    return layouts.write_4d_or(graphs.map(with_its_predicates), folder)


def _write_own(suffix: str, graphs: Graphs, folder: Path) -> Path:
    write_graphs(graphs, file := folder / f"graphs.{suffix}")
    return file


WRITERS: dict[str, Callable[[Graphs, Path], Path]] = {
    **{suffix: partial(_write_own, suffix) for suffix in ("jsonl", "csv", "tsv", "xlsx")},
    "vg150": layouts.write_vg150,
    "4d-or": _write_4d_or,
    "pysgg": layouts.write_pysgg,
    "open-images": layouts.write_open_images,
    "gqa": layouts.write_gqa,
    "visual-genome": layouts.write_visual_genome,
    "vrd": layouts.write_vrd,
    "psg": layouts.write_psg,
    "coco": layouts.write_coco,
    "parquet": partial(layouts.write_parquet, row_group_size=100),
    "sgbench": layouts.write_sgbench,
    "sg-benchmark": layouts.write_sg_benchmark,
}


class Inputs(ExitStack):
    """Keeps them in `root`. Leaving it stops the server that `mirror` starts."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root, self._numbers = root, count()
        self._made: dict[str, Path] = {}

    def fresh(self, name: str = "out") -> Path:
        """A path at which nothing is yet."""
        return self.root / f"{next(self._numbers)}-{name}"

    def annotations(self, format: str, items: int) -> Path:
        """A dataset without photos."""
        return self._once(
            f"{format}-{items}", lambda to: WRITERS[format](scenes.dataset(items), to)
        )

    def dump(self, format: str, items: int, relations: int = 100) -> Path:
        """A model's predictions for `truths`."""
        return self._once(
            f"dump-{format}-{items}-{relations}",
            lambda to: WRITERS[format](scenes.predictions(items, relations=relations), to),
        )

    def truths(self, items: int) -> Path:
        return self._once(f"truths-{items}", lambda to: WRITERS["jsonl"](scenes.truths(items), to))

    def damaged(self, items: int) -> Path:
        """JSON Lines whose last line is cut short."""
        file = self.fresh("damaged.jsonl")
        file.write_bytes(self.annotations("jsonl", items).read_bytes()[:-10])
        return file

    def scene(self, relations: int, predicted: bool = False) -> Path:
        """One graph with a photo, or a prediction for it of the same size."""
        graph = scenes.one_graph(relations)
        if predicted:
            graph = scenes.guess(np.random.default_rng(1), graph, 0, relations)
        graph = replace(graph, id="1", images=self._toy_world()[0].images)
        write_graphs([graph], file := self.fresh("scene.jsonl"))
        return file

    def photos(self, items: int) -> Path:
        """Toy scenes for training and a few for validation, each with files of its own."""

        def write(folder: Path) -> Path:
            (folder / "images").mkdir(parents=True)
            graphs, splits = [], ["train"] * items + ["val"] * VALIDATION_PHOTOS
            for number, (split, graph) in enumerate(zip(splits, cycle(self._toy_world()))):
                photo = folder / "images" / f"{number}.jpg"
                photo.hardlink_to(graph.images[0])
                graphs.append(replace(graph, id=str(number), split=split, images=(photo,)))
            return WRITERS["jsonl"](Graphs.of(graphs), folder)

        return self._once(f"photos-{items}", write)

    def run(self, model: str) -> Path:
        """The demo's model after two steps."""

        def write(folder: Path) -> Path:
            from lfsgg_core.suite.presets import load_preset
            from lfsgg_core.training.train import train

            preset = load_preset("demo", {f"{model}.training.max_steps": 2} | _NO_THRESHOLDS[model])
            train(getattr(preset, model), read_graphs(self.photos(32)), folder, progress=False)
            return folder

        return self._once(f"run-{model}", write)

    def mirror(self, items: int) -> str:
        """The address of a server on this machine that has VRD's archives, with toy photos."""
        graphs = read_graphs(self.photos(items)).split("train")
        original, served, source = self.fresh("vrd"), self.fresh("served"), SOURCES["vrd"]
        layouts.write_vrd(graphs, original)
        for url in (*source.annotations, *source.photo_archives):
            archive = (served / url.partition("://")[2]).with_suffix("")
            shutil.make_archive(str(archive), "zip", original / archive.name)
        handler = partial(_QuietHandler, directory=str(served))
        server = self.enter_context(ThreadingHTTPServer((LOOPBACK, 0), handler))
        Thread(target=server.serve_forever).start()
        self.callback(server.shutdown)
        return f"http://{LOOPBACK}:{server.server_port}"

    def study(self, items: int) -> list[str]:
        """The options of `lfsgg reproduce` for the smoke preset on that many toy scenes."""
        counts = {"train": items - 2 * (items // 5), "val": items // 5, "test": items // 5}
        options = [f"--parameter=toy.{split}={count}" for split, count in counts.items()]
        return ["--preset=smoke", *options, f"--out={self.root / f'study-{items}'}"]

    def finished_study(self, items: int) -> list[str]:
        if not (self.root / f"study-{items}" / "index.html").exists():
            measure_program([sys.executable, "-m", "lfsgg_core", "reproduce", *self.study(items)])
        return self.study(items)

    def executed_studies(self, studies: int, items: int) -> Path:
        """An `--out` folder with copies of one study's executed notebooks, and no report yet."""
        self.finished_study(items)
        finished, out = self.root / f"study-{items}", self.fresh()
        claim(out)
        (out / "notebooks").mkdir(exist_ok=True)
        (ledger,) = read_ledgers(finished).values()
        for number in range(studies):
            copy = msgspec.structs.replace(ledger, name=f"copy{number}")
            copy.save(out)
            for name in ledger.notebooks:
                if (executed := ledger.executed(finished, name)).exists():
                    shutil.copy(executed, copy.executed(out, name))
        return out

    def _toy_world(self) -> Graphs:
        world = ToyWorld(train=100, val=0, test=0, size=384)
        return read_graphs(write_toy_world(self.root / "toy", world))

    def _once(self, name: str, write: Callable[[Path], Path]) -> Path:
        if name not in self._made:
            self._made[name] = write(self.root / name)
        return self._made[name]


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass
