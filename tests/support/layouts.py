"""Small datasets, with images, in the layouts that publishers use.

`small_vg150(folder)`, `small_4d_or(folder)` and `small_open_images(folder)` draw toy scenes and
give them that dataset's own labels. Each `write_*` saves any graphs that have boxes and sizes,
with their photos if they have any.
"""

import csv
import json
from dataclasses import replace
from importlib.resources import files
from io import BytesIO
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from PIL import Image

from lfsgg_core import Graphs, Vocabulary, read_graphs
from lfsgg_core.datasets.readers import or_4d
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world

LONG_NAMES = {"train": "train", "val": "validation", "test": "test"}


def toy_graphs(folder, train=8, val=2, test=3):
    """Toy scenes with numeric ids, stretched so that width and height differ."""
    graphs = read_graphs(write_toy_world(folder, ToyWorld(train=train, val=val, test=test)))
    scenes = []
    for number, graph in enumerate(graphs, start=1):
        with Image.open(graph.images[0]) as image:
            boxes = np.round(graph.boxes * np.tile(np.divide((256, 192), image.size), 2))
        boxes = boxes.clip(0, (255, 191, 255, 191))
        scenes.append(replace(graph, id=str(number), boxes=boxes, size=(256, 192), depth=None))
    return Graphs.of(scenes)


def small_vg150(folder, **counts):
    with TemporaryDirectory() as scratch:
        return write_vg150(_renamed(toy_graphs(scratch, **counts), "vg150"), folder)


def small_open_images(folder, **counts):
    with TemporaryDirectory() as scratch:
        return write_open_images(_renamed(toy_graphs(scratch, **counts), "open-images"), folder)


def small_4d_or(folder, **counts):
    with TemporaryDirectory() as scratch:
        return write_4d_or(toy_graphs(scratch, **counts), folder)


