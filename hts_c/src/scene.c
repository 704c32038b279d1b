#include "scene.h"

#include <string.h>

static hts_status check_graph(const hts_graph *graph)
{
    if (graph->object_count < 0 || (graph->object_count > 0 && !graph->labels) ||
        graph->relation_count < 0 || (graph->relation_count > 0 && !graph->relations))
        return HTS_BAD_ARGUMENT;
    if (graph->relation_count > HTS_MAX_RELATIONS) return HTS_TOO_LARGE;
    for (int32_t i = 0; i < graph->relation_count; i++) {
        const int32_t *row = &graph->relations[3 * i];
        if (row[0] < 0 || row[0] >= graph->object_count || row[2] < 0 ||
            row[2] >= graph->object_count)
            return HTS_BAD_INDEX;
    }
    return HTS_OK;
}

/* The first k relations, with or without their repeats. */
static hts_side take_relations(hts_work *work, const hts_graph *graph, int32_t k, bool repeats)
{
    int32_t most = HTS_MIN(k, graph->relation_count);
    hts_side side = {graph, HTS_NEW(work, hts_relation, most), 0};
    hts_table distinct = hts_new_table(work, most);
    int32_t *copies = HTS_NEW(work, int32_t, most);
    if (work->status != HTS_OK) return side;
    for (int32_t i = 0; i < graph->relation_count && side.count < most; i++) {
        const int32_t *row = &graph->relations[3 * i];
        int32_t copy = copies[hts_table_add(&distinct, (hts_key){{row[0], row[1], row[2], 0}})]++;
        if (repeats || copy == 0)
            side.relations[side.count++] = (hts_relation){{row[0], row[2]}, row[1], copy, 0, i};
    }
    return side;
}

static void limit_objects(hts_work *work, const hts_side *side)
{
    if (side->graph->object_count <= HTS_MAX_OBJECTS) return;
    bool *related = HTS_NEW(work, bool, side->graph->object_count);
    if (!related) return;
    int32_t count = 0;
    for (int32_t i = 0; i < side->count; i++)
        for (int end = 0; end < 2; end++) {
            count += !related[side->relations[i].end[end]];
            related[side->relations[i].end[end]] = true;
        }
    if (count > HTS_MAX_OBJECTS) work->status = HTS_TOO_LARGE;
}

static hts_key kind_key(const hts_side *side, int32_t index)
{
    const hts_relation *relation = &side->relations[index];
    int32_t subject = relation->end[HTS_SUBJECT], object = relation->end[HTS_OBJECT];
    return (hts_key){{side->graph->labels[subject], relation->predicate,
                      side->graph->labels[object], 2 * relation->copy + (subject == object)}};
}

static void find_kinds(hts_work *work, hts_scene *scene)
{
    hts_side *predicted = &scene->side[HTS_PREDICTED], *truth = &scene->side[HTS_TRUE];
    hts_table true_kinds = hts_new_table(work, truth->count);
    int32_t *unclaimed = HTS_NEW(work, int32_t, truth->count);
    int32_t *shared_kind = hts_new_indices(work, truth->count);
    scene->kind_limit = HTS_NEW(work, int32_t, truth->count);
    if (work->status != HTS_OK) return;

    for (int32_t i = 0; i < truth->count; i++) {
        truth->relations[i].kind = hts_table_add(&true_kinds, kind_key(truth, i));
        unclaimed[truth->relations[i].kind]++;
    }
    for (int32_t i = 0; i < predicted->count; i++) {
        int32_t kind = hts_table_find(&true_kinds, kind_key(predicted, i));
        if (kind != HTS_NONE) {
            if (shared_kind[kind] == HTS_NONE) shared_kind[kind] = scene->kind_count++;
            if (unclaimed[kind]-- > 0) scene->kind_limit[shared_kind[kind]]++;
            kind = shared_kind[kind];
        }
        predicted->relations[i].kind = kind;
    }
    for (int32_t i = 0; i < truth->count; i++)
        truth->relations[i].kind = shared_kind[truth->relations[i].kind];
}

bool hts_read_scene(hts_work *work, const hts_graph *truth, const hts_graph *prediction,
                    const hts_options *options, hts_scene *scene)
{
    if ((work->status = check_graph(truth)) != HTS_OK ||
        (work->status = check_graph(prediction)) != HTS_OK)
        return false;
    bool repeats = options->repeats == HTS_REPEATS_PAPER;
    *scene = (hts_scene){0};
    scene->side[HTS_TRUE] = take_relations(work, truth, HTS_ALL, repeats);
    scene->side[HTS_PREDICTED] = take_relations(work, prediction, options->k, false);
    if (repeats && scene->side[HTS_PREDICTED].count < options->k)
        scene->side[HTS_PREDICTED] = take_relations(work, prediction, options->k, true);
    for (int side = 0; side < 2; side++) limit_objects(work, &scene->side[side]);
    find_kinds(work, scene);

    scene->true_relations = hts_new_table(work, scene->side[HTS_TRUE].count);
    if (work->status != HTS_OK) return false;
    for (int32_t i = 0; i < scene->side[HTS_TRUE].count; i++) {
        const hts_relation *r = &scene->side[HTS_TRUE].relations[i];
        hts_key key = {{r->end[HTS_SUBJECT], r->predicate, r->end[HTS_OBJECT], r->copy}};
        hts_table_add(&scene->true_relations, key);
    }
    return true;
}

int32_t hts_relation_hit(const hts_scene *scene, const hts_relation *predicted,
                         const int32_t *mapping)
{
    int32_t subject = mapping[predicted->end[HTS_SUBJECT]];
    int32_t object = mapping[predicted->end[HTS_OBJECT]];
    if (predicted->kind == HTS_NONE || subject == HTS_NONE || object == HTS_NONE) return HTS_NONE;
    hts_key key = {{subject, predicted->predicate, object, predicted->copy}};
    return hts_table_find(&scene->true_relations, key);
}

static void mark_missed(const hts_side *side, uint8_t *outcomes)
{
    if (!outcomes) return;
    memset(outcomes, HTS_UNCOUNTED, (size_t)side->graph->relation_count);
    for (int32_t i = 0; i < side->count; i++) outcomes[side->relations[i].position] = HTS_MISSED;
}

void hts_report(const hts_scene *scene, const int32_t *mapping, hts_result *result,
                const hts_details *details)
{
    const hts_side *predicted = &scene->side[HTS_PREDICTED], *truth = &scene->side[HTS_TRUE];
    result->true_count = truth->count;
    result->predicted_count = predicted->count;
    mark_missed(truth, details->true_outcomes);
    mark_missed(predicted, details->predicted_outcomes);
    for (int32_t i = 0; i < predicted->count; i++) {
        int32_t hit = hts_relation_hit(scene, &predicted->relations[i], mapping);
        if (hit == HTS_NONE) continue;
        result->hits++;
        if (details->true_outcomes)
            details->true_outcomes[truth->relations[hit].position] = HTS_HIT;
        if (details->predicted_outcomes)
            details->predicted_outcomes[predicted->relations[i].position] = HTS_HIT;
    }
    if (details->mapping)
        memcpy(details->mapping, mapping, (size_t)predicted->graph->object_count * sizeof *mapping);
}
