/* Location-free scene graph matching: pair predicted objects with true objects of the same
 * class, one to one, so that as many relations as possible agree.
 *
 * C11 and libc only. There is no global state, so any number of threads may call at once, and
 * no floating point, so results are the same on every machine. */
#ifndef HTS_H
#define HTS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only objects that take part in a counted relation are held to the first limit. */
#define HTS_MAX_OBJECTS 2048
#define HTS_MAX_RELATIONS 4194304

#define HTS_DEFAULT_BUDGET 200000000
#define HTS_DEFAULT_DEPTH_LIMIT 10
#define HTS_ALL 2147483647

typedef enum {
    HTS_OK,
    HTS_BAD_ARGUMENT, /* a missing array, a negative count or an option out of range */
    HTS_BAD_INDEX,    /* a relation refers to an object that its graph lacks */
    HTS_TOO_LARGE,
    HTS_NO_MEMORY,
    HTS_CANCELLED
} hts_status;

typedef enum {
    /* A relation counts once on either side, and a repeat takes none of the k places. */
    HTS_REPEATS_ONCE,
    /* The counting of Pix2SG's released code: a true relation given m times needs m predictions,
     * and predictions keep their repeats unless there are k distinct ones. */
    HTS_REPEATS_PAPER
} hts_repeats;

/* What became of a relation. An uncounted one is a repeat, or lies beyond the first k. */
typedef enum { HTS_UNCOUNTED, HTS_MISSED, HTS_HIT } hts_outcome;

/* Labels and predicates are any integers, compared for equality. */
typedef struct {
    const int32_t *labels;    /* [object_count] */
    const int32_t *relations; /* [relation_count][3] subject, predicate, object; best first */
    int32_t object_count;
    int32_t relation_count;
} hts_graph;

/* Graphs end to end. Graph i has the objects from object_starts[i] up to object_starts[i + 1],
 * and likewise relations. A relation's subject and object count from its own graph's first. */
typedef struct {
    const int32_t *labels;
    const int32_t *relations;
    const int64_t *object_starts;   /* [count + 1] */
    const int64_t *relation_starts; /* [count + 1] */
} hts_graphs;

typedef struct {
    int32_t k;           /* how many predictions count, or HTS_ALL */
    int32_t branching;   /* 0 for the exact search, or B for the paper's Algorithm 1 */
    int32_t depth_limit; /* Algorithm 1 tries one candidate only below this level; the top is 0 */
    int32_t break_ties;  /* exact search: of the best mappings, find the one that hits the
                          * best-ranked predictions; if 0, any of them will do */
    hts_repeats repeats;
    int64_t budget;             /* search steps for one scene */
    const volatile int *cancel; /* NULL, or a flag that ends the call soon after it is set */
} hts_options;

typedef struct {
    int64_t hits;
    int64_t upper_bound;     /* no mapping has more hits; equal to hits when they are proved */
    int64_t true_count;      /* counted relations: the denominator of recall */
    int64_t predicted_count; /* and of precision */
    int64_t steps;
    int64_t finished; /* 0 if the budget ended the search or its tie-break */
} hts_result;

/* Arrays of the caller's to fill, each of which may be NULL. */
typedef struct {
    int32_t *mapping;            /* for each predicted object, its true object or -1 */
    uint8_t *true_outcomes;      /* an hts_outcome for each true relation */
    uint8_t *predicted_outcomes; /* and for each predicted one */
} hts_details;

/* One choice that Algorithm 1 tried. */
typedef struct {
    int32_t parent; /* the choice before it, or -1 */
    int32_t true_object;
    int32_t predicted_object; /* -1 where no candidate was left */
    int32_t overlap;          /* neighbourhood entries that the two objects share */
    int32_t degree;           /* entries in the true object's neighbourhood */
    int32_t hits;             /* of the mapping so far */
} hts_choice;

typedef struct {
    hts_choice *choices; /* the caller's; receives the first `capacity` choices, depth first */
    int32_t capacity;
    int64_t count; /* receives how many were tried, which may be more than `capacity` */
} hts_tree;

/* The exact search over all predictions, with ties broken and repeats counted once. */
hts_options hts_default_options(void);

/* Running out of budget is not a failure: the result then holds the best mapping found.
 * `details` and `tree` may be NULL. Only Algorithm 1 records a tree. */
hts_status hts_match(const hts_graph *truth, const hts_graph *prediction,
                     const hts_options *options, hts_result *result, const hts_details *details,
                     hts_tree *tree);

/* Match `count` scenes in turn. `results` has one entry a scene, and `details` lie end to end as
 * the graphs do. `done` receives how many were matched, so after a failure it names the scene. */
hts_status hts_match_batch(const hts_graphs *truths, const hts_graphs *predictions, int64_t count,
                           const hts_options *options, hts_result *results,
                           const hts_details *details, int64_t *done);

const char *hts_status_message(hts_status status);

#ifdef __cplusplus
}
#endif

#endif
