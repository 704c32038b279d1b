/* A scene where the paper's heuristic finds no hit, because it never leaves the first man out. */
#include <inttypes.h>
#include <stdio.h>

#include "hts.h"

enum { MAN, HAT, CUP, HORSE };
enum { WEARING, HOLDING, RIDING };

int main(void)
{
    const int32_t true_labels[] = {MAN, MAN, HAT, CUP, HORSE};
    const int32_t true_relations[] = {0, WEARING, 2, 0, HOLDING, 3, 1, RIDING, 4};
    const int32_t predicted_labels[] = {MAN, HORSE};
    const int32_t predicted_relations[] = {0, RIDING, 1};
    const hts_graph truth = {true_labels, true_relations, 5, 3};
    const hts_graph prediction = {predicted_labels, predicted_relations, 2, 1};

    hts_options options = hts_default_options();
    for (options.branching = 0; options.branching <= 3; options.branching += 3) {
        int32_t mapping[2];
        hts_details details = {.mapping = mapping};
        hts_result result;
        hts_status status = hts_match(&truth, &prediction, &options, &result, &details, NULL);
        if (status != HTS_OK) {
            fprintf(stderr, "%s\n", hts_status_message(status));
            return 1;
        }
        printf("%s: %" PRId64 " of %" PRId64 " hit; the predicted man is true object %" PRId32 "\n",
               options.branching ? "Algorithm 1" : "exact", result.hits, result.true_count,
               mapping[0]);
    }
    return 0;
}
