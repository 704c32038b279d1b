"""Looking inside Pix2SG while it writes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lfsgg_core.drawing.diagrams.pix2sg import architecture_diagram, sequence_diagram
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.views import Decoding, Step, View, decoding_view
from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.suite.lessons.stages import backbone_stage, stage

if TYPE_CHECKING:
    from lfsgg_core.models.base import Batch
    from lfsgg_core.models.pix2sg.model import Pix2SG

MOST_RELATIONS = 12
_DRAWN_RELATIONS = 6
_METHODS = ("nucleus", "greedy")


def decoding(model: "Pix2SG", scene: SceneGraph, relations: int = 6) -> View:
    """The paper's two rules, nucleus and greedy, each writing up to so many relations."""
    from lfsgg_core.training.prediction import batch_of

    if not 1 <= relations <= MOST_RELATIONS:
        raise InputError(f"relations must be from 1 to {MOST_RELATIONS}, not {relations}")
    batch, settings = batch_of(model.eval(), [scene]), model.settings.decoding
    decodings = [_decoded(model, batch, method=method, relations=relations) for method in _METHODS]
    return decoding_view(scene, decodings, settings.top_p, settings.temperature)


def graph_to_sequence(model: "Pix2SG", scene: SceneGraph) -> Plot:
    """The scene's first few relations as the model's training sequence."""
    from lfsgg_core.models.pix2sg.tokens import to_quintuples

    graph = scene.top(_DRAWN_RELATIONS)
    graph = _in_order_of_appearance(graph.in_vocabulary(model.vocabulary))
    tokens, names = model.tokens, model.tokens.names()
    quintuples = to_quintuples(graph)
    # Training leaves out what it has no instance token for. A prefix keeps its numbering.
    fits = (quintuples[:, [1, 3]] < tokens.instances).all(axis=1).cumprod().astype(bool)
    ids = [tokens.start, *(quintuples[fits] + tokens.offsets).ravel().tolist(), tokens.end]
    graph = graph.select_relations(fits).without_unrelated_objects()
    return sequence_diagram(graph, [(names[token], token) for token in ids])


def pix2sg_architecture(model: "Pix2SG", scene: SceneGraph) -> Plot:
    import torch

    from lfsgg_core.training.prediction import batch_of

    batch, settings, network = batch_of(model.eval(), [scene]), model.settings, model.network
    with torch.inference_mode():
        features = model.feature_maps(batch)[0].float().cpu().numpy()
    steps = _decoded(model, batch, method="greedy", relations=1, stop=False).steps
    pooled = f", pooled {settings.pool} × {settings.pool}" * (settings.pool > 1)
    depth = _layers(settings.encoder_layers) if settings.encoder_layers else "linear"
    encoder = [
        f"{steps[0].attention.size} image tokens{pooled}",
        f"{depth}, width {settings.width}",
    ]
    decoder = [
        f"{_layers(settings.decoder_layers)}, {settings.heads} heads, {len(model.tokens)} symbols",
        "attends to its own past and to the image",
        *["adds training counts and a class probe to its logits"] * settings.steering,
    ]
    stages = (
        backbone_stage(model.backbone),
        stage("Encoder", encoder, network.project, network.encoder),
        stage("Decoder", decoder, network.decoder),
    )
    written = [(step.options[step.choice], float(step.chances[step.choice])) for step in steps]
    return architecture_diagram(scene, features, stages, written)


def _decoded(model: "Pix2SG", batch: "Batch", **changes: Any) -> Decoding:
    """The first scene's sequence, under the model's decoding settings with these changes."""
    import torch

    from lfsgg_core.models.pix2sg.attention import attention, token_attention
    from lfsgg_core.models.pix2sg.generation import nucleus_of
    from lfsgg_core.models.pix2sg.tokens import OBJECT_CLASS, SLOTS, SUBJECT_CLASS, to_graph

    settings = model.settings.decoding.changed(changes)
    method, relations = settings.method, settings.relations
    trace: list[Any] = []
    with torch.inference_mode():
        encoded = model.encode(batch)
        ((written, _),) = model.write(encoded, [batch.graphs[0].id], settings, trace)
        # A sequence that ends early has one more step, which opens a quintuple with the end token.
        ending = np.array([[model.tokens.end, 0, 0, 0, 0]] * (len(written) < relations), np.int64)
        quintuples = np.concatenate([written, ending.reshape(-1, SLOTS)])
        maps = token_attention(model, encoded, quintuples).reshape(-1, *encoded.grid).numpy()

    names, steps = model.tokens.names(), []
    for position, logits in enumerate(trace):
        slot, nucleus = position % SLOTS, 0
        if method == "nucleus" and slot in (SUBJECT_CLASS, OBJECT_CLASS):
            nucleus = int(
                nucleus_of(logits, settings.top_p, settings.temperature)[0].count_nonzero()
            )
            logits = logits / settings.temperature
        options = names[model.tokens.offsets[slot] :][: logits.shape[1]]
        chances, choice = logits.softmax(1)[0].cpu().numpy(), int(quintuples.flat[position])
        steps.append(Step(options, chances, choice, nucleus, maps[position]))
    graph = to_graph(written, model.vocabulary)
    return Decoding(method, steps, graph, attention(model, batch, graph).parts)


def _in_order_of_appearance(graph: SceneGraph) -> SceneGraph:
    """Only related objects, ordered so that their names have the sequence's instance numbers."""
    ends = graph.relations[:, [SUBJECT, OBJECT]].ravel().tolist()
    return graph.select_objects(np.array(list(dict.fromkeys(ends)), np.intp))


def _layers(count: int) -> str:
    return f"{count} layer{'s' * (count != 1)}"
