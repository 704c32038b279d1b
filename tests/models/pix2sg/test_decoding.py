from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from lfsgg_core import InputError, Vocabulary
from lfsgg_core.models.base import Batch
from lfsgg_core.models.pix2sg.consensus import align
from lfsgg_core.models.pix2sg.generation import generate, greedy, nucleus, sampler
from lfsgg_core.models.pix2sg.ranked import first_quintuples, score_relations

METHODS = ["ranked", "greedy", "nucleus"]


def full_pass(model, encoded, quintuples):
    """[S, n, 5] -> [S, 5 n, tokens], with no cache."""
    body = torch.tensor(quintuples + model.tokens.offsets).flatten(1)
    start = torch.full((len(body), 1), model.tokens.start)
    return model.network(encoded, torch.cat([start, body[:, :-1]], dim=1))


@pytest.mark.parametrize(("steering", "views"), [(False, 1), (True, 1), (True, 2)])
def test_cached_decoding_equals_the_full_forward_pass(untrained, steering, views):
    model, batch = untrained({"steering": steering, "views": views})
    encoded, trace = model.encode(batch), []
    choose = sampler(torch.rand(6, 40))
    written = generate(model.network, encoded, choose, 8, samples=2, grammar=False, trace=trace)
    logits = full_pass(model, encoded, np.stack([w.quintuples for w in written]))
    assert len(trace) == 40
    for position, cached in enumerate(trace):
        expected = logits[:, position, model.tokens.slots[position % 5]]
        torch.testing.assert_close(cached, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_batched_equals_single(untrained, method):
    model, batch = untrained({"decoding.method": method, "decoding.stop": False})
    for index, together in enumerate(model.predict(batch)):
        (alone,) = model.predict(Batch([batch.graphs[index]], batch.pixels[index, None]))
        assert len(alone.relations) == 12
        assert alone.triplets() == together.triplets()
        np.testing.assert_allclose(alone.scores, together.scores, rtol=1e-3)


@pytest.mark.parametrize("method", ["ranked", "nucleus"])
def test_a_seed_repeats_and_another_differs(untrained, method):
    def scores(seed):
        options = {"decoding.method": method, "decoding.stop": False, "decoding.seed": seed}
        model, batch = untrained(options)
        return [graph.scores.tolist() for graph in model.predict(batch)]

    assert scores(1) == scores(1) != scores(2)


@pytest.mark.parametrize("grammar", [True, False])
def test_only_the_grammar_prevents_loops_and_skipped_ids(untrained, grammar):
    model, batch = untrained({"steering": False})
    choose = sampler(torch.rand(60, 50))
    written = generate(model.network, model.encode(batch), choose, 10, samples=20, grammar=grammar)
    loops = skips = 0
    for quintuples, _ in written:
        loops += (quintuples[:, :2] == quintuples[:, 2:4]).all(axis=1).sum()
        seen = set()
        for label, number in quintuples[:, :4].reshape(-1, 2).tolist():
            skips += number > 0 and (label, number - 1) not in seen
            seen.add((label, number))
    assert (loops > 0, skips > 0) == (not grammar, not grammar)


@pytest.mark.parametrize(("end_logit", "length"), [(100, 0), (-100, 7)])
def test_decoding_stops_at_the_end_token(untrained, end_logit, length):
    model, batch = untrained()
    model.network.decoder.logits.bias[model.tokens.end] = end_logit
    written = generate(model.network, model.encode(batch), greedy, 7, stop=True)
    assert [len(sequence.quintuples) for sequence in written] == [length] * 3


def test_the_nucleus_keeps_the_token_that_crosses_the_threshold():
    logits = torch.tensor([[0.1, 0.5, 0.04, 0.36]]).log().expand(960, 4)
    noise = ((torch.arange(960) + 0.5) / 960)[:, None].expand(960, 5)
    choose, first = nucleus(noise, top_p=0.9, temperature=1.0), torch.tensor([0])
    assert choose(logits, first, 0).flatten().bincount(minlength=4).tolist() == [100, 500, 0, 360]
    assert set(choose(logits, first, 4).flatten().tolist()) == {1}


def test_the_first_quintuple_search_equals_enumeration(untrained):
    model, batch = untrained()
    encoded = model.encode(replace(batch, pixels=batch.pixels[:1]))
    every = np.array([(s, 0, o, s == o, p) for s, o, p in product(range(3), repeat=3)])
    logits, end = full_pass(model, encoded, every[:, None]), model.tokens.end
    chances = np.ones(27)
    for slot, tokens in ((0, slice(end + 1)), (2, slice(end)), (4, model.tokens.slots[4])):
        chances *= logits[:, slot, tokens].softmax(1).numpy()[range(27), every[:, slot]]
    (firsts,), (shares,) = first_quintuples(model.network, encoded, 10)
    best = np.argsort(-chances)[:10]
    assert firsts.tolist() == every[best].tolist()
    np.testing.assert_allclose(shares, chances[best], rtol=1e-4)


def test_samples_of_one_graph_agree_once_aligned():
    man, hat, horse, wears, rides = 0, 1, 2, 0, 1
    one = np.array([(man, 0, hat, 0, wears), (man, 1, horse, 0, rides)])
    other = np.array([(man, 0, horse, 0, rides), (man, 1, hat, 0, wears)])
    voters = align([one, other, other, one, one[:0]], Vocabulary(("a", "b", "c"), ("p", "q")))
    assert len({frozenset(voter) for voter in voters[:4]}) == 1
    assert {quintuple[1] for quintuple in voters[0]} == {0, 1}
    assert voters[4] == []


def test_votes_divide_a_triplets_share_among_instances():
    first, second = (0, 0, 1, 0, 0), (0, 1, 1, 1, 0)
    voters = [[first, second], [first, second]]
    scores = score_relations(np.array([first]), np.array([0.5]), voters, first_weight=0.5)
    # Two relations a graph, half of them this triplet; its instances have 2 + 1 and 2 votes.
    assert scores == pytest.approx({first: 0.5 + 0.5 * 3 / 5, second: 0.5 + 0.5 * 2 / 5})


def test_a_mode_or_too_long_a_sequence_is_refused(untrained):
    model, batch = untrained()
    with pytest.raises(InputError, match="for HierMotif"):
        model.predict(batch, "predcls")
    with pytest.raises(InputError, match="300 quintuples"):
        untrained({"decoding.method": "greedy", "decoding.relations": 301})
