#include "support.h"

#include <stdlib.h>
#include <string.h>

union hts_allocation {
    union hts_allocation *next;
    uint64_t alignment;
};

void *hts_allocate(hts_work *work, size_t count, size_t size)
{
    if (work->status != HTS_OK) return NULL;
    union hts_allocation *block = NULL;
    if (count <= (SIZE_MAX - sizeof *block) / size) block = calloc(1, sizeof *block + count * size);
    if (!block) {
        work->status = HTS_NO_MEMORY;
        return NULL;
    }
    block->next = work->allocations;
    work->allocations = block;
    return block + 1;
}

void hts_release(hts_work *work)
{
    while (work->allocations) {
        union hts_allocation *next = work->allocations->next;
        free(work->allocations);
        work->allocations = next;
    }
}

int32_t *hts_new_indices(hts_work *work, int32_t count)
{
    int32_t *indices = HTS_NEW(work, int32_t, count);
    for (int32_t i = 0; indices && i < count; i++) indices[i] = HTS_NONE;
    return indices;
}

hts_table hts_new_table(hts_work *work, int32_t capacity)
{
    int32_t size = 1;
    while (size <= 2 * capacity) size *= 2;
    hts_table table = {.mask = (uint32_t)size - 1};
    table.keys = HTS_NEW(work, hts_key, capacity);
    table.buckets = hts_new_indices(work, size);
    return table;
}

static int32_t *bucket_of(const hts_table *table, hts_key key)
{
    uint64_t hash = 0;
    for (int i = 0; i < 4; i++) hash = (hash + (uint32_t)key.part[i]) * 0x9e3779b97f4a7c15u;
    for (uint32_t at = (uint32_t)hts_mix(hash);; at++) {
        int32_t *bucket = &table->buckets[at & table->mask];
        if (*bucket == HTS_NONE || !memcmp(&table->keys[*bucket], &key, sizeof key)) return bucket;
    }
}

int32_t hts_table_add(hts_table *table, hts_key key)
{
    int32_t *bucket = bucket_of(table, key);
    if (*bucket == HTS_NONE) {
        *bucket = table->count++;
        table->keys[*bucket] = key;
    }
    return *bucket;
}

int32_t hts_table_find(const hts_table *table, hts_key key)
{
    return *bucket_of(table, key);
}

hts_lists hts_group(hts_work *work, const int32_t *list_of, int32_t count, int32_t list_count)
{
    hts_lists lists;
    lists.starts = HTS_NEW(work, int32_t, list_count + 1);
    lists.items = HTS_NEW(work, int32_t, count);
    if (work->status != HTS_OK) return lists;
    for (int32_t i = 0; i < count; i++)
        if (list_of[i] != HTS_NONE) lists.starts[list_of[i]]++;
    for (int32_t list = 0; list < list_count; list++) lists.starts[list + 1] += lists.starts[list];
    /* Each entry is now its list's end, and filling backwards turns it into the start. */
    for (int32_t i = count; i-- > 0;)
        if (list_of[i] != HTS_NONE) lists.items[--lists.starts[list_of[i]]] = i;
    return lists;
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void hts_sort(uint64_t *values, int32_t count)
{
    qsort(values, (size_t)count, sizeof *values, compare);
}
