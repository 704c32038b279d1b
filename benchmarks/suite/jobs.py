"""What the function cases time. Each sets up, does its work under `watch`, and checks the result.

A job imports what only it needs, so that no other job's peak memory holds torch or matplotlib.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import scenes
from benchmarks.measuring import Cost, Stopwatch
from lfsgg_core import (
    Graphs,
    Hierarchy,
    InputError,
    SceneGraph,
    Vocabulary,
    evaluate,
    match,
    read_graphs,
    write_graphs,
)

CALLS = 20  # of a function that is too quick to time once


def warmed_up(job: Callable[..., None], small: Sequence[object], timed: Sequence[object]) -> Cost:
    job(Stopwatch(), *small)
    job(watch := Stopwatch(), *timed)
    return watch.cost


def read(watch: Stopwatch, path: Path, count: int) -> None:
    """Opens the dataset and visits every scene, since some readers put off the work until then."""
    with watch:
        graphs = read_graphs(path, unconstrained=True)
        visited = sum(1 for _ in graphs)
    assert visited == count


def refuse(watch: Stopwatch, path: Path) -> None:
    with watch, suppress(InputError):
        list(read_graphs(path))
        raise AssertionError(f"{path} was accepted")


def write(watch: Stopwatch, path: Path, count: int) -> None:
    graphs = scenes.dataset(count)
    with watch:
        write_graphs(graphs, path)
    assert path.stat().st_size > count


def from_triplets(watch: Stopwatch, relations: int) -> None:
    triplets = scenes.one_graph(relations).triplets()
    with watch:
        graphs = [SceneGraph.from_triplets(triplets) for _ in range(CALLS)]
    assert len(graphs[-1].relations) == relations


def collect(watch: Stopwatch, count: int) -> None:
    """Graphs that each have their own vocabulary, as a language model's do."""
    loose = [SceneGraph.from_triplets(graph.triplets()) for graph in scenes.dataset(count)]
    with watch:
        graphs = Graphs.of(loose)
        found = [graphs[scene_id].id for scene_id in graphs.ids]
    assert len(found) == count


def look_up(watch: Stopwatch, labels: int) -> None:
    names = tuple(f"Label {number}" for number in range(labels))
    spellings = [name.lower() for name in names]
    with watch:
        vocabulary = Vocabulary(names, names, Hierarchy(dict.fromkeys(names, "semantic")))
        ids = vocabulary.class_ids(spellings), vocabulary.predicate_ids(spellings)
    assert np.array_equal(ids, [range(labels)] * 2)


def match_pairs(watch: Stopwatch, relations: int, branching: int | None) -> None:
    random, objects = np.random.default_rng(0), max(4, relations // 5)
    truths = [scenes.random_graph(random, objects, objects) for _ in range(CALLS)]
    pairs = [(truth, scenes.guess(random, truth, objects, relations)) for truth in truths]
    with watch:
        matches = [match(*pair, branching=branching) for pair in pairs]
    assert all(found.hits for found in matches)


def score(watch: Stopwatch, count: int, protocol: str, dense: bool = False) -> None:
    if dense:  # three predicates for every pair of 80 boxes, so only a few are kept in memory
        sides = scenes.truths(count, 10), scenes.predictions(count, 10, 80, 3 * 80 * 79)
    else:
        sides = scenes.truths(count), scenes.predictions(count)
    with watch:
        result = evaluate(*sides, protocol)
        table = result._repr_html_()
    assert table
    assert any(result.metrics.values())


def draw(watch: Stopwatch, relations: int, format: str) -> None:
    from lfsgg_core.drawing import draw_graph

    graph = scenes.one_graph(relations)
    with watch:
        picture = draw_graph(graph).render(format)
    assert picture


def draw_scene(watch: Stopwatch, file: Path, photo: bool, truth: Path | None = None) -> None:
    from lfsgg_core.drawing import draw_graph

    graph, against = read_graphs(file)[0], read_graphs(truth)[0] if truth else None
    with watch:
        picture = draw_graph(graph, against=against, photo=photo).render("png" if photo else "svg")
    assert picture


def display(watch: Stopwatch, relations: int) -> None:
    from IPython.core.formatters import DisplayFormatter

    graph, formatter = scenes.one_graph(relations), DisplayFormatter()
    with watch:
        shown, _ = formatter.format(graph)
    assert "image/svg+xml" in shown


def toy_world(watch: Stopwatch, folder: Path, count: int) -> None:
    from lfsgg_core.datasets.toy import ToyWorld, write_toy_world

    with watch:
        file = write_toy_world(folder, ToyWorld(train=count, val=0, test=0, size=384))
    assert len(read_graphs(file)) == count


def training_step(watch: Stopwatch, model: str, data: Path, out: Path, batch: int) -> None:
    """The third step of the real loop, by when its photos are decoded and its optimiser is made."""
    from lfsgg_core.suite.presets import load_preset
    from lfsgg_core.training.train import train

    schedule = {"batch_size": batch, "min_steps": 4, "max_steps": 4, "validations": 1}
    preset = load_preset("demo", {f"{model}.training.{k}": v for k, v in schedule.items()})
    with ExitStack() as third_step:

        def on_point(points: Any) -> None:
            if points[-1].step == 2:
                third_step.enter_context(watch)
            else:
                third_step.close()

        run = train(getattr(preset, model), read_graphs(data), out, on_point=on_point)
    assert [point.step for point in run.record.history] == [1, 2, 3, 4]


def predict_photos(watch: Stopwatch, run: Path, data: Path, mode: Any) -> None:
    from lfsgg_core.training.prediction import predict
    from lfsgg_core.training.runs import load_run

    model, photos = load_run(run).model, read_graphs(data).split("train")
    with watch:
        graphs = predict(model, photos, mode)
    assert sum(len(graph.relations) for graph in graphs) >= len(photos)


def report(watch: Stopwatch, out: Path, studies: int) -> None:
    from lfsgg_core.suite.report import write_report

    with watch:
        write_report(out)
    assert len(list(out.glob("notebooks/*-01-data.html"))) == studies
