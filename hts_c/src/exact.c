/* The exact search: the most hits in each independent part, and then the tie-break. */
#include "solver.h"

/* When each turn ends, in 64ths of a part's budget. The tree search and annealing take turns. */
static const int TURN_ENDS[] = {1, 2, 48, 64};

static bool prepare(hts_work *work, const hts_scene *scene, hts_solver *s)
{
    *s = (hts_solver){.work = work};
    if (!hts_build_network(work, scene, &s->net)) return false;
    int32_t nodes = s->net.node_count, cells = s->net.cell_count;
    int32_t **indices[] = {&s->best,          &s->partner,       &s->twin,
                           &s->proposal,      &s->free_nodes[0], &s->free_nodes[1],
                           &s->came_from,     &s->tally,         &s->heavy_tally};
    for (size_t i = 0; i < sizeof indices / sizeof *indices; i++)
        *indices[i] = HTS_NEW(work, int32_t, nodes);
    s->price = HTS_NEW(work, int64_t, nodes);
    s->slack = HTS_NEW(work, int64_t, nodes);
    s->undecided = HTS_NEW(work, int64_t, nodes);
    s->reweighted = HTS_NEW(work, bool, nodes);
    s->weight = HTS_NEW(work, int32_t, s->net.edge_count);
    s->value = HTS_NEW(work, int64_t, cells);
    s->closed = HTS_NEW(work, bool, cells);
    s->closed_cells = HTS_NEW(work, int32_t, cells);
    /* Along one path, a cell is a branch at most once, and so is leaving a node unmatched. */
    s->branches = HTS_NEW(work, hts_branch, cells + nodes);
    if (work->status != HTS_OK) return false;

    for (int32_t i = 0; i < s->net.edge_count; i++) s->weight[i] = 1;
    for (int32_t node = 0; node < nodes; node++) {
        hts_list candidates = hts_candidates(&s->net, node);
        bool no_choice =
            candidates.count == 1 && hts_candidates(&s->net, candidates.items[0]).count == 1;
        s->best[node] = s->proposal[node] = no_choice ? candidates.items[0] : HTS_NONE;
        s->partner[node] = no_choice ? candidates.items[0] : HTS_FREE;
    }
    return true;
}

static void select_part(hts_solver *s, int32_t part)
{
    s->blocks = hts_list_at(s->net.part_blocks, part);
    s->kinds = hts_list_at(s->net.part_kinds, part);
    s->edges = hts_list_at(s->net.part_edges, part);
    s->heavy = s->edges.count + 1;
}

/* Lower the ceiling until a mapping reaches it. Aiming high first prunes hardest, and whenever
 * the budget ends, the ceiling is proved. */
static void maximise(hts_solver *s, int64_t share, int64_t *ceiling)
{
    int64_t start = s->work->steps;
    s->best_score = 0;
    s->work->step_limit = start + share / 4;
    hts_find_twins(s);
    for (int turn = 0; turn < 4 && s->best_score < *ceiling; turn++) {
        s->work->step_limit = start + share / 64 * TURN_ENDS[turn];
        if (turn % 2) hts_anneal(s, *ceiling);
        else while (s->best_score < *ceiling && hts_reach(s, *ceiling, ceiling)) continue;
    }
}

/* Of the mappings with `hits` hits, find the one that hits the best-ranked prediction if any
 * does, then the next, and so on. That fixes which predictions are hit, and so the hits of every
 * predicate. Edges that must be hit are made heavier than all the others together. */
static bool break_ties(hts_solver *s, int64_t hits, int32_t *kind_room)
{
    int64_t required = 0;
    for (int32_t i = 0; i < s->edges.count && required < hits; i++) {
        int32_t index = s->edges.items[i];
        const hts_edge *edge = &s->net.edges[index];
        s->weight[index] = s->heavy;
        s->reweighted[edge->end[HTS_SUBJECT]] = s->reweighted[edge->end[HTS_OBJECT]] = true;
        if (kind_room[edge->kind] > 0 && !hts_edge_hits(&s->net, index, s->best)) {
            int64_t target = hits + (required + 1) * (s->heavy - 1), ceiling = target;
            s->best_score = target - 1;
            if (!hts_reach(s, target, &ceiling)) return false;
        }
        if (hts_edge_hits(&s->net, index, s->best)) {
            required++;
            kind_room[edge->kind]--;
        } else {
            s->weight[index] = 0;
        }
    }
    return true;
}

/* A pair that takes part in no hit says nothing, so it is left out. */
static void write_mapping(const hts_solver *s, int32_t *mapping)
{
    for (int32_t i = 0; i < s->net.predicted_edges; i++) {
        if (!hts_edge_hits(&s->net, i, s->best)) continue;
        for (int end = 0; end < 2; end++) {
            int32_t node = s->net.edges[i].end[end];
            mapping[s->net.object[node]] = s->net.object[s->best[node]];
        }
    }
}

void hts_search_exactly(hts_work *work, const hts_scene *scene, const hts_options *options,
                        int32_t *mapping, hts_result *result)
{
    hts_solver s;
    if (!prepare(work, scene, &s)) return;
    int32_t parts = s.net.part_count;
    uint64_t *by_size = HTS_NEW(work, uint64_t, parts);
    int64_t *proved = HTS_NEW(work, int64_t, parts);
    int32_t *kind_room = HTS_NEW(work, int32_t, scene->kind_count);
    if (work->status != HTS_OK) return;
    for (int32_t kind = 0; kind < scene->kind_count; kind++)
        result->upper_bound += kind_room[kind] = scene->kind_limit[kind];

    /* Small parts go first, and pass on what they leave of their share of the budget. */
    for (int32_t part = 0; part < parts; part++)
        by_size[part] = (uint64_t)hts_list_at(s.net.part_edges, part).count << 32 | (uint32_t)part;
    hts_sort(by_size, parts);
    result->finished = true;
    for (int32_t i = 0; i < parts; i++) {
        select_part(&s, (int32_t)(by_size[i] & UINT32_MAX));
        int64_t ceiling = 0;
        for (int32_t j = 0; j < s.kinds.count; j++) ceiling += kind_room[s.kinds.items[j]];
        result->upper_bound -= ceiling;
        maximise(&s, (options->budget - work->steps) / (parts - i), &ceiling);
        result->upper_bound += ceiling;
        if (s.best_score == ceiling) proved[i] = ceiling;
        else result->finished = false;
    }
    work->step_limit = options->budget;
    for (int32_t i = 0; i < parts && options->break_ties; i++) {
        select_part(&s, (int32_t)(by_size[i] & UINT32_MAX));
        if (!break_ties(&s, proved[i], kind_room)) result->finished = false;
    }
    write_mapping(&s, mapping);
}
