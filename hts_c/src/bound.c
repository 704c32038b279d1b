/* An upper bound on what a partial mapping can still score, after Gilmore and Lawler.
 *
 * Each free pair of nodes is valued at the edges that it would hit towards nodes already paired,
 * and half of those that it could hit towards free nodes if they all fell right. The best
 * assignment of those values within each block is the bound. It is exact once no edge joins two
 * free nodes, so the search never has to branch on the leaves of a star. */
#include "solver.h"

static int32_t gather_free(hts_solver *s, int32_t block, int side)
{
    hts_list nodes = hts_list_at(s->net.block_nodes, 2 * block + side);
    int32_t count = 0;
    for (int32_t i = 0; i < nodes.count; i++)
        if (s->partner[nodes.items[i]] == HTS_FREE) s->free_nodes[side][count++] = nodes.items[i];
    return count;
}

static void clear_block(hts_solver *s, int32_t block)
{
    for (int32_t at = s->net.block_nodes.starts[2 * block];
         at < s->net.block_nodes.starts[2 * block + 2]; at++) {
        int32_t node = s->net.block_nodes.items[at];
        bool is_free = s->partner[node] == HTS_FREE;
        s->proposal[node] = is_free ? HTS_NONE : s->partner[node];
        s->price[node] = s->undecided[node] = 0;
        s->work->steps++;
        if (!is_free || hts_side_of(&s->net, node) == HTS_TRUE) continue;
        int32_t width = hts_candidates(&s->net, node).count;
        for (int32_t i = 0; i < width; i++) s->value[s->net.cell_offset[node] + i] = 0;
        s->work->steps += width;
    }
}

/* Credit an edge with one paired end to the pairs that would complete it. Returns what the edge
 * has scored already. */
static int64_t value_paired_edge(hts_solver *s, int32_t index)
{
    const hts_network *net = &s->net;
    const hts_edge *edge = &net->edges[index];
    int64_t worth = 2 * (int64_t)s->weight[index];
    int paired = s->partner[edge->end[HTS_SUBJECT]] >= 0 ? HTS_SUBJECT : HTS_OBJECT;
    int32_t anchor = s->partner[edge->end[paired]], loose = edge->end[!paired];
    if (worth == 0 || anchor < 0) return 0;
    s->work->steps += 2;
    if (s->partner[loose] != HTS_FREE) return hts_edge_hits(net, index, s->partner) ? worth : 0;

    int32_t role = 2 * edge->kind + paired;
    for (int32_t at = hts_find_arc(net, anchor, hts_make_arc(role, 0));
         at < net->arc_starts[anchor + 1] && hts_arc_role(net->arcs[at]) == role; at++) {
        s->value[hts_cell(net, loose, hts_arc_node(net->arcs[at]))] += worth;
        s->work->steps++;
    }
    return 0;
}

/* Count, for each node of one side, its edges of a kind to free nodes with itself at `end`. */
static int32_t tally_free_edges(hts_solver *s, int32_t kind, int end, int side)
{
    hts_list edges = hts_list_at(s->net.edges_by_kind, 2 * kind + side);
    int32_t count = 0;
    for (int32_t i = 0; i < edges.count; i++) {
        const hts_edge *edge = &s->net.edges[edges.items[i]];
        int32_t node = edge->end[end], weight = s->weight[edges.items[i]];
        if (!weight || s->partner[node] != HTS_FREE || s->partner[edge->end[!end]] != HTS_FREE)
            continue;
        if (s->tally[node]++ == 0) s->free_nodes[side][count++] = node;
        s->heavy_tally[node] += weight > 1;
    }
    s->work->steps += edges.count;
    return count;
}

static void value_free_edges(hts_solver *s, int32_t kind, int end)
{
    int32_t rows = tally_free_edges(s, kind, end, HTS_PREDICTED);
    int32_t columns = rows > 0 ? tally_free_edges(s, kind, end, HTS_TRUE) : 0;
    int64_t extra = s->heavy - 1;
    for (int32_t i = 0; i < rows; i++) {
        int32_t row = s->free_nodes[HTS_PREDICTED][i];
        int32_t all = s->tally[row], heavy = s->heavy_tally[row];
        for (int32_t j = 0; j < columns; j++) {
            int32_t column = s->free_nodes[HTS_TRUE][j], room = s->tally[column];
            s->value[hts_cell(&s->net, row, column)] +=
                HTS_MIN(all, room) + extra * HTS_MIN(heavy, room);
        }
        if (columns > 0) s->undecided[row] += all;
        s->tally[row] = s->heavy_tally[row] = 0;
    }
    for (int32_t j = 0; j < columns; j++) {
        int32_t column = s->free_nodes[HTS_TRUE][j];
        s->undecided[column] += s->tally[column];
        s->tally[column] = 0;
    }
    s->work->steps += (int64_t)rows * columns;
}

static int64_t assign_block(hts_solver *s, int32_t block)
{
    int32_t count[2] = {gather_free(s, block, HTS_PREDICTED), gather_free(s, block, HTS_TRUE)};
    for (int32_t i = 0; i < count[HTS_PREDICTED]; i++)
        for (int32_t j = 0; j < count[HTS_TRUE]; j++) {
            int32_t cell =
                hts_cell(&s->net, s->free_nodes[HTS_PREDICTED][i], s->free_nodes[HTS_TRUE][j]);
            if (s->closed[cell]) s->value[cell] = 0;
        }
    s->work->steps += (int64_t)count[0] * count[1];
    int fewer = count[HTS_TRUE] < count[HTS_PREDICTED] ? HTS_TRUE : HTS_PREDICTED;
    hts_list rows = {s->free_nodes[fewer], count[fewer]};
    return hts_assign(s, rows, s->free_nodes[!fewer], count[!fewer]);
}

int64_t hts_bound(hts_solver *s)
{
    int64_t bound = 0;
    for (int32_t i = 0; i < s->blocks.count; i++) clear_block(s, s->blocks.items[i]);
    for (int32_t i = 0; i < s->edges.count && !hts_must_stop(s->work); i++)
        bound += value_paired_edge(s, s->edges.items[i]);
    for (int32_t i = 0; i < s->kinds.count && !hts_must_stop(s->work); i++)
        for (int end = 0; end < 2; end++) value_free_edges(s, s->kinds.items[i], end);
    for (int32_t i = 0; i < s->blocks.count; i++) bound += assign_block(s, s->blocks.items[i]);
    return bound;
}
