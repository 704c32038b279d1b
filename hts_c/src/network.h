/* The exact search's view of a scene: both graphs as one network, without the relations that
 * cannot hit, numbered in a way that does not depend on how the caller numbered objects. */
#ifndef HTS_NETWORK_H
#define HTS_NETWORK_H

#include "scene.h"

typedef struct {
    int32_t end[2], kind;
} hts_edge;

/* An edge as one of its ends sees it: its role, which is 2 * kind + that end, in the high half,
 * and the node at the far end in the low half. */
typedef uint64_t hts_arc;

typedef struct {
    /* Predicted nodes and edges come first, the edges in rank order. */
    int32_t predicted_nodes, node_count, predicted_edges, edge_count, kind_count;
    int32_t *object; /* each node's index in its own graph */
    hts_edge *edges;
    hts_lists edges_by_kind; /* list 2 * kind + side */
    int32_t *arc_starts;
    hts_arc *arcs; /* sorted within each node */

    /* A block is a set of nodes that compete for each other: a class, or a part of one. Each
     * pair of a predicted and a true node in a block has a cell, at the sum of their offsets. */
    int32_t block_count, cell_count;
    int32_t *block, *cell_offset;
    hts_lists block_nodes; /* list 2 * block + side */

    /* A part is a set of blocks that can be matched without regard to the others. A block of one
     * node a side leaves no choice, so it belongs to no part and links none. */
    int32_t part_count;
    hts_lists part_blocks, part_kinds, part_edges; /* the edges are the predicted ones */
} hts_network;

bool hts_build_network(hts_work *work, const hts_scene *scene, hts_network *network);

/* Give the true nodes numbers that follow from their edges alone. */
void hts_renumber_true_nodes(hts_work *work, hts_network *network);

static inline int hts_side_of(const hts_network *network, int32_t node)
{
    return node < network->predicted_nodes ? HTS_PREDICTED : HTS_TRUE;
}

/* The nodes that `node` could be paired with. */
static inline hts_list hts_candidates(const hts_network *network, int32_t node)
{
    return hts_list_at(network->block_nodes,
                       2 * network->block[node] + !hts_side_of(network, node));
}

static inline int32_t hts_cell(const hts_network *network, int32_t a, int32_t b)
{
    return network->cell_offset[a] + network->cell_offset[b];
}

static inline hts_arc hts_make_arc(int32_t role, int32_t far_node)
{
    return (hts_arc)role << 32 | (uint32_t)far_node;
}

static inline int32_t hts_arc_role(hts_arc arc) { return (int32_t)(arc >> 32); }
static inline int32_t hts_arc_node(hts_arc arc) { return (int32_t)(arc & UINT32_MAX); }

/* Where `arc` is among the node's arcs, or where it would go. */
static inline int32_t hts_find_arc(const hts_network *network, int32_t node, hts_arc arc)
{
    int32_t first = network->arc_starts[node], count = network->arc_starts[node + 1] - first;
    for (; count > 1; count -= count / 2)
        first += network->arcs[first + count / 2 - 1] < arc ? count / 2 : 0;
    return first + (network->arcs[first] < arc);
}

/* False also where either node is negative, which stands for no node. */
static inline bool hts_has_arc(const hts_network *network, int32_t node, int32_t role,
                               int32_t far_node)
{
    if (node < 0 || far_node < 0) return false;
    hts_arc arc = hts_make_arc(role, far_node);
    int32_t at = hts_find_arc(network, node, arc);
    return at < network->arc_starts[node + 1] && network->arcs[at] == arc;
}

static inline bool hts_edge_hits(const hts_network *network, int32_t index, const int32_t *partner)
{
    const hts_edge *edge = &network->edges[index];
    return hts_has_arc(network, partner[edge->end[HTS_SUBJECT]], 2 * edge->kind + HTS_SUBJECT,
                       partner[edge->end[HTS_OBJECT]]);
}

#endif
