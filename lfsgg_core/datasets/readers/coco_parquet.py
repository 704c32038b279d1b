"""The `maelic/*-coco-format` datasets as Hugging Face stores them: Parquet, with photos inside."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.joins import ObjectRows, RelationRows
from lfsgg_core.datasets.limits import check_numbers
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import plain_name, usual_folders
from lfsgg_core.datasets.readers.coco import Categories, Part, assemble
from lfsgg_core.datasets.records import load_json
from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path

CATEGORIES_FILE = "categories.json"
MAX_ROW_GROUP_BYTES = 2 * 2**30  # unpacked, with its photos

_COLUMNS = ["image_id", "file_name", "width", "height", "objects", "relations"]


def read(files: list[Path], options: ReadOptions) -> Graphs:
    beside, above = usual_folders(files[0], CATEGORIES_FILE)
    categories = load_json(beside if beside.is_file() else above, Categories)
    return assemble([_read_part(file, categories) for file in files], files, options)


def unpack_photos(shard: Path | IO[bytes], folder: Path, limit: int | None = None) -> pa.Table:
    """Write a shard's photos to `folder`, and return their rows without them.

    With a `limit`, reading stops after that many rows that have a relation.
    """
    with _opened(shard) as parquet:
        kept = [parquet.schema_arrow.empty_table().select(_COLUMNS)]
        if "image" not in parquet.schema_arrow.names:
            return parquet.read(_COLUMNS)
        for group in range(parquet.num_row_groups):
            if limit == 0:
                break
            rows = parquet.read_row_group(group, [*_COLUMNS, "image"], use_threads=False)
            if limit is not None:
                related = np.unique(_flattened(rows, "relations")[0])[:limit]
                rows, limit = rows.take(related), limit - len(related)
            for name, photo in zip(rows["file_name"].to_pylist(), rows["image"], strict=True):
                _write_photo(folder / plain_name(name), photo["bytes"].as_py())
            kept.append(rows.select(_COLUMNS))
        return pa.concat_tables(kept)


def _write_photo(target: Path, content: bytes) -> None:
    if not target.exists():
        with atomic_path(target) as scratch:
            scratch.write_bytes(content)
    elif target.read_bytes() != content:
        raise InputError(f"{target}: another photo already has this name")


@contextmanager
def _opened(shard: Path | IO[bytes]) -> Iterator[pq.ParquetFile]:
    name = shard if isinstance(shard, Path) else shard.name
    try:
        with pq.ParquetFile(shard) as parquet:
            if lacking := [one for one in _COLUMNS if one not in parquet.schema_arrow.names]:
                raise KeyError(f"no column {lacking[0]}")
            _check_size(name, parquet.metadata)
            yield parquet
    except InputError:
        raise
    except (pa.ArrowException, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{name}: not a COCO-style Parquet file ({error})") from None


def _check_size(name: object, metadata: pq.FileMetaData) -> None:
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    if any(group.total_byte_size > MAX_ROW_GROUP_BYTES for group in groups):
        raise InputError(
            f"{name}: a row group is over the limit of {MAX_ROW_GROUP_BYTES >> 30} GiB unpacked"
        )
    columns = range(metadata.num_columns)
    check_numbers(name, sum(group.column(i).num_values for group in groups for i in columns))


def _read_part(file: Path, categories: Categories) -> Part:
    split = split_in_name(file)
    with _opened(file) as parquet:
        rows = parquet.read(_COLUMNS)
        scenes = [
            Scene(str(image_id), file, split, name, (int(width), int(height)))
            for image_id, name, width, height in zip(
                *(rows[column].to_pylist() for column in _COLUMNS[:4]), strict=True
            )
        ]
        object_scenes, objects = _flattened(rows, "objects")
        relation_scenes, relations = _flattened(rows, "relations")
        ids, labels = _integers(objects, "id", "category_id").T
        corners = objects.field("bbox").flatten().to_numpy()
        boxes = corners.astype(np.float64).reshape(len(objects), 4)
        triplets = _integers(relations, "subject_id", "predicate_id", "object_id")
    return Part(
        categories,
        scenes,
        ObjectRows(object_scenes, ids, labels, boxes),
        RelationRows(relation_scenes, triplets),
    )


def _flattened(rows: pa.Table, column: str) -> tuple[NDArray[np.int64], pa.StructArray]:
    """Each item's row, and the items, of a column of lists."""
    lists = rows[column].combine_chunks()
    return lists.value_parent_indices().to_numpy(), lists.flatten()


def _integers(items: pa.StructArray, *fields: str) -> NDArray[np.int64]:
    return np.column_stack([items.field(name).cast(pa.int64()).to_numpy() for name in fields])
