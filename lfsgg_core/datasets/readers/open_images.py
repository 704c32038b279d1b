"""Open Images' own CSV files of visual relationships (Kuznetsova et al., 2020)."""

from pathlib import Path

import numpy as np
import pandas as pd

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.joins import ObjectRows, RelationRows, join
from lfsgg_core.datasets.limits import check_csv_lines
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.errors import InputError, OnProblem

_ATTRIBUTE = "is"  # such a row says that its subject is wooden, say, and relates no two objects
_TEXT = ["ImageID", "LabelName1", "LabelName2", "RelationshipLabel"]
_CORNERS = [f"{corner}{end}" for end in "12" for corner in ("XMin", "YMin", "XMax", "YMax")]
_PHOTO_FOLDERS = ("train", "validation", "test")


def read(files: list[Path], options: ReadOptions) -> Graphs:
    names = _class_names(files[0].parent)
    tables = [_read_rows(file, names, options.on_problem) for file in files]
    rows = pd.concat([table.assign(file=n) for n, table in enumerate(tables)], ignore_index=True)
    scene_of = rows.groupby(["file", "ImageID"], sort=False).ngroup().to_numpy()
    firsts = rows.iloc[np.unique(scene_of, return_index=True)[1]]
    splits = [split_in_name(file) for file in files]
    scenes = [
        Scene(image_id, files[n], splits[n])
        for image_id, n in zip(firsts["ImageID"].tolist(), firsts["file"].tolist(), strict=True)
    ]
    related = (rows["RelationshipLabel"] != _ATTRIBUTE).to_numpy()
    verbs, predicates = pd.factorize(rows["RelationshipLabel"][related], sort=True)

    # Every row's subject, then every relation's object. Equal class and box make one object.
    class_ids = pd.concat([rows["LabelName1"], rows["LabelName2"][related]])
    labels, classes = pd.factorize(class_ids, sort=True)
    boxes = np.vstack(
        [rows[_CORNERS[:4]].to_numpy(float), rows[_CORNERS[4:]].to_numpy(float)[related]]
    )
    end_scenes = np.concatenate([scene_of, scene_of[related]])
    ends = pd.DataFrame(boxes).assign(scene=end_scenes, label=labels)
    ids = ends.groupby(list(ends.columns), sort=False).ngroup().to_numpy()
    first = np.unique(ids, return_index=True)[1]
    triplets = np.column_stack([ids[: len(rows)][related], verbs, ids[len(rows) :]])
    flat = join(
        scenes,
        ObjectRows(end_scenes[first], ids[first], labels[first], boxes[first]),
        RelationRows(scene_of[related], triplets),
    )
    folders = ("images", *_PHOTO_FOLDERS, *(f"images/{split}" for split in _PHOTO_FOLDERS))
    find = PhotoFinder(usual_folders(files[0], *folders), options)
    return flat.graphs(
        [names[class_id] for class_id in classes],
        list(predicates),
        lambda scene: (find(f"{scene.id}.jpg"),),
        options.on_problem,
        fractional_boxes=True,
        boxes_ignore_exif=True,
    )


def _class_names(folder: Path) -> dict[str, str]:
    files = sorted([*folder.glob("*class-descriptions*.csv"), *folder.glob("*classes-vrd.csv")])
    if not files:
        raise InputError(f"{folder}: class-descriptions-boxable.csv is needed, and is missing")
    names: dict[str, str] = {}
    for file in files:
        table = _read_csv(file, header=None, usecols=[0, 1], dtype=str).dropna()
        names = dict(zip(table[0], table[1], strict=True)) | names
    return names


def _read_rows(file: Path, names: dict[str, str], on_problem: OnProblem) -> pd.DataFrame:
    """The sound rows."""
    text = dict.fromkeys(_TEXT, str)
    rows = _read_csv(file, usecols=_TEXT + _CORNERS, dtype=text, skip_blank_lines=False)
    rows = rows.dropna(how="all")
    rows[_CORNERS] = rows[_CORNERS].apply(pd.to_numeric, errors="coerce")
    attribute = rows["RelationshipLabel"] == _ATTRIBUTE
    faults = pd.DataFrame(
        {f"{column} is empty": rows[column].isna() for column in _TEXT}
        | {f"{column} is not a number": rows[column].isna() for column in _CORNERS}
        | {
            "LabelName1 is in no list of class names": ~rows["LabelName1"].isin(names),
            "LabelName2 is in no list of class names": ~rows["LabelName2"].isin(names) & ~attribute,
        }
    )
    faulty = faults.any(axis=1)
    for index, cause in faults[faulty].idxmax(axis=1).items():
        on_problem(InputError.at(file, f"row {index + 2}", cause))
    return rows[~faulty]


def _read_csv(file: Path, **settings: object) -> pd.DataFrame:
    check_csv_lines(file)
    try:
        return pd.read_csv(
            file,
            keep_default_na=False,
            na_values=[""],
            index_col=False,
            skipinitialspace=True,
            **settings,
        )
    except ValueError as error:
        raise InputError(f"{file}: not as Open Images publishes it ({error})") from None
