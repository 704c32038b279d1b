/* Heuristic Tree Search: Algorithm 1 of "Location-Free Scene Graph Generation".
 *
 * True objects are taken in falling order of degree. Each tries the B free predicted objects of
 * its class whose neighbourhoods overlap its own most. The tree is walked depth first and nothing
 * is pruned, so the work is that of the paper and the memory that of one path. */
#include <string.h>

#include "scene.h"

/* Relation i has the ends 2i and 2i + 1. */
typedef struct {
    hts_lists ends;    /* by object */
    uint64_t *entries; /* what each end sees: predicate, class at the far end, direction. They
                        * lie as `ends.items` does, sorted within each object. */
} neighbourhoods;

typedef struct {
    int32_t true_object, degree;
    uint64_t *candidates; /* ranked by overlap */
    int32_t candidate_count;
} level;

typedef struct {
    hts_work *work;
    const hts_scene *scene;
    const hts_options *options;
    neighbourhoods near[2];
    int32_t *related[2], related_count[2];
    level *levels;
    int32_t *mapping, *best_mapping, best_hits;
    bool cut_short;
    hts_tree *tree;
} search;

/* Sorts by falling score, then by rising object. */
static uint64_t ranked(int32_t score, int32_t object)
{
    return (uint64_t)(INT32_MAX - score) << 32 | (uint32_t)object;
}

static int32_t score_of(uint64_t entry) { return INT32_MAX - (int32_t)(entry >> 32); }
static int32_t object_of(uint64_t entry) { return (int32_t)(entry & UINT32_MAX); }

static void describe_side(search *s, int which, hts_table *entry_ids)
{
    const hts_side *side = &s->scene->side[which];
    int32_t objects = side->graph->object_count, end_count = 2 * side->count;
    neighbourhoods *near = &s->near[which];
    int32_t *object_at = HTS_NEW(s->work, int32_t, end_count);
    near->entries = HTS_NEW(s->work, uint64_t, end_count);
    s->related[which] = HTS_NEW(s->work, int32_t, HTS_MIN(objects, HTS_MAX_OBJECTS));
    if (s->work->status != HTS_OK) return;
    for (int32_t i = 0; i < end_count; i++) object_at[i] = side->relations[i / 2].end[i % 2];
    near->ends = hts_group(s->work, object_at, end_count, objects);
    if (s->work->status != HTS_OK) return;

    for (int32_t at = 0; at < end_count; at++) {
        int32_t i = near->ends.items[at];
        hts_key seen = {
            {side->relations[i / 2].predicate, side->graph->labels[object_at[i ^ 1]], i % 2, 0}};
        near->entries[at] = (uint64_t)hts_table_add(entry_ids, seen);
    }
    for (int32_t object = 0; object < objects; object++) {
        int32_t degree = hts_list_at(near->ends, object).count;
        hts_sort(near->entries + near->ends.starts[object], degree);
        if (degree > 0) s->related[which][s->related_count[which]++] = object;
    }
}

static int32_t overlap(search *s, int32_t true_object, int32_t predicted_object)
{
    const neighbourhoods *a = &s->near[HTS_TRUE], *b = &s->near[HTS_PREDICTED];
    int32_t i = a->ends.starts[true_object], j = b->ends.starts[predicted_object], shared = 0;
    while (i < a->ends.starts[true_object + 1] && j < b->ends.starts[predicted_object + 1]) {
        uint64_t left = a->entries[i], right = b->entries[j];
        shared += left == right;
        i += left <= right;
        j += right <= left;
        s->work->steps++;
    }
    return shared;
}

/* Overlaps do not depend on earlier choices, so each level ranks its candidates once. */
static void rank_candidates(search *s, level *here)
{
    const int32_t *labels = s->scene->side[HTS_PREDICTED].graph->labels;
    int32_t label = s->scene->side[HTS_TRUE].graph->labels[here->true_object];
    here->candidates = HTS_NEW(s->work, uint64_t, s->related_count[HTS_PREDICTED]);
    if (!here->candidates) return;
    for (int32_t i = 0; i < s->related_count[HTS_PREDICTED] && !hts_must_stop(s->work); i++) {
        int32_t object = s->related[HTS_PREDICTED][i];
        if (labels[object] == label)
            here->candidates[here->candidate_count++] =
                ranked(overlap(s, here->true_object, object), object);
    }
    hts_sort(here->candidates, here->candidate_count);
}

