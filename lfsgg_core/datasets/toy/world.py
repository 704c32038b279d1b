"""Writing a toy world as an ordinary dataset: pictures, depth maps and a JSON Lines file."""

import re
from os import PathLike
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from lfsgg_core.datasets.jsonl import write_jsonl
from lfsgg_core.datasets.toy.camera import BACKDROPS, depth_map, photograph, pixel_box
from lfsgg_core.datasets.toy.groups import Group
from lfsgg_core.datasets.toy.layout import lay_out
from lfsgg_core.datasets.toy.rules import VOCABULARY
from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path
from lfsgg_core.graph import SceneGraph

REVISION = 1  # raise it when the same settings give other scenes, so that old folders are redrawn

_LIMITS = {
    **dict.fromkeys(("train", "val", "test"), (0, 1_000_000)),
    "views": (1, 2),
    "size": (48, 1024),
}
_OUR_PICTURE = re.compile(r"(train|val|test)-\d+(-view\d\.jpg|\.jpg|\.png)")


class ToyWorld(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How many scenes each split has, and how they are pictured."""

    train: int = 5000
    val: int = 500
    test: int = 500
    seed: int = 0
    views: int = 1  # with two, a screen hides a different group in each
    size: int = 192  # pixels a side; depth maps have half as many

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= most:
                raise InputError(
                    f"toy world: {name} must be a whole number from {least} to {most:,}, "
                    f"not {value!r}"
                )


def write_toy_world(folder: str | PathLike[str], world: ToyWorld) -> Path:
    """Draw `world` into `folder`, unless it is there already, and return its graph file."""
    folder = Path(folder).expanduser()
    graphs, marker = folder / "graphs.jsonl", folder / "toy-world.json"
    stamp = msgspec.json.encode({"revision": REVISION, **msgspec.structs.asdict(world)})
    if not marker.is_file() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder}: this folder holds other files; give the toy world its own")
    pictures = [path for path in folder.glob("*/*") if _is_ours(path)]
    counts = {"train": world.train, "val": world.val, "test": world.test}
    complete = graphs.is_file() and len(pictures) == sum(counts.values()) * (world.views + 1)
    if complete and marker.read_bytes() == stamp:
        return graphs

    # The graph file goes first and comes back last, so it stands only beside a whole world.
    for path in (graphs, *pictures):
        path.unlink(missing_ok=True)
    with atomic_path(marker) as scratch:
        scratch.write_bytes(stamp)
    for name in ("images", "depth"):
        (folder / name).mkdir(exist_ok=True)
    scenes = (
        _write_scene(folder, world, split, index)
        for split, count in counts.items()
        for index in range(count)
    )
    write_jsonl(scenes, graphs)
    return graphs


def _is_ours(path: Path) -> bool:
    return path.parent.name in ("images", "depth") and bool(_OUR_PICTURE.fullmatch(path.name))


def _write_scene(folder: Path, world: ToyWorld, split: str, index: int) -> SceneGraph:
    random = Random(f"{world.seed}/{split}/{index}")
    groups = lay_out(random, split)
    things = [thing for group in groups for thing in group.things]
    relations = [relation for group in groups for relation in group.relations]
    # Otherwise an object's position in the list would say what it is related to.
    random.shuffle(things)
    random.shuffle(relations)
    backdrop, first_hidden = random.randrange(BACKDROPS), random.randrange(2)

    name = f"{split}-{index:05d}"
    views: dict[Path, Group | None]  # each picture, and what its screen hides
    if world.views == 1:
        views = {folder / "images" / f"{name}.jpg": None}
    else:
        views = {
            folder / "images" / f"{name}-view{view + 1}.jpg": groups[(first_hidden + view) % 2]
            for view in range(world.views)
        }
    for path, hidden in views.items():
        photograph(things, backdrop, world.size, hidden).save(path, quality=92, subsampling=0)
    depth = folder / "depth" / f"{name}.png"
    depth_map(things, world.size // 2, next(iter(views.values()))).save(depth, compress_level=1)

    rows = [
        (things.index(subject), VOCABULARY.predicates.index(predicate), things.index(object_))
        for subject, predicate, object_ in relations
    ]
    return SceneGraph(
        VOCABULARY,
        labels=VOCABULARY.class_ids(thing.name for thing in things),
        relations=np.array(rows, dtype=np.int32),
        id=name,
        boxes=np.array([pixel_box(thing, world.size) for thing in things], dtype=np.float64),
        split=split,
        images=tuple(views),
        size=(world.size, world.size),
        depth=depth,
    )
