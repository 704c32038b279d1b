#include "network.h"

/* Nodes are numbered as they first appear, which for predictions is by rank. */
static void add_side(hts_work *work, const hts_side *side, hts_network *net)
{
    int32_t *node_of = hts_new_indices(work, side->graph->object_count);
    if (!node_of) return;
    for (int32_t i = 0; i < side->count; i++) {
        const hts_relation *relation = &side->relations[i];
        if (relation->kind == HTS_NONE) continue;
        hts_edge *edge = &net->edges[net->edge_count++];
        edge->kind = relation->kind;
        for (int end = 0; end < 2; end++) {
            int32_t object = relation->end[end];
            if (node_of[object] == HTS_NONE) {
                node_of[object] = net->node_count++;
                net->object[node_of[object]] = object;
            }
            edge->end[end] = node_of[object];
        }
    }
}

static void index_edges(hts_work *work, hts_network *net)
{
    int32_t *list_of = HTS_NEW(work, int32_t, 2 * net->edge_count);
    net->arcs = HTS_NEW(work, hts_arc, 2 * net->edge_count);
    if (work->status != HTS_OK) return;
    for (int32_t i = 0; i < net->edge_count; i++)
        list_of[i] = 2 * net->edges[i].kind + (i >= net->predicted_edges);
    net->edges_by_kind = hts_group(work, list_of, net->edge_count, 2 * net->kind_count);

    for (int32_t i = 0; i < 2 * net->edge_count; i++) list_of[i] = net->edges[i / 2].end[i % 2];
    hts_lists ends = hts_group(work, list_of, 2 * net->edge_count, net->node_count);
    if (work->status != HTS_OK) return;
    net->arc_starts = ends.starts;
    for (int32_t at = 0; at < 2 * net->edge_count; at++) {
        const hts_edge *edge = &net->edges[ends.items[at] / 2];
        int end = ends.items[at] % 2;
        net->arcs[at] = hts_make_arc(2 * edge->kind + end, edge->end[!end]);
    }
    for (int32_t node = 0; node < net->node_count; node++)
        hts_sort(net->arcs + ends.starts[node], hts_list_at(ends, node).count);
}

/* Disjoint sets. A root is the least of its set, and its parent is HTS_NONE. */
static int32_t root_of(int32_t *parent, int32_t item)
{
    int32_t root = item;
    while (parent[root] != HTS_NONE) root = parent[root];
    for (int32_t next; item != root; item = next) {
        next = parent[item];
        parent[item] = root;
    }
    return root;
}

static void join(int32_t *parent, int32_t a, int32_t b)
{
    a = root_of(parent, a);
    b = root_of(parent, b);
    if (a < b) parent[b] = a;
    if (b < a) parent[a] = b;
}

static const hts_edge *first_of_kind(const hts_network *net, int32_t kind)
{
    return &net->edges[hts_list_at(net->edges_by_kind, 2 * kind).items[0]];
}

static void find_blocks(hts_work *work, hts_network *net)
{
    int32_t *parent = hts_new_indices(work, net->node_count);
    int32_t *list_of = HTS_NEW(work, int32_t, net->node_count);
    net->block = HTS_NEW(work, int32_t, net->node_count);
    net->cell_offset = HTS_NEW(work, int32_t, net->node_count);
    if (work->status != HTS_OK) return;
    for (const hts_edge *edge = net->edges; edge < net->edges + net->edge_count; edge++)
        for (int end = 0; end < 2; end++)
            join(parent, edge->end[end], first_of_kind(net, edge->kind)->end[end]);
    for (int32_t node = 0; node < net->node_count; node++) {
        int32_t root = root_of(parent, node);
        net->block[node] = root == node ? net->block_count++ : net->block[root];
        list_of[node] = 2 * net->block[node] + hts_side_of(net, node);
    }
    net->block_nodes = hts_group(work, list_of, net->node_count, 2 * net->block_count);
    if (work->status != HTS_OK) return;

    for (int32_t block = 0; block < net->block_count; block++) {
        hts_list rows = hts_list_at(net->block_nodes, 2 * block + HTS_PREDICTED);
        hts_list columns = hts_list_at(net->block_nodes, 2 * block + HTS_TRUE);
        for (int32_t i = 0; i < columns.count; i++) net->cell_offset[columns.items[i]] = i;
        for (int32_t i = 0; i < rows.count; i++, net->cell_count += columns.count)
            net->cell_offset[rows.items[i]] = net->cell_count;
    }
}

static bool leaves_a_choice(const hts_network *net, int32_t block)
{
    return net->block_nodes.starts[2 * block + 2] - net->block_nodes.starts[2 * block] > 2;
}

static void find_parts(hts_work *work, hts_network *net)
{
    int32_t *parent = hts_new_indices(work, net->block_count);
    int32_t *block_part = hts_new_indices(work, net->block_count);
    int32_t *kind_part = HTS_NEW(work, int32_t, net->kind_count);
    int32_t *edge_part = HTS_NEW(work, int32_t, net->predicted_edges);
    if (work->status != HTS_OK) return;
    for (int32_t kind = 0; kind < net->kind_count; kind++) {
        const hts_edge *edge = first_of_kind(net, kind);
        int32_t a = net->block[edge->end[0]], b = net->block[edge->end[1]];
        if (leaves_a_choice(net, a) && leaves_a_choice(net, b)) join(parent, a, b);
    }
    for (int32_t block = 0; block < net->block_count; block++) {
        int32_t root = root_of(parent, block);
        if (leaves_a_choice(net, block))
            block_part[block] = root == block ? net->part_count++ : block_part[root];
    }
    for (int32_t i = 0; i < net->predicted_edges; i++) {
        const hts_edge *edge = &net->edges[i];
        int32_t part = block_part[net->block[edge->end[0]]];
        if (part == HTS_NONE) part = block_part[net->block[edge->end[1]]];
        edge_part[i] = kind_part[edge->kind] = part;
    }
    net->part_blocks = hts_group(work, block_part, net->block_count, net->part_count);
    net->part_kinds = hts_group(work, kind_part, net->kind_count, net->part_count);
    net->part_edges = hts_group(work, edge_part, net->predicted_edges, net->part_count);
}

bool hts_build_network(hts_work *work, const hts_scene *scene, hts_network *net)
{
    int32_t relations = scene->side[HTS_PREDICTED].count + scene->side[HTS_TRUE].count;
    *net = (hts_network){.kind_count = scene->kind_count};
    net->edges = HTS_NEW(work, hts_edge, relations);
    net->object = HTS_NEW(work, int32_t, 2 * HTS_MIN(relations, HTS_MAX_OBJECTS));
    add_side(work, &scene->side[HTS_PREDICTED], net);
    net->predicted_nodes = net->node_count;
    net->predicted_edges = net->edge_count;
    add_side(work, &scene->side[HTS_TRUE], net);
    hts_renumber_true_nodes(work, net);
    index_edges(work, net);
    find_blocks(work, net);
    find_parts(work, net);
    return work->status == HTS_OK;
}
