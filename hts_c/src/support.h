/* What every part needs: scratch memory, the step budget, a hash table and a counting sort. */
#ifndef HTS_SUPPORT_H
#define HTS_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

#include "hts.h"

#define HTS_NONE (-1)
#define HTS_MIN(a, b) ((a) < (b) ? (a) : (b))

enum { HTS_PREDICTED, HTS_TRUE };  /* the two sides */
enum { HTS_SUBJECT, HTS_OBJECT }; /* the two ends of a relation */

/* The resources of one match. A failure stays in `status`, so one check can follow many calls. */
typedef struct {
    union hts_allocation *allocations;
    hts_status status;
    int64_t steps, step_limit;
    const volatile int *cancel;
} hts_work;

/* Zeroed memory that lasts until hts_release, or NULL once anything has failed. */
void *hts_allocate(hts_work *work, size_t count, size_t size);
void hts_release(hts_work *work);
#define HTS_NEW(work, type, count) ((type *)hts_allocate(work, (size_t)(count), sizeof(type)))

/* Like HTS_NEW, with every entry HTS_NONE. */
int32_t *hts_new_indices(hts_work *work, int32_t count);

static inline bool hts_must_stop(hts_work *work)
{
    if (work->cancel && *work->cancel) work->status = HTS_CANCELLED;
    return work->status != HTS_OK || work->steps >= work->step_limit;
}

/* A bijection that spreads every input bit over the output (the finaliser of SplitMix64). */
static inline uint64_t hts_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

/* Numbers keys from 0 in the order in which they are first added. */
typedef struct {
    int32_t part[4];
} hts_key;

typedef struct {
    hts_key *keys;
    int32_t *buckets;
    uint32_t mask;
    int32_t count;
} hts_table;

hts_table hts_new_table(hts_work *work, int32_t capacity);
int32_t hts_table_add(hts_table *table, hts_key key);
int32_t hts_table_find(const hts_table *table, hts_key key); /* or HTS_NONE */

/* List l holds items[starts[l]] up to items[starts[l + 1]], in rising order. */
typedef struct {
    int32_t *starts, *items;
} hts_lists;

typedef struct {
    const int32_t *items;
    int32_t count;
} hts_list;

/* Put each of `count` items in the list that `list_of` gives, or in none for HTS_NONE. */
hts_lists hts_group(hts_work *work, const int32_t *list_of, int32_t count, int32_t list_count);

static inline hts_list hts_list_at(hts_lists lists, int32_t index)
{
    return (hts_list){lists.items + lists.starts[index],
                      lists.starts[index + 1] - lists.starts[index]};
}

void hts_sort(uint64_t *values, int32_t count);

#endif
