"""Scores and counts as tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import median

from lfsgg_core.collection import Graphs
from lfsgg_core.drawing.table import Cell, Table
from lfsgg_core.graph import PREDICATE, SceneGraph
from lfsgg_core.metrics import Evaluation
from lfsgg_core.suite.study import Study
from lfsgg_core.vocabulary import PREDICATE_GROUPS

SECONDS_A_BOX, HOURS_A_DAY = 42, 8  # the location-free paper's assumptions
TASKS = {"predcls": "PredCls", "sgcls": "SGCls", "sgdet": "SGDet"}

_EXAMPLES = 4
_CAVEATS = {
    "missing_predictions": "{:,} of the {:,} scenes had no prediction, and scored 0",
    "unproved_images": "the matching of {:,} of the {:,} scenes is not proved best",
}


def score_table(
    study: Study,
    scores: Mapping[str, Evaluation | Mapping[str, Evaluation]],
    *metrics: str,
    note: str = "",
) -> Table:
    """A row for each entry. Evaluations by name, such as one a task, give groups of columns."""
    rows: dict[str, dict[str, Cell]] = {}
    notes = [note]
    for name, entry in scores.items():
        groups = {"": entry} if isinstance(entry, Evaluation) else entry
        rows[name] = {}
        for group, evaluation in groups.items():
            for key in metric_names(evaluation, metrics):
                rows[name][f"{TASKS.get(group, group)}/{key}".lstrip("/")] = evaluation.metrics[key]
            notes += [
                f"{name}: {caveat.format(count, evaluation.images)}."
                for key, caveat in _CAVEATS.items()
                if (count := evaluation.counts.get(key))
            ]
    return Table(about(study, evaluation), rows, " ".join(dict.fromkeys(notes)).strip())


def starred_table(study: Study, name: str, tasks: Mapping[str, Evaluation], metric: str) -> Table:
    """As the hierarchy paper prints them: the starred figures are a row of their own."""
    plain, starred = (score_table(study, {name: tasks}, key) for key in (metric, f"{metric}*"))
    cells = {column.removesuffix("*"): cell for column, cell in starred.rows[name].items()}
    return Table(plain.about, {f"{name}*": cells, **plain.rows})


def stacked(parts: Mapping[str, Table], note: str) -> Table:
    """Tables of the same scenes as one, with each part's name after its rows' names."""
    rows = {
        f"{row}, {name}": cells for name, one in parts.items() for row, cells in one.rows.items()
    }
    return Table(next(iter(parts.values())).about, rows, note)


def about(study: Study, evaluation: Evaluation, scenes: Graphs | None = None) -> str:
    return f"{study.describe(scenes or study.test, evaluation)}, protocol {evaluation.protocol}"


def recalls(evaluation: Evaluation) -> str:
    """Such as `R@20 25.9%, R@50 37.1%`."""
    names = metric_names(evaluation, ["R@K"])
    return ", ".join(f"{name} {evaluation.metrics[name]:.1%}" for name in names)


def metric_names(evaluation: Evaluation, metrics: Iterable[str]) -> list[str]:
    """`R@K` stands for each K. A figure that the evaluation lacks is left out."""
    cut_offs = evaluation.settings.get("k", [""])
    names = (metric.replace("@K", f"@{k}") for metric in metrics for k in cut_offs)
    return [name for name in dict.fromkeys(names) if name in evaluation.metrics]


def split_table(study: Study) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for split in study.dataset.split_names:
        counts = [(len(scene.labels), len(scene.relations)) for scene in study.dataset.split(split)]
        objects, relations = map(sum, zip(*counts, strict=True))
        rows[split] = {"scenes": len(counts), "objects": objects, "relations": relations}
    return Table(study.dataset_name, rows)


def effort_table(study: Study) -> Table:
    """What a box for every object costs, whether or not the dataset has them."""
    boxes = sum(len(scene.labels) for scene in study.dataset)
    hours = boxes * SECONDS_A_BOX / 3600
    row: dict[str, Cell] = {"boxes": boxes, "hours": f"{hours:,.1f}"}
    row["person-days"] = f"{hours / HOURS_A_DAY:,.1f}"
    assumed = f"all of {study.dataset_name}, at {SECONDS_A_BOX} seconds a box"
    return Table(assumed, {study.dataset_name: row}, f"A day has {HOURS_A_DAY} working hours.")


def predicate_counts(scenes: Graphs) -> dict[str, dict[str, int]]:
    """The count of each predicate that occurs, by super-category, commonest first."""
    vocabulary = scenes.vocabulary
    assert vocabulary.hierarchy is not None
    counts = Counter(label for scene in scenes for label in scene.relations[:, PREDICATE].tolist())
    groups: dict[str, dict[str, int]] = {group: {} for group in PREDICATE_GROUPS}
    for label, count in counts.most_common():
        name = vocabulary.predicates[label]
        group = vocabulary.hierarchy.predicates.get(name, PREDICATE_GROUPS[-1])
        groups.setdefault(group, {})[name] = count
    return {group: members for group, members in groups.items() if members}


def class_groups(scene: SceneGraph) -> str:
    """A sentence that gives the super-categories of the scene's classes."""
    vocabulary = scene.vocabulary
    known = vocabulary.hierarchy.classes if vocabulary.hierarchy else {}
    names = dict.fromkeys(vocabulary.classes[label] for label in scene.labels)
    listed = [f"{name} ({', '.join(known[name])})" for name in names if known.get(name)]
    if not listed:
        return "This dataset's classes have no super-categories."
    return f"The classes and their super-categories: {', '.join(listed)}."


def hierarchy_table(study: Study, counts: Mapping[str, Mapping[str, int]]) -> Table:
    rows: dict[str, dict[str, Cell]] = {
        group.capitalize(): {
            "examples": ", ".join([*list(own)[:_EXAMPLES], *["..."] * (len(own) > _EXAMPLES)]),
            "predicates": len(own),
            "median share of its group": f"{median(own.values()) / sum(own.values()):.2%}",
        }
        for group, own in counts.items()
    }
    every = [count for own in counts.values() for count in own.values()]
    overall = f"Among all relations the median share is {median(every) / sum(every):.2%}."
    return Table(study.describe(study.train), rows, overall)
