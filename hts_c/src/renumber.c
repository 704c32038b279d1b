/* Numbering the true nodes by colour refinement, so that a search which the budget cuts short
 * still gives the same answer however the caller numbered objects and ordered true relations.
 *
 * Where refinement cannot tell nodes apart, one of them is singled out. They are almost always
 * interchangeable then; in the rare graphs where they are not, only unfinished searches differ. */
#include "network.h"

/* The low bits of a colour are free, to carry a node through a sort. */
#define NODE_MASK ((uint64_t)2 * HTS_MAX_OBJECTS - 1)
_Static_assert((HTS_MAX_OBJECTS & (HTS_MAX_OBJECTS - 1)) == 0, "the mask needs a power of two");

#define BUDGET_SHARE 8

static bool same_colour(uint64_t a, uint64_t b) { return (a ^ b) <= NODE_MASK; }

/* Mix its neighbours' colours into each node's. `order` receives the nodes, sorted by colour. */
static void refine(const hts_network *net, uint64_t *colour, uint64_t *order)
{
    int32_t first = net->predicted_nodes, count = net->node_count - first;
    for (int32_t i = 0; i < count; i++) order[i] = colour[i];
    for (int32_t i = net->predicted_edges; i < net->edge_count; i++) {
        const hts_edge *edge = &net->edges[i];
        for (int end = 0; end < 2; end++)
            order[edge->end[end] - first] +=
                hts_mix(colour[edge->end[!end] - first] + (uint64_t)(2 * edge->kind + end + 1));
    }
    for (int32_t i = 0; i < count; i++) {
        colour[i] = hts_mix(order[i]);
        order[i] = (colour[i] & ~NODE_MASK) | (uint64_t)i;
    }
    hts_sort(order, count);
}

void hts_renumber_true_nodes(hts_work *work, hts_network *net)
{
    int32_t first = net->predicted_nodes, count = net->node_count - first;
    uint64_t *colour = HTS_NEW(work, uint64_t, count), *order = HTS_NEW(work, uint64_t, count);
    int32_t *number = HTS_NEW(work, int32_t, count), *object = HTS_NEW(work, int32_t, count);
    if (work->status != HTS_OK) return;

    int32_t alike_before = count;
    do {
        refine(net, colour, order);
        work->steps += 2 * (net->edge_count - net->predicted_edges) + 16 * count;
        int32_t alike = 0, one_of_them = HTS_NONE;
        for (int32_t i = 1; i < count; i++)
            if (same_colour(order[i - 1], order[i])) {
                alike++;
                one_of_them = (int32_t)(order[i] & NODE_MASK);
            }
        if (alike == 0) break;
        if (alike >= alike_before) colour[one_of_them] = ~colour[one_of_them];
        alike_before = alike;
    } while (!hts_must_stop(work) && work->steps < work->step_limit / BUDGET_SHARE);

    for (int32_t i = 0; i < count; i++) {
        int32_t old = (int32_t)(order[i] & NODE_MASK);
        number[old] = first + i;
        object[i] = net->object[first + old];
    }
    for (int32_t i = 0; i < count; i++) net->object[first + i] = object[i];
    for (int32_t i = net->predicted_edges; i < net->edge_count; i++)
        for (int end = 0; end < 2; end++)
            net->edges[i].end[end] = number[net->edges[i].end[end] - first];
}
