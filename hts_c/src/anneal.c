/* Simulated annealing, for the parts that the exact search cannot finish. It proves nothing, but
 * on such parts it finds far better mappings than a tree search does. */
#include <string.h>

#include "solver.h"

/* The odds against accepting the loss of one hit rise from HOT to COLD in each round. */
#define HOT 4
#define COLD 4096
#define FIRST_MOVES_PER_STAGE 64

static int32_t random_below(uint64_t *state, int32_t limit)
{
    *state += 0x9e3779b97f4a7c15u;
    return (int32_t)((hts_mix(*state) >> 32) * (uint32_t)limit >> 32);
}

/* Twice the hits on the edges of a predicted node. A loop has two arcs, and other edges one. */
static int32_t hits_at(hts_solver *s, int32_t node)
{
    const hts_network *net = &s->net;
    int32_t hits = 0;
    for (int32_t at = net->arc_starts[node]; at < net->arc_starts[node + 1]; at++) {
        int32_t far = hts_arc_node(net->arcs[at]);
        if (hts_has_arc(net, s->proposal[node], hts_arc_role(net->arcs[at]), s->proposal[far]))
            hits += far == node ? 1 : 2;
    }
    s->work->steps += 2 * (net->arc_starts[node + 1] - net->arc_starts[node]);
    return hits;
}

/* Change the partner of a predicted node, and return the hits that this gains. */
static int32_t move(hts_solver *s, int32_t node, int32_t to)
{
    if (node == HTS_NONE) return 0;
    int32_t before = hits_at(s, node);
    s->proposal[node] = to;
    return (hits_at(s, node) - before) / 2;
}

static void pair(int32_t *partner, int32_t a, int32_t b)
{
    if (a != HTS_NONE) partner[a] = b;
    if (b != HTS_NONE) partner[b] = a;
}

/* A partner for one end of an edge: half the time, one that makes the edge hit. */
static int32_t draw_partner(hts_solver *s, uint64_t *random, const hts_edge *edge, int end)
{
    const hts_network *net = &s->net;
    int32_t anchor = s->proposal[edge->end[!end]], role = 2 * edge->kind + !end;
    if (anchor != HTS_NONE && random_below(random, 2)) {
        int32_t first = hts_find_arc(net, anchor, hts_make_arc(role, 0));
        int32_t count = hts_find_arc(net, anchor, hts_make_arc(role + 1, 0)) - first;
        if (count > 0) return hts_arc_node(net->arcs[first + random_below(random, count)]);
    }
    hts_list candidates = hts_candidates(net, edge->end[end]);
    return candidates.items[random_below(random, candidates.count)];
}

static int32_t try_swap(hts_solver *s, uint64_t *random, int32_t odds)
{
    const hts_edge *edge = &s->net.edges[s->edges.items[random_below(random, s->edges.count)]];
    int end = random_below(random, 2);
    int32_t node = edge->end[end], to = draw_partner(s, random, edge, end);
    int32_t from = s->proposal[node], displaced = s->proposal[to];
    s->work->steps += 12;
    if (to == from) return 0;

    int32_t gain = move(s, node, to);
    gain += move(s, displaced, from);
    bool accept = true;
    for (int32_t loss = gain; loss < 0 && accept; loss++) accept = random_below(random, odds) == 0;
    pair(s->proposal, node, accept ? to : from);
    pair(s->proposal, displaced, accept ? from : to);
    return accept ? gain : 0;
}

void hts_anneal(hts_solver *s, int64_t ceiling)
{
    uint64_t random = (uint64_t)s->work->steps;
    int64_t score = s->best_score;
    memcpy(s->proposal, s->best, (size_t)s->net.node_count * sizeof *s->best);
    for (int64_t moves = FIRST_MOVES_PER_STAGE;; moves *= 2)
        for (int32_t odds = HOT; odds <= COLD; odds += odds / 2)
            for (int64_t i = 0; i < moves; i++) {
                if (s->best_score >= ceiling || hts_must_stop(s->work)) return;
                score += try_swap(s, &random, odds);
                if (score > s->best_score) hts_keep_if_best(s, s->proposal);
            }
}
