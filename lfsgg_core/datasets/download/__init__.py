"""Fetching the public datasets, whole or a sample of them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import msgspec
import pyarrow.parquet as pq
from huggingface_hub import constants as hub_constants
from tqdm.auto import tqdm

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets import read_graphs, write_graphs
from lfsgg_core.datasets.download.archives import unpack
from lfsgg_core.datasets.download.sources import SOURCES, Source
from lfsgg_core.datasets.download.transfer import CONNECTIONS, Client, NotFoundError
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.photos import is_file, is_photo, photo_stem, plain_name, visible_entries
from lfsgg_core.datasets.readers.coco_parquet import CATEGORIES_FILE, unpack_photos
from lfsgg_core.datasets.splits import TRAIN, VAL
from lfsgg_core.errors import InputError, OnProblem, refuse
from lfsgg_core.files import atomic_path

_TRAINING_WEIGHT = 8  # a sample has this many training scenes for each of validation and of test


class _HubEntry(msgspec.Struct):
    path: str


def download(
    name: str,
    folder: str | PathLike[str],
    *,
    limit: int | None = None,
    mirror: str | None = None,
    on_problem: OnProblem = refuse,
) -> Path:
    """Fetch a dataset so that `read_graphs(folder)` reads it. Run it again to resume.

    The folder gets `NAME.jsonl`, `images/` and the publisher's annotations in `original/`. With a
    `limit`, only that many photos are fetched, divided among the splits. A scene whose record is
    bad or whose photo the publisher lacks goes to `on_problem`, and is left out if that returns.
    """
    if name not in SOURCES:
        raise InputError.unknown("dataset", name, SOURCES)
    source, folder, client = SOURCES[name], Path(folder).expanduser(), Client(mirror)
    photos, original = folder / "images", folder / "original"
    with client.session:
        if not (source.hub or source.photo or source.photo_archives):
            _fetch_annotations(client, source, folder)
            return folder
        photos.mkdir(parents=True, exist_ok=True)
        if source.hub and limit is not None:
            # Shards that are cut short must not pass for whole ones on a later run.
            with TemporaryDirectory(prefix=".sample-", dir=folder) as sample:
                _fetch_shards(client, source.hub, Path(sample), photos, limit)
                graphs = read_graphs(sample, images=photos, on_problem=on_problem)
        elif source.hub:
            _fetch_shards(client, source.hub, original, photos, None)
            graphs = read_graphs(original, images=photos, on_problem=on_problem)
        else:
            _fetch_annotations(client, source, original)
            graphs = _sample(read_graphs(original, images=photos, on_problem=on_problem), limit)
            _fetch_archived_photos(client, source, graphs, photos, whole=limit is None)
            if source.photo:
                _fetch_single_photos(client, source, graphs, photos)
            # Read again, since a photo may have another suffix than its annotation says.
            again = read_graphs(original, images=photos, on_problem=lambda _: None)
            graphs = again.select([again.positions[scene_id] for scene_id in graphs.ids])
    write_graphs(_with_photos(graphs, on_problem), folder / f"{name}.jsonl")
    return folder


def _quotas(limit: int, splits: Iterable[str | None]) -> dict[str | None, int]:
    """How many scenes to take from each split. What rounding leaves goes to the largest."""
    weights = {split: _TRAINING_WEIGHT if split == TRAIN else 1 for split in splits}
    quotas = {split: limit * weight // sum(weights.values()) for split, weight in weights.items()}
    if quotas:
        quotas[max(weights, key=weights.__getitem__)] += limit - sum(quotas.values())
    return quotas


def _sample(graphs: Graphs, limit: int | None) -> Graphs:
    """The first scenes of each split that have a relation."""
    if limit is None:
        return graphs
    chosen: list[str] = []
    for split, quota in _quotas(limit, graphs.splits).items():
        scenes = graphs if split is None else graphs.split(split)
        chosen += islice((graph.id for graph in scenes if len(graph.relations)), quota)
    return graphs.select([graphs.positions[scene_id] for scene_id in chosen])


def _fetch_annotations(client: Client, source: Source, folder: Path) -> None:
    for url in source.annotations:
        file = client.fetch(url, folder / plain_name(url))
        if file.suffix == ".zip":
            with file.open("rb") as archive:
                unpack(archive, folder, lambda name: name.endswith(".json"))


def _fetch_archived_photos(
    client: Client, source: Source, graphs: Graphs, photos: Path, *, whole: bool
) -> None:
    stems = {photo_stem(scene_id) for scene_id in graphs.ids}
    for url in source.photo_archives:
        unpacked = photos / f".{plain_name(url)}.unpacked"
        lacking = stems - {photo_stem(entry.name) for entry in visible_entries(photos)}
        if lacking and not (whole and unpacked.exists()):
            with client.open(url, photos / f".{plain_name(url)}", whole=whole) as archive:
                unpack(archive, photos, lambda name: is_photo(name) and photo_stem(name) in stems)
            if whole:
                unpacked.touch()


def _fetch_single_photos(client: Client, source: Source, graphs: Graphs, photos: Path) -> None:
    def fetch(scene_id: str, split: str | None) -> None:
        url = source.photo.format(split="validation" if split == VAL else split, id=quote(scene_id))
        with suppress(NotFoundError):  # reported with the scene, once the rest is there
            client.fetch(url, photos / plain_name(f"{scene_id}.jpg"), progress=False)

    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        fetched = pool.map(fetch, graphs.ids, graphs.splits)
        for _ in tqdm(fetched, desc="photos", total=len(graphs), disable=None):
            pass
    finally:
        pool.shutdown(cancel_futures=True)


def _fetch_shards(
    client: Client, repository: str, folder: Path, photos: Path, limit: int | None
) -> None:
    """Each shard's photos go to `photos`, and the rest of it to a shard in `folder`."""
    files = f"{hub_constants.ENDPOINT}/datasets/{repository}/resolve/main"
    client.fetch(f"{files}/{CATEGORIES_FILE}", folder / CATEGORIES_FILE, progress=False)
    shards = _list_shards(client, repository)
    quotas = {} if limit is None else _quotas(limit, map(split_in_name, shards))
    for shard in shards:
        target, split = folder / plain_name(shard.name), split_in_name(shard)
        if target.exists() or quotas.get(split) == 0:
            continue
        url = f"{files}/{quote(shard.as_posix())}"
        with client.open(url, photos / f".{target.name}", whole=limit is None) as stream:
            rows = unpack_photos(stream, photos, quotas.get(split))
            with atomic_path(target) as scratch:
                pq.write_table(rows, scratch)
        if split in quotas:
            quotas[split] = max(0, quotas[split] - len(rows))


def _list_shards(client: Client, repository: str) -> list[Path]:
    url = f"{hub_constants.ENDPOINT}/api/datasets/{repository}/tree/main/data"
    with client.get(url) as response:
        try:
            entries = msgspec.json.decode(response.content, type=list[_HubEntry])
        except msgspec.DecodeError as error:
            raise InputError(f"{url}: not a list of files ({error})") from None
        if "next" in response.links:
            raise InputError(
                f"{url}: more shards than one page lists; fetch them with `hf download`"
            )
    return sorted(Path(entry.path) for entry in entries if entry.path.endswith(".parquet"))


def _with_photos(graphs: Graphs, on_problem: OnProblem) -> Graphs:
    kept = []
    for position, graph in enumerate(graphs):
        if is_file(graph.images[0]):
            kept.append(position)
        else:
            on_problem(
                InputError.at(graph.images[0], f"scene {graph.id!r}", "the publisher lacks it")
            )
    return graphs.select(kept)
