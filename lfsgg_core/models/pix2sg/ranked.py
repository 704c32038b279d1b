"""Ranked decoding: score each relation by how likely it is to be in the graph.

Training shuffles the relations, so the chance that a sequence opens with a class triplet is that
triplet's expected share of the graph, and a small search finds it without sampling noise. But a
first quintuple cannot tell one `person` from another. Short sampled sequences can: they are
renumbered to agree with one another and then vote, which both scores relations and says how a
triplet's share divides among instances.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from operator import itemgetter

import numpy as np
import torch
from numpy.typing import NDArray

from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.pix2sg.consensus import Quintuple, align
from lfsgg_core.models.pix2sg.generation import generate, sampler
from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.settings import DecodingSettings
from lfsgg_core.models.pix2sg.tokens import SLOTS, Quintuples, to_graph

_SUBJECTS = 32  # the width of the search over first quintuples


def decode_ranked(
    network: Network, encoded: Encoded, settings: DecodingSettings
) -> list[SceneGraph]:
    firsts, shares = first_quintuples(network, encoded, settings.relations)
    samples: list[Quintuples] = []
    if count := settings.samples:
        length = min(settings.sample_length, network.settings.max_quintuples)
        noise = _stratified(count, SLOTS * length, settings.seed).to(encoded.device)
        choose = sampler(noise.repeat(len(encoded), 1))
        written = generate(
            network,
            encoded,
            choose,
            length,
            samples=count,
            stop=True,
            grammar=settings.grammar,
            cuda_graph=settings.cuda_graph,
        )
        samples = [sequence.quintuples for sequence in written]
    graphs = []
    for scene in range(len(encoded)):
        voters = align(samples[scene * count : (scene + 1) * count], network.tokens.vocabulary)
        scores = score_relations(firsts[scene], shares[scene], voters, settings.first_weight)
        best = nlargest(settings.relations, scores.items(), key=itemgetter(1))
        best = [(quintuple, score) for quintuple, score in best if score > settings.min_score]
        quintuples = np.array([quintuple for quintuple, _ in best], np.int64).reshape(-1, SLOTS)
        ranking = np.array([score for _, score in best], np.float64)
        graphs.append(to_graph(quintuples, network.tokens.vocabulary, ranking))
    return graphs


def first_quintuples(
    network: Network, encoded: Encoded, count: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The likeliest opening quintuples [B, count, 5] and their probabilities [B, count]."""
    tokens, scenes = network.tokens, len(encoded)
    classes, ids, _, _, predicates = tokens.slots
    prefixes = torch.full((scenes, 1, 1), tokens.start, device=encoded.device)  # [B, beams, T]
    chances = torch.ones(scenes, 1, device=encoded.device)
    for slot, beams in (
        (slice(0, tokens.end + 1), _SUBJECTS),
        (classes, count),
        (predicates, count),
    ):
        logits = network(encoded, prefixes.flatten(0, 1))[:, -1, slot]
        # The end token takes its share of the first slot, and opens no quintuple.
        steps = logits.softmax(1)[:, : tokens.end if slot.start == 0 else None]
        joint = (chances[..., None] * steps.unflatten(0, (scenes, -1))).flatten(1)
        chances, best = joint.topk(min(beams, joint.shape[1]))
        parent, choice = best[..., None] // steps.shape[1], best[..., None] % steps.shape[1]
        prefixes = prefixes.take_along_dim(parent, dim=1)
        additions = [choice + slot.start]
        if slot != predicates:  # its id is the first, or the second after a subject of its class
            additions.append(ids.start + (prefixes[..., 1:2] == choice).sum(2, keepdim=True))
        prefixes = torch.cat([prefixes, *additions], dim=2)
    return prefixes[..., 1:].cpu().numpy() - tokens.offsets, chances.cpu().double().numpy()


def score_relations(
    firsts: Quintuples,
    shares: NDArray[np.float64],
    voters: Sequence[list[Quintuple]],
    first_weight: float,
) -> dict[Quintuple, float]:
    """How often each quintuple is expected in the graph, mixing the two estimates."""
    votes = Counter(quintuple for voter in voters for quintuple in voter)
    weight = first_weight if voters else 1.0
    size = max(1.0, votes.total() / max(1, len(voters)))
    instances: dict[tuple[int, int], Counter[tuple[int, int]]] = defaultdict(Counter)
    scores: dict[Quintuple, float] = defaultdict(float)
    for quintuple, count in votes.items():
        subject, subject_id, object_, object_id, _ = quintuple
        instances[subject, object_][subject_id, object_id] += count
        scores[quintuple] = (1 - weight) * count / len(voters)
    for (subject, subject_id, object_, object_id, predicate), share in zip(
        firsts.tolist(), shares.tolist(), strict=True
    ):
        # One more vote for the first instances serves a class pair that no sample drew.
        pairs = instances[subject, object_] + Counter({(subject_id, object_id): 1})
        for (i, j), count in pairs.items():
            scores[subject, i, object_, j, predicate] += (
                weight * size * share * count / pairs.total()
            )
    return scores


def _stratified(samples: int, steps: int, seed: int) -> torch.Tensor:
    """Uniform noise [samples, steps] whose every column covers [0, 1) evenly.

    All scenes share it, so a photo's graph does not depend on its name or its batch.
    """
    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.tile(np.arange(samples)[:, None], steps), axis=0)
    return torch.from_numpy((strata + 0.5) / samples).float()
