"""Where the public datasets are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    terms: str  # shown before anything is fetched
    hub: str = ""  # a Hugging Face dataset in COCO-style Parquet; or else the rest
    annotations: tuple[str, ...] = ()  # plain files and ZIP archives
    photo_archives: tuple[str, ...] = ()
    photo: str = ""  # one photo's address, by {split} and {id}


_VG = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset"
_VG_PHOTOS = "https://cs.stanford.edu/people/rak248/VG_100K_2"
_GQA = "https://downloads.cs.stanford.edu/nlp/data/gqa"
_OPEN_IMAGES = "https://storage.googleapis.com/openimages"
_SPLITS = ("train", "validation", "test")

SOURCES = {
    "vg150": Source(
        "VG150 (Xu et al., 2017), from Visual Genome (CC BY 4.0), as SGG-Benchmark publishes it.",
        hub="maelic/VG150-coco-format",
    ),
    "psg": Source(
        "PSG (Yang et al., 2022), on COCO's photos, as SGG-Benchmark publishes it.",
        hub="maelic/PSG-coco-format",
    ),
    "indoor-vg": Source(
        "IndoorVG, from Visual Genome (CC BY 4.0), as SGG-Benchmark publishes it.",
        hub="maelic/IndoorVG-coco-format",
    ),
    "visual-genome": Source(
        "Visual Genome (Krishna et al., 2017), CC BY 4.0.",
        annotations=(f"{_VG}/objects.json.zip", f"{_VG}/relationships.json.zip"),
        photo_archives=(f"{_VG_PHOTOS}/images.zip", f"{_VG_PHOTOS}/images2.zip"),
    ),
    "vrd": Source(
        "VRD (Lu et al., 2016).",
        annotations=("https://cs.stanford.edu/people/ranjaykrishna/vrd/json_dataset.zip",),
        photo_archives=(
            "http://imagenet.stanford.edu/internal/jcjohns/scene_graphs/sg_dataset.zip",
        ),
    ),
    "gqa": Source(
        "GQA (Hudson and Manning, 2019).",
        annotations=(f"{_GQA}/sceneGraphs.zip",),
        photo_archives=(f"{_GQA}/images.zip",),
    ),
    "open-images": Source(
        "Open Images V6 (Kuznetsova et al., 2020). Each photo has its own licence.",
        annotations=(
            f"{_OPEN_IMAGES}/v5/class-descriptions-boxable.csv",
            *(f"{_OPEN_IMAGES}/v6/oidv6-{split}-annotations-vrd.csv" for split in _SPLITS),
        ),
        photo="https://open-images-dataset.s3.amazonaws.com/{split}/{id}.jpg",
    ),
    "4d-or": Source(
        "4D-OR's graphs (Özsoy et al., 2022). The recordings need the form that "
        "https://github.com/egeozsoy/4D-OR links to; unpack them into the same folder.",
        annotations=tuple(
            f"https://raw.githubusercontent.com/egeozsoy/4D-OR/HEAD/data/relationships_{split}.json"
            for split in _SPLITS
        ),
    ),
}
