#include "solver.h"

#include "base/tuning.h"

enum { CHUNK = 1024, LENGTHS = 32 };

/* A sweep sets a value to its load, less each entry's weight times the value of that entry's
 * unknown. */
typedef struct {
    uint32_t unknown;
    uint32_t first, count; /* among the entries of its chunk */
} sweep_rule;

typedef struct {
    vao_equations of;
    vao_entry *entries;
    sweep_rule *rules;         /* sorted by their length within each chunk */
    float *loads;              /* the channels of each unknown */
    float *ahead, *next_ahead; /* the values, carried ahead by the momentum */
} solving;

/* Dividing a row by the sum of its absolute values keeps every step from overshooting. */
static sweep_rule scaled_rule(const solving *solve, vao_row *row, uint32_t first) {
    float size = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        size += fabsf(row->entries[i].weight);
    }
    float scale = size > 1e-36F ? 1 / size : 0;
    for (uint32_t i = 0; i < row->count; i++) {
        row->entries[i].weight *= scale;
    }
    for (size_t channel = 0; channel < solve->of.channels; channel++) {
        solve->loads[solve->of.channels * row->unknown + channel] = row->loads[channel] * scale;
    }
    row->entries->weight -= 1;
    return (sweep_rule){row->unknown, first, row->count};
}

/* Each row also has its diagonal, and may write one past its end. */
static size_t room_before(const vao_equations *equations, size_t unknown) {
    return equations->entries_before(equations->context, unknown) + 2 * unknown;
}

/* A chunk has room for the most that its rows could need, and packs them at the start of it. */
static vao_entry *entries_of_chunk(const solving *solve, size_t begin) {
    return solve->entries + room_before(&solve->of, begin);
}

/* With rows of one length side by side, the processor foresees where each ends, and works on
 * several at once. */
static void sort_by_length(const sweep_rule *rules, size_t count, sweep_rule *sorted) {
    size_t starts[LENGTHS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[fewer(rules[i].count, LENGTHS - 1) + 1]++;
    }
    for (size_t length = 1; length < LENGTHS; length++) {
        starts[length] += starts[length - 1];
    }
    for (size_t i = 0; i < count; i++) {
        sorted[starts[fewer(rules[i].count, LENGTHS - 1)]++] = rules[i];
    }
}

static void write_rows(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    vao_entry *entries = entries_of_chunk(solve, begin);
    sweep_rule rules[CHUNK];
    uint32_t used = 0;
    for (size_t i = 0; i < end - begin; i++) {
        vao_row row = {.unknown = (uint32_t)(begin + i), .entries = entries + used};
        vao_add_entry(&row, row.unknown, 0);
        solve->of.write_row(solve->of.context, &row);
        rules[i] = scaled_rule(solve, &row, used);
        used += row.count;
    }
    assert(entries + used <= entries_of_chunk(solve, end));
    sort_by_length(rules, end - begin, &solve->rules[begin]);
}

static inline void sweep_channels(const solving *solve, size_t begin, size_t end, size_t channels) {
    const vao_range *ranges = solve->of.ranges;
    const float momentum = VAO_MOMENTUM;
    const vao_entry *entries = entries_of_chunk(solve, begin);
    for (const sweep_rule *rule = solve->rules + begin; rule < solve->rules + end; rule++) {
        const vao_entry *first = entries + rule->first;
        const vao_entry *last = first + rule->count;
        for (size_t channel = 0; channel < channels; channel++) {
            size_t place = channels * rule->unknown + channel;
            float value = solve->loads[place];
            for (const vao_entry *next = first; next < last; next++) {
                value -= next->weight * solve->ahead[channels * next->unknown + channel];
            }
            value = lesser(greater(value, ranges[place].least), ranges[place].most);
            solve->next_ahead[place] = value + momentum * (value - solve->of.values[place]);
            solve->of.values[place] = value;
        }
    }
}

static void sweep(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    if (solve->of.channels == 1) { /* The compiler makes this usual case faster. */
        sweep_channels(solve, begin, end, 1);
    } else {
        sweep_channels(solve, begin, end, solve->of.channels);
    }
}

bool vao_solve(vao_task *task, const vao_equations *equations) {
    const size_t count = equations->count;
    const size_t numbers = equations->channels * count;
    void *mark = vao_mark(task);
    solving solve = {.of = *equations,
                     .entries = VAO_NEW(task, vao_entry, room_before(equations, count)),
                     .rules = VAO_NEW(task, sweep_rule, count),
                     .loads = VAO_NEW(task, float, numbers),
                     .ahead = VAO_NEW(task, float, numbers),
                     .next_ahead = VAO_NEW(task, float, numbers)};
    if (!vao_parallel(task, count, CHUNK, write_rows, &solve)) {
        return false;
    }
    memcpy(solve.ahead, equations->values, numbers * sizeof(float));
    for (int sweeps = 0; sweeps < VAO_SWEEPS && vao_parallel(task, count, CHUNK, sweep, &solve);
         sweeps++) {
        float *last = solve.ahead;
        solve.ahead = solve.next_ahead;
        solve.next_ahead = last;
    }
    vao_free_since(task, mark);
    return vao_task_continues(task);
}