/* The hits that mapping `object` has just added. */
static int32_t hits_at(search *s, int32_t object)
{
    hts_list ends = hts_list_at(s->near[HTS_PREDICTED].ends, object);
    int32_t hits = 0;
    for (int32_t i = 0; i < ends.count; i++) {
        const hts_relation *relation = &s->scene->side[HTS_PREDICTED].relations[ends.items[i] / 2];
        bool loop_seen = ends.items[i] % 2 == HTS_OBJECT && relation->end[HTS_SUBJECT] == object;
        hits += !loop_seen && hts_relation_hit(s->scene, relation, s->mapping) != HTS_NONE;
    }
    s->work->steps += ends.count;
    return hits;
}

static int32_t record(hts_tree *tree, hts_choice choice)
{
    if (!tree || tree->count++ >= tree->capacity) return HTS_NONE;
    tree->choices[tree->count - 1] = choice;
    return (int32_t)tree->count - 1;
}

static void keep_if_best(search *s, int32_t hits)
{
    if (hits <= s->best_hits) return;
    s->best_hits = hits;
    for (int32_t i = 0; i < s->related_count[HTS_PREDICTED]; i++) {
        int32_t object = s->related[HTS_PREDICTED][i];
        s->best_mapping[object] = s->mapping[object];
    }
}

static void descend(search *s, int32_t depth, int32_t hits, int32_t parent)
{
    level *here = &s->levels[depth];
    bool at_leaf = depth == s->related_count[HTS_TRUE];
    if (!at_leaf && !here->candidates) rank_candidates(s, here);
    if (at_leaf || hts_must_stop(s->work)) {
        s->cut_short |= !at_leaf;
        keep_if_best(s, hits);
        return;
    }
    int32_t width = depth > s->options->depth_limit ? 1 : s->options->branching, tried = 0;
    hts_choice choice = {parent, here->true_object, HTS_NONE, 0, here->degree, hits};
    s->work->steps++;
    for (int32_t i = 0; i < here->candidate_count && tried < width && !s->cut_short; i++) {
        int32_t object = object_of(here->candidates[i]);
        s->work->steps++;
        if (s->mapping[object] != HTS_NONE) continue;
        tried++;
        s->mapping[object] = here->true_object;
        choice.predicted_object = object;
        choice.overlap = score_of(here->candidates[i]);
        choice.hits = hits + hits_at(s, object);
        descend(s, depth + 1, choice.hits, record(s->tree, choice));
        s->mapping[object] = HTS_NONE;
    }
    if (tried == 0) descend(s, depth + 1, hits, record(s->tree, choice));
}

void hts_search_heuristically(hts_work *work, const hts_scene *scene, const hts_options *options,
                              int32_t *mapping, hts_result *result, hts_tree *tree)
{
    search s = {.work = work, .scene = scene, .options = options, .tree = tree};
    s.best_mapping = mapping;
    s.best_hits = -1;
    s.mapping = hts_new_indices(work, scene->side[HTS_PREDICTED].graph->object_count);
    hts_table entry_ids = hts_new_table(work, 2 * (scene->side[0].count + scene->side[1].count));
    for (int side = 0; side < 2; side++) describe_side(&s, side, &entry_ids);
    int32_t depth = s.related_count[HTS_TRUE];
    uint64_t *order = HTS_NEW(work, uint64_t, depth);
    s.levels = HTS_NEW(work, level, depth);
    if (work->status != HTS_OK) return;

    for (int32_t i = 0; i < depth; i++) {
        int32_t object = s.related[HTS_TRUE][i];
        order[i] = ranked(hts_list_at(s.near[HTS_TRUE].ends, object).count, object);
    }
    hts_sort(order, depth);
    for (int32_t i = 0; i < depth; i++)
        s.levels[i] = (level){.true_object = object_of(order[i]), .degree = score_of(order[i])};
    descend(&s, 0, 0, HTS_NONE);

    result->finished = !s.cut_short;
    for (int32_t kind = 0; kind < scene->kind_count; kind++)
        result->upper_bound += scene->kind_limit[kind];
}
