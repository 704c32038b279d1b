"""`lfsgg data check`, `convert` and `download`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from lfsgg_core.cli.reading import (
    Cameras,
    Encoding,
    IgnoreExif,
    Images,
    Instances,
    ResizedTo,
    Sheet,
    TopClasses,
    TopPredicates,
    Truth,
    Unconstrained,
    given,
)
from lfsgg_core.errors import InputError, refuse

if TYPE_CHECKING:
    from lfsgg_core.collection import Graphs

app = typer.Typer(help="Check, convert and download datasets.", no_args_is_help=True)

Dataset = Annotated[Path, Argument(help="A folder or file in any format that is read.")]


@app.command()
def check(
    dataset: Dataset,
    images: Images = None,
    instances: Instances = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    top_classes: TopClasses = None,
    top_predicates: TopPredicates = None,
    ignore_exif: IgnoreExif = None,
    cameras: Cameras = None,
    truth: Truth = None,
) -> None:
    """List every problem with the annotations and images, then summarise the dataset."""
    from lfsgg_core.datasets import checks
    from lfsgg_core.datasets.formats import recognise

    problems: list[InputError] = []

    def report(problem: InputError) -> None:
        problems.append(problem)
        typer.echo(problem)

    graphs = _read(
        dataset,
        truth,
        on_problem=report,
        images=images,
        instances=instances,
        encoding=encoding,
        sheet=sheet,
        top_classes=top_classes,
        top_predicates=top_predicates,
        ignore_exif=ignore_exif,
        cameras=cameras,
    )
    photos = "all decoded"
    if not graphs:
        report(InputError(f"{dataset}: holds no scenes"))
    if checks.has_photos(graphs):
        for _, problem in checks.scene_image_problems(graphs, progress=True):
            report(problem)
            photos = "see the problems above"
    else:
        photos = f"{checks.no_photos_note(graphs)}; scoring and drawing need none"
    facts = {"format": recognise(dataset)[0].name, **checks.summary(graphs), "photos": photos}
    if problems:
        typer.echo()
    for title, text in (facts | {"problems": f"{len(problems):,}"}).items():
        typer.echo(f"{title:<12}{text}")
    raise typer.Exit(1 if problems else 0)


@app.command()
def convert(
    dataset: Dataset,
    target: Annotated[Path | None, Argument(help="A .jsonl, .csv, .tsv or .xlsx file.")] = None,
    out: Annotated[Path | None, Option(help="Another way to give the target.")] = None,
    split: Annotated[str | None, Option(help="Write only this split.")] = None,
    skip_problems: Annotated[
        bool, Option("--skip-problems", help="Leave out, and list, what `check` finds fault with.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace the target if it exists.")] = False,
    images: Images = None,
    instances: Instances = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    top_classes: TopClasses = None,
    top_predicates: TopPredicates = None,
    ignore_exif: IgnoreExif = None,
    cameras: Cameras = None,
    truth: Truth = None,
    resized_to: ResizedTo = None,
    unconstrained: Unconstrained = False,
) -> None:
    """Write a dataset as JSON Lines, which holds everything, or as a triplet table."""
    from lfsgg_core.datasets import checks, unpack_embedded_photos, write_graphs
    from lfsgg_core.datasets.formats import check_target
    from lfsgg_core.datasets.splits import standard_split

    if (target is None) == (out is None):
        raise typer.BadParameter("give one file to write, such as graphs.jsonl")
    target = target or out
    assert target is not None
    check_target(target)
    if target.exists() and target.stat().st_size and not force:
        raise InputError(f"{target}: exists already; --force replaces it")
    graphs = _read(
        dataset,
        truth,
        on_problem=_warn if skip_problems else refuse,
        images=images or unpack_embedded_photos(dataset, target.parent / "images"),
        instances=instances,
        encoding=encoding,
        sheet=sheet,
        top_classes=top_classes,
        top_predicates=top_predicates,
        ignore_exif=ignore_exif,
        cameras=cameras,
        resized_to=resized_to,
        unconstrained=unconstrained,
    )
    if split is not None:
        graphs = graphs.split(split if split in graphs.split_names else standard_split(split))
    if skip_problems:
        graphs = checks.with_sound_images(graphs, _warn)
    if lost := write_graphs(graphs, target):
        typer.echo(f"A table cannot hold {', '.join(lost)}; JSON Lines can.", err=True)
    typer.echo(f"Wrote {len(graphs):,} scene{'s' * (len(graphs) != 1)} to {target}")


@app.command()
def download(
    name: Annotated[
        str,
        Argument(help="vg150, psg, indoor-vg, visual-genome, vrd, gqa, open-images or 4d-or."),
    ],
    out: Annotated[Path | None, Option(help="The folder to fill. Default: ./NAME")] = None,
    limit: Annotated[int | None, Option(min=1, help="Fetch only this many photos.")] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Fetch https://HOST/PATH from URL/HOST/PATH.")
    ] = None,
) -> None:
    """Fetch a public dataset. Run it again to resume."""
    from lfsgg_core.datasets.download import SOURCES, download

    if name in SOURCES:
        typer.echo(SOURCES[name].terms, err=True)
    folder = download(name, out or Path(name), limit=limit, mirror=mirror, on_problem=_warn)
    typer.echo(f"The dataset is in {folder}")


def _read(dataset: Path, truth: Path | None, **options: Any) -> "Graphs":
    from lfsgg_core.datasets import read_graphs

    return read_graphs(
        dataset, truth=truth and read_graphs(truth, annotated=True), **given(**options)
    )


def _warn(problem: InputError) -> None:
    typer.echo(f"left out: {problem}", err=True)
