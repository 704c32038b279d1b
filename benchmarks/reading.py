"""Time and peak memory to open a generated dataset of VG150's size, in several formats.

Each format is opened in a fresh process, and its imports count. Run: python benchmarks/reading.py
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

IMAGES, BOXES, RELATIONS = 108_073, 1_145_398, 622_705
TRAINING_IMAGES = 75_651
FORMATS = {
    "h5": ("VG150 (HDF5)", "VG-SGG.h5"),
    "jsonl": ("JSON Lines", "graphs.jsonl"),
    "coco": ("COCO-style JSON", "coco.json"),
    "csv": ("Triplet table (CSV)", "table.csv"),
}


def write_vg150(file: Path) -> None:
    import h5py
    import numpy as np

    random = np.random.default_rng(0)
    even = np.full(IMAGES, 1 / IMAGES)
    objects = 2 + random.multinomial(BOXES - 2 * IMAGES, even)
    relations = random.multinomial(RELATIONS, even)
    first_box = np.repeat(np.cumsum(objects) - objects, relations)[:, None]
    with h5py.File(file, "w") as store:
        store["split"] = np.where(np.arange(IMAGES) < TRAINING_IMAGES, 0, 2).astype(np.int32)
        for kind, counts in (("box", objects), ("rel", relations)):
            store[f"img_to_first_{kind}"] = np.where(counts, np.cumsum(counts) - counts, -1)
            store[f"img_to_last_{kind}"] = np.where(counts, np.cumsum(counts) - 1, -1)
        store["labels"] = random.integers(1, 151, (BOXES, 1))
        store["boxes_1024"] = random.integers([200, 200, 1, 1], 400, (BOXES, 4), dtype=np.int32)
        ends = random.integers(np.repeat(objects, relations)[:, None], size=(RELATIONS, 2))
        store["relationships"] = first_box + ends
        store["predicates"] = random.integers(1, 51, (RELATIONS, 1))
    names = {
        "label_to_idx": {f"class {n} name": n for n in range(1, 151)},
        "predicate_to_idx": {f"predicate {n}": n for n in range(1, 51)},
    }
    file.with_name("VG-SGG-dicts.json").write_text(json.dumps(names))
    images = [{"image_id": 10**6 + n, "width": 500, "height": 375} for n in range(IMAGES)]
    file.with_name("image_data.json").write_text(json.dumps(images))


def write_coco(graphs, file: Path) -> None:
    import msgspec

    images, objects, relations = [], [], []
    for graph in graphs:
        owner, first = int(graph.id), len(objects)
        images.append({"id": owner, "file_name": f"{owner}.jpg", "width": 500, "height": 375})
        for label, (x1, y1, x2, y2) in zip(
            graph.labels.tolist(), graph.boxes.round().tolist(), strict=True
        ):
            box = [x1, y1, x2 - x1, y2 - y1]
            objects.append(
                {"id": len(objects), "image_id": owner, "category_id": label, "bbox": box}
            )
        relations += [
            {
                "image_id": owner,
                "subject_id": first + s,
                "predicate_id": p + 1,
                "object_id": first + o,
            }
            for s, p, o in graph.relations.tolist()
        ]
    content = {"images": images, "annotations": objects, "rel_annotations": relations}
    content["categories"] = [{"id": n, "name": c} for n, c in enumerate(graphs.vocabulary.classes)]
    content["rel_categories"] = graphs.vocabulary.predicates
    file.write_bytes(msgspec.json.encode(content))


def generate(folder: Path, formats: list[str]) -> None:
    from lfsgg_core import read_graphs, write_graphs

    write_vg150(folder / "VG-SGG.h5")
    graphs = read_graphs(folder / "VG-SGG.h5")
    for name in set(formats) - {"h5"}:
        (write_coco if name == "coco" else write_graphs)(graphs, folder / FORMATS[name][1])


def measure(file: Path) -> None:
    """Print a table row's cells."""
    started = time.perf_counter()
    from lfsgg_core import read_graphs

    graphs = read_graphs(file)
    opened, opened_cpu = time.perf_counter(), time.process_time()
    relations = sum(len(graph.relations) for graph in graphs)
    visiting_cpu = time.process_time() - opened_cpu
    if (len(graphs), relations) != (IMAGES, RELATIONS):
        sys.exit(f"{file.name} gave {len(graphs)} scenes and {relations} relations")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{opened - started:.1f} | {opened_cpu:.1f} | {visiting_cpu:.1f} | {megabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=["h5", "jsonl", "coco"])
    parser.add_argument("--generate", type=Path, help="only write the files, to this folder")
    parser.add_argument("--measure", type=Path, help="only measure this file")
    arguments = parser.parse_args()
    if arguments.generate:
        return generate(arguments.generate, arguments.formats)
    if arguments.measure:
        return measure(arguments.measure)
    print(f"{IMAGES:,} images, {BOXES:,} boxes, {RELATIONS:,} relations\n")
    print(
        "| Format | File (MB) | Open (s) | Open (CPU s) | Visit every scene (CPU s) | Peak (MB) |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        # Generating here would count towards the peak memory of every child.
        again = [sys.executable, __file__]
        subprocess.run([*again, "--generate", folder, "--formats", *arguments.formats], check=True)
        for title, name in map(FORMATS.get, arguments.formats):
            file = Path(folder, name)
            cells = subprocess.check_output([*again, "--measure", file], text=True).strip()
            print(f"| {title} | {file.stat().st_size / 1e6:.0f} | {cells} |", flush=True)
    return None


if __name__ == "__main__":
    main()
