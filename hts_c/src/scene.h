/* The relations of a scene that count, and the scoring of a mapping against them. */
#ifndef HTS_SCENE_H
#define HTS_SCENE_H

#include "support.h"

/* Two relations can match only if they are of one kind: they agree in both classes, in the
 * predicate, in being a loop or not, and in `copy`. That last rule makes m true and n predicted
 * copies of a relation worth min(m, n) hits, so no search needs to know about repeats. */
typedef struct {
    int32_t end[2], predicate;
    int32_t copy; /* how many equal relations were counted before it */
    int32_t kind; /* HTS_NONE if the other side has none of its kind */
    int32_t position;
} hts_relation;

typedef struct {
    const hts_graph *graph;
    hts_relation *relations;
    int32_t count;
} hts_side;

typedef struct {
    hts_side side[2];
    int32_t kind_count;  /* kinds are numbered in the order of their best-ranked prediction */
    int32_t *kind_limit; /* the most hits that each kind allows */
    hts_table true_relations;
} hts_scene;

bool hts_read_scene(hts_work *work, const hts_graph *truth, const hts_graph *prediction,
                    const hts_options *options, hts_scene *scene);

/* The true relation that `predicted` hits under `mapping`, or HTS_NONE. */
int32_t hts_relation_hit(const hts_scene *scene, const hts_relation *predicted,
                         const int32_t *mapping);

/* Count the hits of `mapping` and fill in the caller's arrays. */
void hts_report(const hts_scene *scene, const int32_t *mapping, hts_result *result,
                const hts_details *details);

/* The two searches. Each sets `mapping`, and the result's `upper_bound` and `finished`. */
void hts_search_exactly(hts_work *work, const hts_scene *scene, const hts_options *options,
                        int32_t *mapping, hts_result *result);
void hts_search_heuristically(hts_work *work, const hts_scene *scene, const hts_options *options,
                              int32_t *mapping, hts_result *result, hts_tree *tree);

#endif
