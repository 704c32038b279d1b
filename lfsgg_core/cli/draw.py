"""`lfsgg draw`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lfsgg_core.cli.reading import Encoding, Images, Instances, Sheet
from lfsgg_core.errors import InputError

app = typer.Typer()


@app.command()
def draw(
    graphs: Annotated[Path, Argument(help="A dataset or a file of graphs, true or predicted.")],
    out: Annotated[Path, Option(help="The picture to write: .svg, .png, .pdf or .dot.")],
    id: Annotated[str | None, Option(help="The scene to draw. [default: the first]")] = None,
    against: Annotated[
        Path | None, Option(help="True graphs: mark each relation as a hit, missed or extra.")
    ] = None,
    photo: Annotated[bool, Option("--photo", help="Draw it on or beside its photo.")] = False,
    k: Annotated[int | None, Option("--k", min=1, help="Keep only the best k relations.")] = None,
    scores: Annotated[bool, Option("--scores", help="Print each relation's score.")] = False,
    images: Images = None,
    instances: Instances = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Draw one scene graph: alone, with its photo, or against the truth."""
    from lfsgg_core.datasets import read_graphs
    from lfsgg_core.drawing import draw_graph
    from lfsgg_core.drawing.comparison import true_partner

    options: dict[str, Any] = {
        "annotated": True,
        "images": images,
        "instances": instances,
        "encoding": encoding,
        "sheet": sheet,
    }
    truths = None if against is None else read_graphs(against, **options)
    scenes = read_graphs(graphs, truth=truths, **options)
    if not scenes:
        raise InputError(f"{graphs}: there is no scene to draw")
    graph = scenes[0 if id is None else id]
    truth = None if truths is None else true_partner(truths, scenes, graph.id)
    out = out.expanduser()
    for scene in filter(None, (graph, truth)):
        if out.resolve() in {path.resolve() for path in (*scene.images, scene.depth) if path}:
            raise InputError(f"{out}: this is an image of scene {scene.id!r}; choose another --out")
    draw_graph(graph, against=truth, photo=photo, k=k, scores=scores).save(out)
    hint = f" (the first of {len(scenes):,}; choose with --id)" * (id is None and len(scenes) > 1)
    typer.echo(f"{out}: scene {graph.id!r}{hint}")
