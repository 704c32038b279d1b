/* Brute force, and what must be true of any result. Shared by the tests and the fuzzer. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hts.h"

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

#define MOST_OBJECTS 16
#define MOST_RELATIONS 40
#define BRUTE_FORCE_OBJECTS 5

typedef struct {
    int32_t labels[MOST_OBJECTS], relations[3 * MOST_RELATIONS];
    int32_t object_count, relation_count;
} sample;

static hts_graph view(const sample *s)
{
    return (hts_graph){s->labels, s->relations, s->object_count, s->relation_count};
}

static bool repeats_earlier(const sample *s, int32_t row)
{
    for (int32_t i = 0; i < row; i++)
        if (!memcmp(&s->relations[3 * i], &s->relations[3 * row], 3 * sizeof(int32_t))) return true;
    return false;
}

/* One bit a prediction, the highest for the first. */
static uint64_t bit(int32_t row) { return (uint64_t)1 << (MOST_RELATIONS - 1 - row); }

static uint64_t counted_predictions(const sample *prediction, const hts_options *options)
{
    uint64_t distinct = 0, raw = 0;
    int32_t count = 0;
    for (int32_t i = 0; i < prediction->relation_count; i++) {
        if (i < options->k) raw |= bit(i);
        if (!repeats_earlier(prediction, i) && count++ < options->k) distinct |= bit(i);
    }
    return options->repeats == HTS_REPEATS_PAPER && count < options->k ? raw : distinct;
}

/* The hits, above the bits of the predictions that hit: so the greatest is the tie-break's. */
static uint64_t merit(const sample *truth, const sample *prediction, uint64_t counted,
                      const int32_t *mapping)
{
    bool taken[MOST_RELATIONS] = {false};
    uint64_t total = 0;
    for (int32_t i = 0; i < prediction->relation_count; i++) {
        const int32_t *p = &prediction->relations[3 * i];
        for (int32_t j = 0; j < truth->relation_count && (counted & bit(i)); j++) {
            const int32_t *t = &truth->relations[3 * j];
            if (taken[j] || mapping[p[0]] != t[0] || p[1] != t[1] || mapping[p[2]] != t[2])
                continue;
            taken[j] = true;
            total += ((uint64_t)1 << MOST_RELATIONS) + bit(i);
            break;
        }
    }
    return total;
}

static uint64_t best_merit(const sample *truth, const sample *prediction, uint64_t counted,
                           int32_t *mapping, int32_t next, uint32_t used)
{
    if (next == prediction->object_count) return merit(truth, prediction, counted, mapping);
    mapping[next] = -1;
    uint64_t best = best_merit(truth, prediction, counted, mapping, next + 1, used);
    for (int32_t t = 0; t < truth->object_count; t++) {
        if ((used >> t & 1) || truth->labels[t] != prediction->labels[next]) continue;
        mapping[next] = t;
        uint64_t found = best_merit(truth, prediction, counted, mapping, next + 1, used | 1u << t);
        if (found > best) best = found;
    }
    return best;
}

static hts_status check_match(const sample *truth, const sample *prediction,
                              const hts_options *options, hts_result *result)
{
    int32_t mapping[MOST_OBJECTS];
    uint8_t true_outcomes[MOST_RELATIONS], outcomes[MOST_RELATIONS];
    hts_choice choices[8];
    hts_graph t = view(truth), p = view(prediction);
    hts_details details = {mapping, true_outcomes, outcomes};
    hts_tree tree = {choices, 8, 0};
    hts_status status = hts_match(&t, &p, options, result, &details, &tree);
    if (status != HTS_OK) return status;

    uint32_t used = 0;
    for (int32_t i = 0; i < p.object_count; i++) {
        if (mapping[i] == -1) continue;
        CHECK(truth->labels[mapping[i]] == prediction->labels[i] && !(used >> mapping[i] & 1));
        used |= 1u << mapping[i];
    }
    uint64_t counted = counted_predictions(prediction, options);
    uint64_t found = merit(truth, prediction, counted, mapping);
    CHECK((int64_t)(found >> MOST_RELATIONS) == result->hits);
    for (int32_t i = 0; i < p.relation_count; i++)
        CHECK(outcomes[i] ==
              (found & bit(i) ? HTS_HIT : counted & bit(i) ? HTS_MISSED : HTS_UNCOUNTED));
    int64_t true_hits = 0;
    for (int32_t i = 0; i < t.relation_count; i++) true_hits += true_outcomes[i] == HTS_HIT;
    CHECK(true_hits == result->hits && result->hits <= result->upper_bound);
    for (int32_t i = 0; i < tree.count && i < tree.capacity; i++) CHECK(choices[i].parent < i);

    bool proved = result->finished && options->branching == 0;
    if (proved) CHECK(result->hits == result->upper_bound);
    if (t.object_count <= BRUTE_FORCE_OBJECTS && p.object_count <= BRUTE_FORCE_OBJECTS) {
        uint64_t best = best_merit(truth, prediction, counted, mapping, 0, 0);
        CHECK((int64_t)(best >> MOST_RELATIONS) <= result->upper_bound);
        if (proved && options->break_ties) CHECK(found == best);
    }
    return HTS_OK;
}
