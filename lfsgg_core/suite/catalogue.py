"""The notebooks in order, with what each needs, so that the runner can plan without a kernel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from lfsgg_core.errors import InputError
from lfsgg_core.suite import variants
from lfsgg_core.suite.study import Need, Study
from lfsgg_core.suite.trainings import Model, Training


@dataclass(frozen=True)
class Notebook:
    path: Path
    title: str
    settings: tuple[str, ...] = ()  # the settings that it reads, or their tables
    needs: tuple[Need, ...] = ()  # without these the whole notebook is skipped
    models: tuple[Model, ...] = ()  # the main runs that it uses, where the dataset allows them
    ablations: Callable[[Study], Iterable[variants.Trainings]] = lambda study: ()

    @property
    def name(self) -> str:
        return self.path.stem

    def trainings(self, study: Study) -> list[Training]:
        """All that it trains, unless an earlier notebook has."""
        models = [model for model in self.models if model == "pix2sg" or not study.lacks("boxes")]
        planned = (seeds for rows in self.ablations(study) for seeds in rows.values())
        return [*map(study.training, models), *(one for seeds in planned for one in seeds)]


def _pix2sg_ablations(study: Study) -> Iterable[variants.Trainings]:
    yield variants.trainings(study, "pix2sg", variants.pix2sg_training(study))
    if not study.lacks("several views"):
        yield variants.view_trainings(study)


def _hiermotif_ablations(study: Study) -> Iterable[variants.Trainings]:
    yield variants.trainings(study, "hiermotif", variants.hiermotif_training(study))


_FOLDER = Path(str(files("lfsgg_core.notebooks")))
_BOTH: tuple[Model, ...] = ("pix2sg", "hiermotif")
_ABLATING = ("suite.k", "suite.seeds", "suite.ablations")

NOTEBOOKS = (
    Notebook(_FOLDER / "01-data.ipynb", "The data"),
    Notebook(_FOLDER / "02-matching.ipynb", "Matching without boxes"),
    Notebook(_FOLDER / "03-pix2sg.ipynb", "Pix2SG", ("suite.k",), models=("pix2sg",)),
    Notebook(
        _FOLDER / "04-attention.ipynb",
        "Where Pix2SG looks",
        ("suite.ablations.test_scenes",),
        models=("pix2sg",),
    ),
    Notebook(_FOLDER / "05-hiermotif.ipynb", "HierMotif", ("suite.k",), ("boxes",), ("hiermotif",)),
    Notebook(
        _FOLDER / "06-results.ipynb",
        "Results",
        ("suite.k", "suite.baselines", "suite.ablations.test_scenes"),
        ("test scenes",),
        _BOTH,
    ),
    Notebook(
        _FOLDER / "07-pix2sg-ablations.ipynb",
        "Pix2SG's ablations",
        _ABLATING,
        ("test scenes",),
        ("pix2sg",),
        _pix2sg_ablations,
    ),
    Notebook(
        _FOLDER / "08-hiermotif-ablations.ipynb",
        "HierMotif's ablations",
        _ABLATING,
        ("boxes", "test scenes"),
        ("hiermotif",),
        _hiermotif_ablations,
    ),
    Notebook(_FOLDER / "09-your-photos.ipynb", "Your own photos", ("suite.photos",), models=_BOTH),
)


def choose(notebooks: Sequence[Notebook], names: Iterable[str]) -> list[Notebook]:
    """By `03-pix2sg`, `pix2sg`, `3` or the file's name. No names choose every notebook."""
    known: dict[str, str] = {}
    for notebook in notebooks:
        number, _, word = notebook.name.partition("-")
        known |= dict.fromkeys((notebook.name, word, number, number.lstrip("0")), notebook.name)
    chosen = set()
    for name in names:
        if (stem := Path(name).stem.casefold()) not in known:
            raise InputError.unknown("notebook", name, (notebook.name for notebook in notebooks))
        chosen.add(known[stem])
    return [notebook for notebook in notebooks if notebook.name in chosen or not chosen]
