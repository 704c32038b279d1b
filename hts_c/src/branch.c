/* Depth-first branch and bound that answers one question: can a mapping reach this score? */
#include <stdlib.h>

#include "solver.h"

static hts_list nodes_of(const hts_solver *s, int32_t block)
{
    const int32_t *starts = &s->net.block_nodes.starts[2 * block];
    return (hts_list){s->net.block_nodes.items + starts[0], starts[2] - starts[0]};
}

void hts_keep_if_best(hts_solver *s, const int32_t *partner)
{
    int64_t score = 0;
    for (int32_t i = 0; i < s->edges.count; i++)
        if (hts_edge_hits(&s->net, s->edges.items[i], partner))
            score += s->weight[s->edges.items[i]];
    s->work->steps += 2 * s->edges.count;
    if (score <= s->best_score) return;
    s->best_score = score;
    for (int32_t i = 0; i < s->blocks.count; i++) {
        hts_list nodes = nodes_of(s, s->blocks.items[i]);
        for (int32_t j = 0; j < nodes.count; j++) s->best[nodes.items[j]] = partner[nodes.items[j]];
    }
}

/* Whether swapping two nodes of one side leaves its graph as it was. */
static bool interchangeable(hts_solver *s, int32_t a, int32_t b)
{
    const hts_network *net = &s->net;
    const int32_t *starts = net->arc_starts;
    s->work->steps++;
    if (starts[a + 1] - starts[a] != starts[b + 1] - starts[b]) return false;
    for (int32_t at = starts[a]; at < starts[a + 1]; at++) {
        int32_t far = hts_arc_node(net->arcs[at]);
        s->work->steps += 2;
        if (!hts_has_arc(net, b, hts_arc_role(net->arcs[at]), far == a ? b : far == b ? a : far))
            return false;
    }
    return true;
}

void hts_find_twins(hts_solver *s)
{
    for (int32_t list = 0; list < 2 * s->blocks.count; list++) {
        hts_list nodes = hts_list_at(s->net.block_nodes, 2 * s->blocks.items[list / 2] + list % 2);
        for (int32_t i = 0; i < nodes.count; i++) {
            int32_t node = nodes.items[i];
            s->twin[node] = node;
            for (int32_t j = 0; j < i && s->twin[node] == node && !hts_must_stop(s->work); j++) {
                int32_t earlier = nodes.items[j];
                if (s->twin[earlier] == earlier && interchangeable(s, earlier, node))
                    s->twin[node] = earlier;
            }
        }
    }
}

/* Twins are only alike while their edges weigh the same. */
static int32_t twin_of(const hts_solver *s, int32_t node)
{
    return s->reweighted[node] ? HTS_NONE : s->twin[node];
}

/* Write the partners of `node` that give up no more than `spare` of the bound on top of the
 * branch stack, and close the cells of the others. Returns how many there are. */
static int32_t list_branches(hts_solver *s, int32_t node, int64_t spare)
{
    hts_list candidates = hts_candidates(&s->net, node);
    hts_branch *branches = s->branches + s->branch_count;
    int32_t count = 0, open = 0;
    for (int32_t i = 0; i < candidates.count; i++) {
        int32_t other = candidates.items[i], cell = hts_cell(&s->net, node, other);
        if (s->partner[other] != HTS_FREE || s->value[cell] == 0) continue;
        int64_t loss = s->price[node] + s->price[other] - s->value[cell];
        if (loss > spare) {
            if (!s->closed[cell]) s->closed_cells[s->closed_count++] = cell;
            s->closed[cell] = true;
            continue;
        }
        open++;
        int32_t twin = twin_of(s, other);
        if (twin == HTS_NONE || s->tally[twin]++ == 0)
            branches[count++] = (hts_branch){loss, s->value[cell], other};
    }
    for (int32_t i = 0; i < count; i++) s->tally[s->twin[branches[i].partner]] = 0;
    s->work->steps += candidates.count;
    if (s->price[node] > spare) return count;

    /* Staying unmatched gains nothing if the node's rivals cannot take all of its candidates. */
    hts_list own = hts_list_at(s->net.block_nodes,
                               2 * s->net.block[node] + hts_side_of(&s->net, node));
    int32_t rivals = -1;
    for (int32_t i = 0; i < own.count; i++) rivals += s->partner[own.items[i]] == HTS_FREE;
    s->work->steps += own.count;
    if (open <= rivals) branches[count++] = (hts_branch){s->price[node], 0, HTS_NONE};
    return count;
}

/* The free node, of either side, that settles the most edges for the fewest branches. */
static int32_t choose_node(hts_solver *s, int64_t spare)
{
    int32_t chosen = HTS_NONE;
    int64_t chosen_branches = 0, chosen_edges = 0;
    for (int32_t i = 0; i < s->blocks.count; i++) {
        hts_list nodes = nodes_of(s, s->blocks.items[i]);
        for (int32_t j = 0; j < nodes.count; j++) {
            int32_t node = nodes.items[j];
            if (s->undecided[node] == 0) continue;
            int64_t branches = list_branches(s, node, spare);
            int64_t edges = s->undecided[node];
            if (chosen == HTS_NONE || branches * chosen_edges < chosen_branches * edges) {
                chosen = node;
                chosen_branches = branches;
                chosen_edges = edges;
            }
        }
    }
    return chosen;
}

static int most_promising_first(const void *left, const void *right)
{
    const hts_branch *a = left, *b = right;
    if (a->loss != b->loss) return a->loss < b->loss ? -1 : 1;
    if (a->value != b->value) return a->value > b->value ? -1 : 1;
    return a->partner - b->partner;
}

static bool explore(hts_solver *s, int64_t target, int64_t *bound)
{
    int64_t doubled = hts_bound(s);
    if (hts_must_stop(s->work)) return false;
    if (bound) *bound = HTS_MIN(*bound, doubled / 2);
    if (doubled < 2 * target && !bound) return true;
    hts_keep_if_best(s, s->proposal);
    if (doubled < 2 * target || s->best_score >= target) return true;

    /* The proposal fell short of the bound, so some edge joins two free nodes. */
    int32_t closed_before = s->closed_count;
    int32_t node = choose_node(s, doubled - 2 * target);
    int32_t count = list_branches(s, node, doubled - 2 * target);
    hts_branch *branches = s->branches + s->branch_count;
    qsort(branches, (size_t)count, sizeof *branches, most_promising_first);
    s->branch_count += count;
    bool in_budget = true;
    for (int32_t i = 0; i < count && in_budget && s->best_score < target; i++) {
        int32_t other = s->partner[node] = branches[i].partner;
        if (other != HTS_NONE) s->partner[other] = node;
        in_budget = explore(s, target, NULL);
        if (other != HTS_NONE) s->partner[other] = HTS_FREE;
    }
    s->partner[node] = HTS_FREE;
    s->branch_count -= count;
    while (s->closed_count > closed_before) s->closed[s->closed_cells[--s->closed_count]] = false;
    return in_budget;
}

bool hts_reach(hts_solver *s, int64_t target, int64_t *ceiling)
{
    if (!explore(s, target, ceiling)) return false;
    if (s->best_score < target) *ceiling = HTS_MIN(*ceiling, target - 1);
    return true;
}
