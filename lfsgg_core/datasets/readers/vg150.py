"""VG150 (Xu et al., 2017), and other datasets saved in its HDF5 layout."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import h5py
import msgspec
import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import FlatScenes, Scene, starts_of
from lfsgg_core.datasets.images import image_size
from lfsgg_core.datasets.joins import look_up
from lfsgg_core.datasets.limits import check_numbers
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import Index, Name, Side, load_json
from lfsgg_core.datasets.splits import SPLITS
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

VG150_IMAGES = 108_073
VALIDATION_IMAGES = 5_000
CORRUPT_IMAGES = ("1592", "1722", "4616", "4617")  # in image_data.json, but not in the HDF5 file

_PER_IMAGE = ("split", "img_to_first_box", "img_to_last_box", "img_to_first_rel", "img_to_last_rel")


class _Dictionaries(msgspec.Struct):
    label_to_idx: dict[Name, Index]
    predicate_to_idx: dict[Name, Index]


class _Image(msgspec.Struct, gc=False):
    image_id: int | str
    width: Side
    height: Side


def read(files: list[Path], options: ReadOptions) -> Graphs:
    file = _choose(files)
    arrays, scale = _load_arrays(file)
    images = _load_images(file, len(arrays["split"]))
    names = load_json(_dictionary_file(file), _Dictionaries)
    object_rows, object_counts = _rows(file, arrays, "box", len(arrays["labels"]))
    relation_rows, relation_counts = _rows(file, arrays, "rel", len(arrays["predicates"]))
    classes, labels = _by_position(names.label_to_idx, arrays["labels"][object_rows])
    predicates, verbs = _by_position(names.predicate_to_idx, arrays["predicates"][relation_rows])
    first_boxes = np.repeat(arrays["img_to_first_box"], relation_counts)
    subjects, objects = arrays["relationships"][relation_rows].T - first_boxes
    splits = _splits(file, arrays["split"], (object_counts > 0) & (relation_counts > 0))
    scenes = [
        Scene(str(image.image_id), file, split, size=(image.width, image.height))
        for image, split in zip(images, splits, strict=True)
    ]
    relations = np.column_stack([subjects, verbs, objects])
    corners = _corners(arrays["boxes"][object_rows])
    find = PhotoFinder(usual_folders(file, "VG_100K", "VG_100K_2", "images"), options)
    graphs = FlatScenes(scenes, object_counts, relation_counts, labels, relations, corners).graphs(
        classes,
        predicates,
        lambda scene: (find(f"{scene.id}.jpg"),),
        options.on_problem,
        boxes_ignore_exif=True,
    )

    @cache
    def true_size(position: int) -> tuple[int, int] | None:
        try:
            return image_size(graphs[position])
        except InputError:  # reported when the photo is needed
            return None

    # Visual Genome's metadata has some wrong sizes, so there the photo has the last word.
    trust_photos = len(images) == VG150_IMAGES and bool(find.folders)
    return replace(
        graphs,
        load=lambda position: _in_pixels(
            graphs.load(position), scale, true_size(position) if trust_photos else None
        ),
    )


def _choose(files: list[Path]) -> Path:
    """The two releases hold the same graphs, so a folder may have both."""
    standard = [file for file in files if file.name in ("VG-SGG.h5", "VG-SGG-with-attri.h5")]
    if not standard and len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise InputError(f"{files[0].parent}: holds several HDF5 files ({names}); give one")
    return (standard or files)[0]


def _dictionary_file(file: Path) -> Path:
    paired = file.with_name(file.stem.replace("VG-SGG", "VG-SGG-dicts") + ".json")
    found = [paired] if paired.is_file() else sorted(file.parent.glob("*dicts*.json"))
    if len(found) > 1:
        raise InputError(f"{file}: several dictionaries lie beside it; name its own {paired.name}")
    return found[0] if found else file.with_name("VG-SGG-dicts.json")


def _load_arrays(file: Path) -> tuple[dict[str, NDArray], int]:
    """The arrays in fixed shapes, and the length that each image's long side was scaled to."""
    try:
        with h5py.File(file, "r", locking=False) as store:  # locks fail on read-only shares
            scale = 512 if "boxes_512" in store and "boxes_1024" not in store else 1024
            columns = (*_PER_IMAGE, "labels", "predicates")
            needed = (*columns, "relationships", f"boxes_{scale}")
            check_numbers(file, sum(store[key].size for key in needed))
            arrays = {key: store[key][()].ravel().astype(np.int64) for key in columns}
            arrays["relationships"] = store["relationships"][()].reshape(-1, 2).astype(np.int64)
            arrays["boxes"] = store[f"boxes_{scale}"][()].reshape(-1, 4)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: not an HDF5 file in the VG150 layout ({error})") from None
    for keys in (_PER_IMAGE, ("labels", "boxes"), ("predicates", "relationships")):
        if len({len(arrays[key]) for key in keys}) > 1:
            raise InputError(f"{file}: {', '.join(keys)} differ in length")
    return arrays, scale