def write_vg150(graphs, folder):
    """Validation scenes get the split code 1, which the real file leaves unused."""
    objects = np.array([len(graph.labels) for graph in graphs])
    relations = np.array([len(graph.relations) for graph in graphs])
    corners = np.vstack([graph.boxes * 1024 / max(graph.size) for graph in graphs]).astype(np.int32)
    sides = corners[:, 2:] - corners[:, :2]
    rows = np.vstack([graph.relations for graph in graphs])
    first_boxes = np.cumsum(objects) - objects
    _save_photos(graphs, lambda graph: folder / "VG_100K" / f"{graph.id}.jpg")
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / "VG-SGG.h5", "w") as file:
        file["split"] = np.int32([list(LONG_NAMES).index(split) for split in graphs.splits])
        for kind, counts in (("box", objects), ("rel", relations)):
            file[f"img_to_first_{kind}"] = np.where(counts, np.cumsum(counts) - counts, -1)
            file[f"img_to_last_{kind}"] = np.where(counts, np.cumsum(counts) - 1, -1)
        file["labels"] = np.concatenate([graph.labels for graph in graphs])[:, None] + 1
        file["boxes_1024"] = np.hstack([corners[:, :2] + sides // 2, sides])
        file["relationships"] = rows[:, [0, 2]] + np.repeat(first_boxes, relations)[:, None]
        file["predicates"] = rows[:, [1]] + 1
    names = {"label": graphs.vocabulary.classes, "predicate": graphs.vocabulary.predicates}
    save_json(
        folder / "VG-SGG-dicts.json",
        {f"{k}_to_idx": {name: n for n, name in enumerate(v, 1)} for k, v in names.items()},
    )
    save_json(folder / "image_data.json", [{"image_id": int(g.id), **_sides(g)} for g in graphs])
    return folder


def write_4d_or(graphs, folder):
    """One take for each split, and the same picture from every camera."""
    entities = [name for name in or_4d.CLASSES if name != "human"]
    for take, split in zip((1, 4, 2), LONG_NAMES, strict=True):
        scenes, recording = graphs.split(split), folder / f"export_holistic_take{take}_processed"
        scans, frames = [], []
        for scan, graph in enumerate(scenes):
            names = []
            for label in graph.labels.tolist():
                free = label < len(entities) and entities[label] not in names
                staff = sum(name.startswith("human") for name in names)
                names.append(entities[label] if free else f"human_{staff}")
            relations = [[s + 1, o + 1, p, or_4d.PREDICATES[p]] for s, p, o in _rows(graph)]
            objects = {str(key): name for key, name in enumerate(names, start=1)}
            scans.append(
                {"take_idx": take, "scan": f"{scan:06}", "objects": objects}
                | {"relationships": relations, "human_idx_to_name": {}}
            )
            numbers = {camera: f"{scan + 10 * camera:06}" for camera in range(1, 7)}
            frames.append([str(scan), {f"color_{c}": number for c, number in numbers.items()}])
            for camera, number in numbers.items():
                _save_photo(
                    graph, recording / f"colorimage/camera0{camera}_colorimage-{number}.jpg"
                )
        save_json(recording / "timestamp_to_pcd_and_frames_list.json", frames)
        save_json(folder / f"data/relationships_{LONG_NAMES[split]}.json", {"scans": scans})
    return folder


def write_open_images(graphs, folder):
    _save_photos(graphs, lambda graph: folder / LONG_NAMES[graph.split] / f"{graph.id}.jpg")
    names = [(f"/m/{label:03}", name) for label, name in enumerate(graphs.vocabulary.classes)]
    _save_csv(folder / "class-descriptions-boxable.csv", names)
    corners = [f"{corner}{end}" for end in "12" for corner in ("XMin", "XMax", "YMin", "YMax")]
    for split, long_name in LONG_NAMES.items():
        rows = [["ImageID", "LabelName1", "LabelName2", *corners, "RelationshipLabel"]]
        for graph in graphs.split(split):
            boxes = (graph.boxes / np.tile(graph.size, 2))[:, [0, 2, 1, 3]].round(6).tolist()
            ids, predicates = [names[n][0] for n in graph.labels], graph.vocabulary.predicates
            rows += [
                [graph.id, ids[s], ids[o], *boxes[s], *boxes[o], predicates[p]]
                for s, p, o in _rows(graph)
            ]
        _save_csv(folder / f"oidv6-{long_name}-annotations-vrd.csv", rows)
    return folder


def write_pysgg(graphs, folder):
    _save_photos(graphs, lambda graph: folder / "images" / f"{graph.id}.jpg")
    names = {"obj": graphs.vocabulary.classes, "rel": graphs.vocabulary.predicates}
    save_json(folder / "annotations/categories_dict.json", names)
    for split in LONG_NAMES:
        entries = [
            {"img_fn": graph.id, "img_size": graph.size, "bbox": graph.boxes.tolist()}
            | {"det_labels": graph.labels.tolist(), "rel": graph.relations[:, [0, 2, 1]].tolist()}
            for graph in graphs.split(split)
        ]
        save_json(folder / f"annotations/vrd-{split}-anno.json", entries)
    return folder


def write_psg(graphs, folder):
    _save_photos(graphs, lambda graph: folder / "coco/train2017" / f"{graph.id:0>12}.jpg")
    data = [
        {"image_id": graph.id, "file_name": f"train2017/{graph.id:0>12}.jpg", **_sides(graph)}
        | {"relations": graph.relations[:, [0, 2, 1]].tolist()}
        | {
            "annotations": [
                {"bbox": box, "bbox_mode": 0, "category_id": label}
                for box, label in zip(graph.boxes.tolist(), graph.labels.tolist(), strict=True)
            ]
        }
        for graph in graphs
    ]
    classes = graphs.vocabulary.classes
    names = {"thing_classes": classes[:5], "stuff_classes": classes[5:]}
    names["predicate_classes"] = graphs.vocabulary.predicates
    test_ids = [graph.id for graph in graphs if graph.split == "test"]
    save_json(folder / "psg/psg.json", {"data": data, "test_image_ids": test_ids, **names})
    return folder


def write_coco(graphs, folder):
    _save_photos(graphs, lambda graph: folder / graph.split / f"{graph.id}.jpg")
    for split in LONG_NAMES:
        rows = [_coco_row(graph, first_id=100 * int(graph.id)) for graph in graphs.split(split)]
        content = {"images": [], "annotations": [], "rel_annotations": [], **_categories(graphs)}
        for row in rows:
            owner = {"image_id": row.pop("image_id")}
            content["annotations"] += [item | owner for item in row.pop("objects")]
            content["rel_annotations"] += [item | owner for item in row.pop("relations")]
            content["images"].append({"id": owner["image_id"], **row})
        save_json(folder / split / "_annotations.coco.json", content)
    return folder


def write_parquet(graphs, folder, row_group_size=2):
    """As on Hugging Face: two shards of training scenes, and the photos inside."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    save_json(folder / "categories.json", _categories(graphs))
    (folder / "data").mkdir()
    train = graphs.split("train")
    for name, scenes in {
        "train-00000-of-00002": train[: len(train) // 2],
        "train-00001-of-00002": train[len(train) // 2 :],
        "val-00000-of-00001": graphs.split("val"),
        "test-00000-of-00001": graphs.split("test"),
    }.items():
        rows = []
        for graph in scenes:
            rows.append(_coco_row(graph, 0) | {"image": {"bytes": _jpeg(graph), "path": ""}})
        pq.write_table(
            pa.Table.from_pylist(rows),
            folder / f"data/{name}.parquet",
            row_group_size=row_group_size,
        )
    return folder


def write_vrd(graphs, folder):
    """Validation scenes are saved as training scenes."""
    save_json(folder / "json_dataset/objects.json", graphs.vocabulary.classes)
    save_json(folder / "json_dataset/predicates.json", graphs.vocabulary.predicates)
    content = {"train": {}, "test": {}}
    for graph in graphs:
        split = "test" if graph.split == "test" else "train"
        _save_photo(graph, folder / f"sg_dataset/sg_{split}_images/{graph.id}.jpg")
        boxes, labels = graph.boxes[:, [1, 3, 0, 2]].astype(int).tolist(), graph.labels.tolist()
        ends = [{"category": c, "bbox": box} for c, box in zip(labels, boxes, strict=True)]
        content[split][f"{graph.id}.jpg"] = [
            {"subject": ends[s], "predicate": p, "object": ends[o]} for s, p, o in _rows(graph)
        ]
    for split, annotations in content.items():
        save_json(folder / f"json_dataset/annotations_{split}.json", annotations)
    return folder


def write_gqa(graphs, folder):
    """Every scene is saved as a training scene."""
    _save_photos(graphs, lambda graph: folder / "images" / f"{graph.id}.jpg")
    content = {}
    for graph in graphs:
        objects = [item | {"relations": []} for item in _named_objects(graph)]
        for s, p, o in _rows(graph):
            objects[s]["relations"].append(
                {"name": graph.vocabulary.predicates[p], "object": str(o)}
            )
        content[graph.id] = {"objects": dict(enumerate(objects)), **_sides(graph)}
    save_json(folder / "train_sceneGraphs.json", content)
    return folder


def write_visual_genome(graphs, folder):
    """It has no splits."""
    _save_photos(graphs, lambda graph: folder / "VG_100K" / f"{graph.id}.jpg")
    listed, related = [], []
    for graph in graphs:
        objects = [item | {"object_id": n} for n, item in enumerate(_named_objects(graph))]
        relations = [
            {
                "subject": objects[s],
                "predicate": graph.vocabulary.predicates[p],
                "object": objects[o],
            }
            for s, p, o in _rows(graph)
        ]
        listed.append({"image_id": int(graph.id), "objects": objects})
        related.append({"image_id": int(graph.id), "relationships": relations})
    save_json(folder / "objects.json", listed)
    save_json(folder / "relationships.json", related)
    return folder


def write_sg_benchmark(graphs, folder):
    """Scored graphs as a prediction dump. The other predicates of a pair score less."""
    names = graphs.vocabulary
    info = {"idx_to_files": [f"{scene_id}.jpg" for scene_id in graphs.ids]}
    for key, labels in (("classes", names.classes), ("predicates", names.predicates)):
        info[f"ind_to_{key}"] = ["__background__", *labels]
    save_json(folder / "custom_data_info.json", info)
    random, content = np.random.default_rng(0), {}
    for position, graph in enumerate(graphs):
        labels = graph.relations[:, 1] + 1
        shares = random.random((len(labels), len(names.predicates) + 1))
        shares[np.arange(len(labels)), labels] = 1
        content[position] = {
            "bbox": graph.boxes.tolist(),
            "bbox_labels": (graph.labels + 1).tolist(),
            "bbox_scores": [1.0] * len(graph.labels),
            "rel_pairs": graph.relations[:, [0, 2]].tolist(),
            "rel_labels": labels.tolist(),
            "rel_scores": graph.scores.tolist(),
            "rel_all_scores": (shares * graph.scores[:, None]).tolist(),
        }
    return save_json(folder / "custom_prediction.json", content)


def write_sgbench(graphs, folder):
    """A submission, beside the psg.json that names its labels."""
    write_psg(graphs[:1], folder)
    images = [
        {"id": graph.id, "triplets": graph.relations[:, [0, 2, 1]].tolist()}
        | {"bboxes": graph.boxes.tolist(), "categories": graph.labels.tolist()}
        for graph in graphs
    ]
    return save_json(folder / "psg/triplets.json", {"version": 1, "images": images})


def save_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def _renamed(graphs, dataset):
    """Under the first names of a shipped hierarchy, taking predicates from each group in turn."""
    groups = json.loads(
        files("lfsgg_core.datasets.hierarchies").joinpath(f"{dataset}.json").read_text()
    )
    ranked = sorted(
        (n, name) for group in groups["predicates"].values() for n, name in enumerate(group)
    )
    classes = sorted({name for group in groups.get("classes", {}).values() for name in group})
    old = graphs.vocabulary
    vocabulary = Vocabulary(tuple(classes) or old.classes, tuple(name for _, name in ranked))
    return graphs.map(lambda graph: replace(graph, vocabulary=vocabulary), vocabulary)


def _categories(graphs):
    names = {
        "categories": graphs.vocabulary.classes,
        "rel_categories": graphs.vocabulary.predicates,
    }
    return {k: [{"id": n, "name": name} for n, name in enumerate(v, 1)] for k, v in names.items()}


def _coco_row(graph, first_id):
    boxes = np.hstack([graph.boxes[:, :2], graph.boxes[:, 2:] - graph.boxes[:, :2]]).tolist()
    objects = [
        {"id": first_id + n, "category_id": label + 1, "bbox": boxes[n], "iscrowd": 0}
        for n, label in enumerate(graph.labels.tolist())
    ]
    relations = [
        {"id": n, "subject_id": first_id + s, "object_id": first_id + o, "predicate_id": p + 1}
        for n, (s, p, o) in enumerate(_rows(graph), first_id)
    ]
    row = {"image_id": int(graph.id), "file_name": f"{graph.id}.jpg", **_sides(graph)}
    return row | {"objects": objects, "relations": relations}


def _named_objects(graph):
    return [
        {"name": graph.vocabulary.classes[label], "x": x1, "y": y1, "w": x2 - x1, "h": y2 - y1}
        for label, (x1, y1, x2, y2) in zip(graph.labels.tolist(), graph.boxes.tolist(), strict=True)
    ]


def _rows(graph):
    return graph.relations.tolist()


def _sides(graph):
    return {"width": graph.size[0], "height": graph.size[1]}


def _save_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def _save_photos(graphs, place):
    for graph in graphs:
        _save_photo(graph, place(graph))


def _save_photo(graph, path):
    if graph.images:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_jpeg(graph))


def _jpeg(graph):
    content = BytesIO()
    if graph.images:
        with Image.open(graph.images[0]) as image:
            image.convert("RGB").resize(graph.size).save(content, "JPEG", quality=90)
    return content.getvalue()
