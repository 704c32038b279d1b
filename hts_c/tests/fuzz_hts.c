/* A libFuzzer target for both entry points, which also checks the answers. */
#include "reference.h"

typedef struct {
    const uint8_t *data;
    size_t left;
} input;

static int32_t next(input *in)
{
    if (in->left == 0) return 0;
    in->left--;
    return *in->data++;
}

/* Mostly below `limit`, and sometimes far out of range. */
static int32_t next_value(input *in, int32_t limit)
{
    int32_t byte = next(in);
    return byte == 255 ? INT32_MIN : byte == 254 ? INT32_MAX : limit > 0 ? byte % limit : 0;
}

static sample next_sample(input *in)
{
    sample s = {.object_count = next(in) % (MOST_OBJECTS + 1)};
    s.relation_count = next(in) % (MOST_RELATIONS + 1);
    for (int32_t i = 0; i < s.object_count; i++) s.labels[i] = next_value(in, 3);
    for (int32_t i = 0; i < 3 * s.relation_count; i++)
        s.relations[i] = next_value(in, i % 3 == 1 ? 3 : s.object_count);
    return s;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input in = {data, size};
    hts_options options = hts_default_options();
    options.k = next_value(&in, 2 * MOST_RELATIONS);
    options.branching = next(&in) % 2 ? next_value(&in, 5) : 0;
    options.depth_limit = next_value(&in, 12);
    options.break_ties = next(&in) % 4;
    options.repeats = (hts_repeats)next_value(&in, 2);
    options.budget = (int64_t)1 << next(&in) % 18;
    sample truth = next_sample(&in), prediction = next_sample(&in);
    hts_result alone, batched;
    hts_status status = check_match(&truth, &prediction, &options, &alone);

    const int64_t starts[][2] = {{0, truth.object_count},
                                 {0, truth.relation_count},
                                 {0, prediction.object_count},
                                 {0, prediction.relation_count}};
    hts_graphs truths = {truth.labels, truth.relations, starts[0], starts[1]};
    hts_graphs predictions = {prediction.labels, prediction.relations, starts[2], starts[3]};
    int64_t done;
    CHECK(hts_match_batch(&truths, &predictions, 1, &options, &batched, NULL, &done) == status);
    CHECK(done == (status == HTS_OK));
    if (status == HTS_OK) CHECK(!memcmp(&alone, &batched, sizeof alone));
    return 0;
}