def _load_images(file: Path, count: int) -> list[_Image]:
    metadata = file.with_name("image_data.json")
    images = load_json(metadata, list[_Image])
    if len(images) == count + len(CORRUPT_IMAGES):
        images = [image for image in images if str(image.image_id) not in CORRUPT_IMAGES]
    if len(images) != count:
        raise InputError(f"{metadata}: lists {len(images)} images, but {file.name} has {count}")
    return images


def _rows(
    file: Path, arrays: dict[str, NDArray], kind: str, total: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every image's rows, one image after another, and how many each has."""
    first, last = arrays[f"img_to_first_{kind}"], arrays[f"img_to_last_{kind}"]
    counts = np.where(first < 0, 0, last - first + 1)
    if (broken := (counts < 0) | (last >= total)).any():
        cause = f"img_to_first_{kind} and img_to_last_{kind} are no range of the {total} rows"
        raise InputError.at(file, f"image row {broken.argmax()}", cause)
    if counts.sum() > total:
        raise InputError(f"{file}: the ranges in img_to_last_{kind} overlap; they are inclusive")
    return np.arange(counts.sum()) + np.repeat(first - starts_of(counts)[:-1], counts), counts


def _by_position(ids: dict[str, int], used: NDArray) -> tuple[list[str], NDArray[np.intp]]:
    names = sorted((name for name in ids if name != "__background__"), key=ids.__getitem__)
    return names, look_up(np.array([ids[name] for name in names], dtype=np.int64), used)


def _splits(file: Path, codes: NDArray[np.int64], related: NDArray[np.bool_]) -> list[str]:
    if (unknown := (codes < 0) | (codes >= len(SPLITS))).any():
        raise InputError.at(file, f"image row {unknown.argmax()}", "split is not 0, 1 or 2")
    # The convention is VG150's own: it would take all the training images of a smaller dataset.
    if len(codes) == VG150_IMAGES and not (codes == 1).any():
        codes[np.flatnonzero(related & (codes == 0))[:VALIDATION_IMAGES]] = 1
    return [SPLITS[code] for code in codes.tolist()]


def _corners(boxes: NDArray) -> NDArray[np.float64]:
    """[N, 4] from centre and size. The standard loader works in place, so integers truncate."""
    top_left = (boxes[:, :2] - boxes[:, 2:] / 2).astype(
        np.int64 if boxes.dtype.kind in "iu" else np.float64
    )
    return np.hstack([top_left, top_left + boxes[:, 2:]]).astype(np.float64)


def _in_pixels(graph: SceneGraph, scale: int, size: tuple[int, int] | None) -> SceneGraph:
    assert graph.boxes is not None
    assert graph.size is not None
    graph.size = width, height = size or graph.size
    boxes = np.maximum(graph.boxes * (max(width, height) / scale), 0)
    graph.boxes = np.minimum(boxes, (width - 1, height - 1, width - 1, height - 1), out=boxes)
    return graph
