"""`lfsgg evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lfsgg_core.cli import reading

app = typer.Typer()


@app.command()
def evaluate(
    truth: Annotated[Path, Argument(help="A dataset or a file of true graphs.")],
    predictions: Annotated[Path, Argument(help="Predicted graphs, in any readable format.")],
    protocol: Annotated[
        str,
        Option(help="location-free, pix2sg-paper, boxes, hiermotif-paper, open-images or 4d-or."),
    ] = "location-free",
    split: Annotated[
        str | None, Option(help="The split to score, or all. [default: test, if there is one]")
    ] = None,
    k: Annotated[
        list[str] | None,
        Option("--k", metavar="N", help="Cut-offs; repeat it, or use commas. [default: 20,50,100]"),
    ] = None,
    seen: Annotated[
        Path | None,
        Option(help="Training graphs, for zero-shot recall. [default: the truth's train split]"),
    ] = None,
    branching: Annotated[
        int | None,
        Option(
            help="location-free, pix2sg-paper: match by the paper's Algorithm 1 with this "
            "branching. [default: exact matching; 3 in pix2sg-paper]"
        ),
    ] = None,
    budget: Annotated[
        int | None, Option(help="location-free, pix2sg-paper, 4d-or: search steps for one scene.")
    ] = None,
    merge_boxes: Annotated[
        bool | None,
        Option(
            help="location-free, pix2sg-paper: true boxes of one class with IoU > 0.5 are one "
            "instance. [default: on in pix2sg-paper]"
        ),
    ] = None,
    per_pair: Annotated[
        int | None,
        Option(help="boxes: predicates ranked for each ordered pair; 0 is no limit. [default: 1]"),
    ] = None,
    synonyms: Annotated[
        bool | None, Option(help="hiermotif-paper: accept synonymous classes. [default: on]")
    ] = None,
    pooled: Annotated[
        bool | None, Option(help="hiermotif-paper: pool all true relations. [default: on]")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object, in fractions.")] = False,
    per_predicate: Annotated[
        bool, Option("--per-predicate", help="Add a table by predicate; JSON always has it.")
    ] = False,
    per_image: Annotated[bool, Option("--per-image", help="Add each image's results.")] = False,
    instances: reading.Instances = None,
    encoding: reading.Encoding = None,
    sheet: reading.Sheet = None,
    images: reading.Images = None,
    top_classes: reading.TopClasses = None,
    top_predicates: reading.TopPredicates = None,
    resized_to: reading.ResizedTo = None,
    unconstrained: Annotated[
        bool | None,
        Option(
            "--unconstrained/--constrained",
            help="Prediction dumps: read more than a pair's best predicate. "
            "[default: on in the box protocols]",
        ),
    ] = None,
) -> None:
    """Score predicted scene graphs against true ones."""
    from lfsgg_core import metrics, read_graphs

    try:
        cut_offs = [int(part) for value in k or () for part in value.split(",")]
    except ValueError:
        raise typer.BadParameter("give whole numbers, as in 20,50", param_hint="--k") from None
    if unconstrained is None:
        # These limit the predicates of a pair themselves, and ng-R would be wrong without the rest.
        unconstrained = protocol in metrics.BOX_PROTOCOLS
    shared = reading.given(
        instances=instances, encoding=encoding, sheet=sheet, resized_to=resized_to
    )
    shared |= {"annotated": True, "images": images}
    truths = read_graphs(truth, top_classes=top_classes, top_predicates=top_predicates, **shared)
    predicted = read_graphs(predictions, truth=truths, unconstrained=unconstrained, **shared)
    options = reading.given(
        k=cut_offs,
        seen=seen and read_graphs(seen, **shared),
        branching=branching,
        budget=budget,
        merge_boxes=merge_boxes,
        per_pair=per_pair,
        synonyms=synonyms,
        pooled=pooled,
    )
    result = metrics.evaluate(truths, predicted, protocol, split=split, **options)
    if as_json:
        typer.echo(result.to_json(per_image=per_image))
    else:
        typer.echo(result.to_text(per_predicate=per_predicate, per_image=per_image))
