/* The state that the pieces of the exact search share. They work on one part at a time. */
#ifndef HTS_SOLVER_H
#define HTS_SOLVER_H

#include "network.h"

/* A partner is a node of the other side, HTS_NONE for a node that stays unmatched, or: */
#define HTS_FREE (-2)

/* A way to go on from a search node: a partner, and how much of the bound it gives up. */
typedef struct {
    int64_t loss, value;
    int32_t partner;
} hts_branch;

typedef struct {
    hts_work *work;
    hts_network net;
    hts_list blocks, kinds, edges; /* of the part at hand */

    /* A mapping's score is the weight of the predicted edges that it hits. Weights are 1 until
     * the tie-break makes some 0 and others `heavy`. */
    int32_t *weight, heavy;
    bool *reweighted; /* by node: whether any of its edges has a weight other than 1 */
    int32_t *best;    /* each node's partner in the best mapping so far */
    int64_t best_score;

    /* The path to the present search node. */
    int32_t *partner;
    bool *closed; /* by cell: this pair cannot be in a mapping that reaches the target */
    int32_t *closed_cells, closed_count;
    hts_branch *branches;
    int32_t branch_count;
    int32_t *twin; /* the least node that is interchangeable with this one */

    /* What hts_bound leaves behind. Values are doubled, as each end of an edge claims half. */
    int64_t *value;       /* by cell: the most that this pair can add */
    int64_t *price;       /* by node: no value exceeds the prices of its two nodes */
    int64_t *undecided;   /* by node: the weight of its edges to free nodes */
    int32_t *proposal;    /* the path's partners, completed by the best assignment */
    int32_t *free_nodes[2], *tally, *heavy_tally, *came_from; /* scratch */
    int64_t *slack;                                           /* scratch */
} hts_solver;

/* Twice an upper bound on the score below the present search node. It means nothing if
 * hts_must_stop is true afterwards. */
int64_t hts_bound(hts_solver *solver);

/* The greatest total value of pairing each row with a column of its own; sets prices and the
 * proposal. There must be no more rows than columns, and `columns` is shuffled. */
int64_t hts_assign(hts_solver *solver, hts_list rows, int32_t *columns, int32_t column_count);

/* Look for a mapping that scores `target`, keeping any on the way that beats the best. Returns
 * false if the budget ran out. Otherwise `*ceiling` is below `target` if there is none. */
bool hts_reach(hts_solver *solver, int64_t target, int64_t *ceiling);

void hts_keep_if_best(hts_solver *solver, const int32_t *partner);
void hts_find_twins(hts_solver *solver);

/* Improve the best mapping by random swaps, until it scores `ceiling` or the budget runs out. */
void hts_anneal(hts_solver *solver, int64_t ceiling);

#endif
