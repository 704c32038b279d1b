#include "reference.h"

static int64_t allocations_left = INT64_MAX;

void *fallible_calloc(size_t count, size_t size)
{
    void *memory = allocations_left-- == 0 ? NULL : malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

static int32_t random_below(int32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int32_t)((state >> 33) % (uint64_t)limit);
}

static sample random_sample(int32_t objects, int32_t relations, int32_t classes, int32_t predicates)
{
    sample s = {.object_count = objects, .relation_count = relations};
    for (int32_t i = 0; i < objects; i++) s.labels[i] = random_below(classes);
    for (int32_t i = 0; i < 3 * relations; i++)
        s.relations[i] = random_below(i % 3 == 1 ? predicates : objects);
    return s;
}

static void every_search_agrees_with_brute_force(void)
{
    for (int round = 0; round < 6000; round++) {
        int32_t classes = 1 + random_below(3), predicates = 1 + random_below(3);
        sample side[2];
        for (int i = 0; i < 2; i++)
            side[i] = random_sample(2 + random_below(BRUTE_FORCE_OBJECTS - 1), random_below(14),
                                    classes, predicates);
        hts_options options = hts_default_options();
        if (round % 2) options.k = random_below(12);
        if (round % 3 == 0) options.repeats = HTS_REPEATS_PAPER;
        if (round % 5 == 0) options.branching = 1 + random_below(3);
        if (round % 7 == 0) options.budget = random_below(3000);
        hts_result result;
        CHECK(check_match(&side[0], &side[1], &options, &result) == HTS_OK);
        CHECK(result.finished || options.budget < HTS_DEFAULT_BUDGET);
    }
}

static void a_small_budget_brackets_the_optimum(void)
{
    sample truth = random_sample(12, 40, 1, 2), prediction = random_sample(12, 24, 1, 2);
    hts_options options = hts_default_options();
    hts_result full, cut;
    CHECK(check_match(&truth, &prediction, &options, &full) == HTS_OK && full.finished);
    for (options.budget = 1; options.budget < full.steps / 2; options.budget *= 2) {
        CHECK(check_match(&truth, &prediction, &options, &cut) == HTS_OK && !cut.finished);
        CHECK(cut.hits <= full.hits && full.hits <= cut.upper_bound);
        CHECK(cut.steps <= options.budget + 1000);
    }
}

static void any_allocation_may_fail(void)
{
    sample truth = random_sample(6, 12, 2, 2), prediction = random_sample(6, 12, 2, 2);
    hts_options options = hts_default_options();
    for (options.branching = 0; options.branching < 2; options.branching++) {
        hts_status status = HTS_NO_MEMORY;
        for (int64_t allowed = 0; status != HTS_OK; allowed++) {
            hts_result result;
            allocations_left = allowed;
            status = check_match(&truth, &prediction, &options, &result);
            CHECK(status == (allocations_left < 0 ? HTS_NO_MEMORY : HTS_OK));
        }
    }
    allocations_left = INT64_MAX;
}

static void bad_input_gets_its_status(void)
{
    sample good = random_sample(4, 6, 1, 1), bad = good;
    hts_graph graph = view(&good), empty = {NULL, NULL, 0, 0}, missing = {NULL, NULL, 1, 0};
    hts_options options = hts_default_options();
    hts_result result;
    CHECK(hts_match(&empty, &empty, &options, &result, NULL, NULL) == HTS_OK && result.finished);
    CHECK(hts_match(&graph, NULL, &options, &result, NULL, NULL) == HTS_BAD_ARGUMENT);
    CHECK(hts_match(&graph, &missing, &options, &result, NULL, NULL) == HTS_BAD_ARGUMENT);
    bad.relations[2] = bad.object_count;
    CHECK(check_match(&good, &bad, &options, &result) == HTS_BAD_INDEX);
    const int stop = 1;
    options.cancel = &stop;
    CHECK(check_match(&good, &good, &options, &result) == HTS_CANCELLED);
    options.k = -1;
    CHECK(check_match(&good, &good, &options, &result) == HTS_BAD_ARGUMENT);
}

static void only_related_objects_count_towards_the_limit(void)
{
    static int32_t labels[HTS_MAX_OBJECTS + 1], relations[3 * HTS_MAX_OBJECTS];
    for (int32_t i = 0; i < HTS_MAX_OBJECTS; i++) {
        labels[i] = relations[3 * i] = i;
        relations[3 * i + 2] = i + 1;
    }
    hts_graph chain = {labels, relations, HTS_MAX_OBJECTS + 1, HTS_MAX_OBJECTS};
    hts_options options = hts_default_options();
    hts_result result;
    CHECK(hts_match(&chain, &chain, &options, &result, NULL, NULL) == HTS_TOO_LARGE);
    chain.relation_count--;
    for (options.branching = 0; options.branching < 2; options.branching++) {
        CHECK(hts_match(&chain, &chain, &options, &result, NULL, NULL) == HTS_OK);
        CHECK(result.hits == chain.relation_count);
    }
}

static void a_batch_keeps_its_scenes_apart_and_names_a_bad_one(void)
{
    const int32_t labels[] = {7, 8, 8, 7, 7, 8}, swapped[] = {8, 7, 8, 7, 7, 8};
    const int32_t truth[] = {0, 1, 1, 1, 1, 0, 0, 1, 1}, predicted[] = {1, 1, 0, 1, 2, 0, 0, 1, 2};
    const int64_t objects[] = {0, 2, 4, 6}, rows[] = {0, 1, 2, 3};
    hts_graphs truths = {labels, truth, objects, rows};
    hts_graphs predictions = {swapped, predicted, objects, rows};
    int32_t mapping[6];
    uint8_t outcomes[3];
    hts_details details = {mapping, outcomes, NULL};
    hts_options options = hts_default_options();
    hts_result results[3];
    int64_t done;
    CHECK(hts_match_batch(&truths, &predictions, 3, &options, results, &details, &done) ==
          HTS_BAD_INDEX);
    CHECK(done == 2 && results[0].hits == 1 && results[1].hits == 0);
    CHECK(!memcmp(mapping, (int32_t[]){1, 0, -1, -1}, 4 * sizeof *mapping));
    CHECK(outcomes[0] == HTS_HIT && outcomes[1] == HTS_MISSED);
}

int main(void)
{
    every_search_agrees_with_brute_force();
    a_small_budget_brackets_the_optimum();
    any_allocation_may_fail();
    bad_input_gets_its_status();
    only_related_objects_count_towards_the_limit();
    a_batch_keeps_its_scenes_apart_and_names_a_bad_one();
    puts("hts_c: all tests passed");
    return 0;
}
