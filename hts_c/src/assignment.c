/* The assignment problem, by shortest augmenting paths, with the prices that prove the answer. */
#include "solver.h"

/* Give `row` a column, moving earlier rows along the cheapest chain. `columns` is kept with those
 * that the chain search has reached at its front. */
static void place_row(hts_solver *s, int32_t row, int32_t *columns, int32_t count)
{
    int64_t *price = s->price, *distance = s->slack, nearest = 0;
    int32_t reached = 0, column = HTS_NONE;
    for (int32_t i = 0; i < count; i++) distance[columns[i]] = INT64_MAX;
    for (int32_t from = row; from != HTS_NONE; from = s->proposal[column]) {
        int64_t base = nearest + price[from];
        int32_t next = reached;
        nearest = INT64_MAX;
        for (int32_t i = reached; i < count; i++) {
            int32_t to = columns[i];
            int64_t through = base + price[to] - s->value[hts_cell(&s->net, from, to)];
            if (through < distance[to]) {
                distance[to] = through;
                s->came_from[to] = from;
            }
            /* Values tie often, and a column without a row ends the chain at once. */
            int64_t order = 2 * distance[to] + (s->proposal[to] != HTS_NONE);
            if (order < nearest) {
                nearest = order;
                next = i;
            }
        }
        s->work->steps += count - reached;
        column = columns[next];
        columns[next] = columns[reached];
        columns[reached++] = column;
        nearest = distance[column];
    }
    price[row] -= nearest;
    for (int32_t i = 0; i < reached - 1; i++) {
        price[columns[i]] += nearest - distance[columns[i]];
        price[s->proposal[columns[i]]] -= nearest - distance[columns[i]];
    }
    while (column != HTS_NONE) {
        int32_t from = s->came_from[column], given_up = s->proposal[from];
        s->proposal[from] = column;
        s->proposal[column] = from;
        column = given_up;
    }
}

int64_t hts_assign(hts_solver *s, hts_list rows, int32_t *columns, int32_t column_count)
{
    for (int32_t i = 0; i < rows.count; i++) {
        if (hts_must_stop(s->work)) return 0;
        place_row(s, rows.items[i], columns, column_count);
    }
    int64_t total = 0;
    for (int32_t i = 0; i < rows.count; i++)
        total += s->value[hts_cell(&s->net, rows.items[i], s->proposal[rows.items[i]])];
    return total;
}
