/* The public entry points. */
#include "scene.h"

#define QUOTE(text) #text
#define VALUE_OF(macro) QUOTE(macro)

static const hts_details NO_DETAILS = {NULL, NULL, NULL};

hts_options hts_default_options(void)
{
    return (hts_options){.k = HTS_ALL,
                         .depth_limit = HTS_DEFAULT_DEPTH_LIMIT,
                         .break_ties = 1,
                         .repeats = HTS_REPEATS_ONCE,
                         .budget = HTS_DEFAULT_BUDGET};
}

static bool valid_options(const hts_options *options)
{
    return options && options->k >= 0 && options->branching >= 0 && options->depth_limit >= 0 &&
           options->budget >= 0 &&
           (options->repeats == HTS_REPEATS_ONCE || options->repeats == HTS_REPEATS_PAPER);
}

hts_status hts_match(const hts_graph *truth, const hts_graph *prediction,
                     const hts_options *options, hts_result *result, const hts_details *details,
                     hts_tree *tree)
{
    if (!truth || !prediction || !result || !valid_options(options) ||
        (tree && (tree->capacity < 0 || (tree->capacity > 0 && !tree->choices))))
        return HTS_BAD_ARGUMENT;
    *result = (hts_result){0};
    if (tree) tree->count = 0;

    hts_work work = {.step_limit = options->budget, .cancel = options->cancel};
    hts_scene scene;
    int32_t *mapping = NULL;
    if (hts_read_scene(&work, truth, prediction, options, &scene))
        mapping = hts_new_indices(&work, prediction->object_count);
    if (mapping && options->branching > 0)
        hts_search_heuristically(&work, &scene, options, mapping, result, tree);
    else if (mapping)
        hts_search_exactly(&work, &scene, options, mapping, result);
    if (work.status == HTS_OK) hts_report(&scene, mapping, result, details ? details : &NO_DETAILS);
    result->steps = work.steps;
    hts_release(&work);
    return work.status;
}

static hts_status graph_at(const hts_graphs *graphs, int64_t index, hts_graph *graph)
{
    if (!graphs || !graphs->object_starts || !graphs->relation_starts) return HTS_BAD_ARGUMENT;
    const int64_t *objects = &graphs->object_starts[index];
    const int64_t *relations = &graphs->relation_starts[index];
    if (objects[0] < 0 || objects[1] < objects[0] || relations[0] < 0 ||
        relations[1] < relations[0])
        return HTS_BAD_ARGUMENT;
    if (objects[1] - objects[0] > INT32_MAX || relations[1] - relations[0] > INT32_MAX)
        return HTS_TOO_LARGE;
    *graph = (hts_graph){graphs->labels ? graphs->labels + objects[0] : NULL,
                         graphs->relations ? graphs->relations + 3 * relations[0] : NULL,
                         (int32_t)(objects[1] - objects[0]),
                         (int32_t)(relations[1] - relations[0])};
    return HTS_OK;
}

hts_status hts_match_batch(const hts_graphs *truths, const hts_graphs *predictions, int64_t count,
                           const hts_options *options, hts_result *results,
                           const hts_details *details, int64_t *done)
{
    if (!done) return HTS_BAD_ARGUMENT;
    *done = 0;
    if (count < 0 || (count > 0 && !results)) return HTS_BAD_ARGUMENT;
    for (int64_t i = 0; i < count; *done = ++i) {
        hts_graph truth, prediction;
        hts_status status = graph_at(truths, i, &truth);
        if (status == HTS_OK) status = graph_at(predictions, i, &prediction);
        if (status != HTS_OK) return status;

        hts_details own = details ? *details : NO_DETAILS;
        if (own.mapping) own.mapping += predictions->object_starts[i];
        if (own.true_outcomes) own.true_outcomes += truths->relation_starts[i];
        if (own.predicted_outcomes) own.predicted_outcomes += predictions->relation_starts[i];
        status = hts_match(&truth, &prediction, options, &results[i], &own, NULL);
        if (status != HTS_OK) return status;
    }
    return HTS_OK;
}

const char *hts_status_message(hts_status status)
{
    switch (status) {
    case HTS_OK: return "no error";
    case HTS_BAD_ARGUMENT: return "an array is missing, or a count or an option is out of range";
    case HTS_BAD_INDEX: return "a relation refers to an object that its graph lacks";
    case HTS_TOO_LARGE:
        return "a graph is past the limit of " VALUE_OF(HTS_MAX_OBJECTS) " related objects"
               " or " VALUE_OF(HTS_MAX_RELATIONS) " relations";
    case HTS_NO_MEMORY: return "out of memory";
    case HTS_CANCELLED: return "cancelled";
    }
    return "unknown status";
}
