"""`lfsgg train` and `lfsgg predict`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lfsgg_core.cli.reading import Encoding, Images, Instances, Sheet

app = typer.Typer()


class ModelName(StrEnum):
    pix2sg = "pix2sg"
    hiermotif = "hiermotif"


class ModeName(StrEnum):
    predcls = "predcls"
    sgcls = "sgcls"
    sgdet = "sgdet"


@app.command()
def train(
    model: Annotated[ModelName, Argument()],
    out: Annotated[Path, Option(help="The run's folder. The same command resumes it.")],
    preset: Annotated[
        str | None,
        Option(help="A preset's name or a .toml file. [default: photos with --data, else demo]"),
    ] = None,
    data: Annotated[Path | None, Option(help="A dataset in any readable format.")] = None,
    parameters: Annotated[
        list[str] | None,
        Option("-p", metavar="NAME=VALUE", help="A setting, such as training.epochs=5 or seed=1."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a run with other settings or data.")
    ] = False,
    amend: Annotated[
        bool,
        Option("--amend", help="Resume with another learning_rate, clip, precision or accumulate."),
    ] = False,
    images: Images = None,
    instances: Instances = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Train one model and save it as a run."""
    from lfsgg_core.settings import parse_overrides
    from lfsgg_core.suite.presets import default_preset, load_preset

    overrides = {
        f"{model}.{name}" if name.startswith(("model.", "training.")) else name: value
        for name, value in parse_overrides(parameters or []).items()
    }
    settings = load_preset(preset or default_preset(data), overrides)
    options = {"images": images, "instances": instances, "encoding": encoding, "sheet": sheet}
    dataset = settings.dataset(data, None, **options)

    from lfsgg_core.training.devices import processes
    from lfsgg_core.training.train import train

    recipe = getattr(settings, model)
    run = train(recipe, dataset, out, seed=settings.seed, overwrite=overwrite, amend=amend)
    if processes().is_main_process:
        typer.echo(run.summary())


@app.command()
def predict(
    run: Annotated[Path, Argument(help="A saved run's folder.")],
    photos: Annotated[list[Path], Argument(help="Photos, a folder of them, or a dataset.")],
    out: Annotated[
        Path | None, Option(help="The graphs to write. [default: predictions.jsonl in --draw]")
    ] = None,
    split: Annotated[
        str | None, Option(help="A split, or `all`. [default: test, where there is one]")
    ] = None,
    mode: Annotated[
        ModeName | None,
        Option(help="HierMotif's task. [default: predcls with labelled boxes, else sgdet]"),
    ] = None,
    draw: Annotated[Path | None, Option(help="A folder for a picture of each graph.")] = None,
    k: Annotated[int, Option("--k", min=1, max=300, help="The most relations a picture.")] = 8,
    parameters: Annotated[
        list[str] | None,
        Option("-p", metavar="NAME=VALUE", help="A model setting, such as decoding.method=greedy."),
    ] = None,
    images: Images = None,
    instances: Instances = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Predict a scene graph for each photo."""
    from lfsgg_core.settings import parse_overrides
    from lfsgg_core.suite.predicting import predict_to_files, read_scenes
    from lfsgg_core.training.runs import load_run

    notes = predict_to_files(
        load_run(run),
        read_scenes(photos, images=images, instances=instances, encoding=encoding, sheet=sheet),
        out=out,
        draw=draw,
        split=split,
        mode=mode and mode.value,  # type: ignore[arg-type]
        k=k,
        overrides=parse_overrides(parameters or []),
    )
    for note in notes:
        typer.echo(note)
