"""4D-OR (Özsoy et al., 2022): operating-room scenes without boxes, seen by several cameras."""

import re
from functools import cache
from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import usual_folders
from lfsgg_core.datasets.records import Index, Name, decode_each, load_json, load_outline
from lfsgg_core.errors import InputError
from lfsgg_core.vocabulary import LabelIds

# Listed here, since the metric averages over all of them, whichever a split happens to use.
CLASSES = (
    *("Patient", "anesthesia_equipment", "human", "instrument", "instrument_table"),
    *("operating_table", "secondary_table"),
)
PREDICATES = (
    *("Assisting", "Cementing", "Cleaning", "CloseTo", "Cutting", "Drilling", "Hammering"),
    *("Holding", "LyingOn", "Operating", "Preparing", "Sawing", "Suturing", "Touching"),
)

_STAFF_SLOT = re.compile(r"(?<=^human)_\d+$")
_FRAME_LIST = "timestamp_to_pcd_and_frames_list.json"


class _File(msgspec.Struct):
    scans: list[msgspec.Raw]


class _Scan(msgspec.Struct):
    take_idx: Index
    scan: str | Index
    objects: dict[int, Name]
    relationships: list[tuple[int, int, int, Name]]


def read(files: list[Path], options: ReadOptions) -> Graphs:
    if not options.cameras or not set(options.cameras) <= set(range(1, 7)):
        raise InputError("--camera must be from 1 to 6")
    classes, predicates, collector = LabelIds(CLASSES), LabelIds(PREDICATES), SceneCollector()
    for file in files:
        split, raws = split_in_name(file), enumerate(load_outline(file, _File).scans, start=1)
        for number, scan in decode_each(file, raws, _Scan, options.on_problem):
            if not str(scan.scan).isdecimal():
                options.on_problem(InputError.at(file, f"entry {number}", "scan is not a number"))
                continue
            positions = {key: position for position, key in enumerate(scan.objects)}
            collector.add(
                Scene(f"{scan.take_idx}_{int(scan.scan):06}", file, split),
                [classes[_STAFF_SLOT.sub("", name)] for name in scan.objects.values()],
                [
                    (positions.get(subject, -1), predicates[name], positions.get(object_, -1))
                    for subject, object_, _, name in scan.relationships
                ],
            )
    roots = (
        [Path(options.images)] if options.images else usual_folders(files[0], ".", "datasets/4D-OR")
    )

    @cache
    def take_frames(take: str) -> tuple[Path, list[tuple[object, dict[str, object]]]]:
        folders = [root.absolute() / f"export_holistic_take{take}_processed" for root in roots]
        for folder in folders:
            if (folder / _FRAME_LIST).is_file():
                return folder, load_json(folder / _FRAME_LIST, list[tuple[object, dict]])
        return folders[0], []

    def views(scene: Scene) -> tuple[Path, ...]:
        take, scan = scene.id.split("_")
        folder, frames = take_frames(take)
        if not frames:  # the recordings are a separate download
            return ()
        try:
            numbers = [frames[int(scan)][1][f"color_{camera}"] for camera in options.cameras]
        except LookupError:
            cause = "no frame is listed for each of its cameras"
            raise InputError.at(folder / _FRAME_LIST, f"scene {scene.id!r}", cause) from None
        return tuple(
            folder / f"colorimage/camera0{camera}_colorimage-{number}.jpg"
            for camera, number in zip(options.cameras, numbers, strict=True)
        )

    return collector.flat().graphs(classes.names, predicates.names, views, options.on_problem)
