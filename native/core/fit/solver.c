#include "solver.h"

#include "base/tuning.h"
#include "base/vector.h"

enum { CHUNK = 1024 };

/* A sweep sets a value to `keep` times itself, plus its load, less each entry's weight times the
 * value of that entry's unknown. */
typedef struct {
    vao_entry *entries;
    uint32_t count;
    float keep;
} sweep_rule;

typedef struct {
    vao_equations of;
    vao_entry *entries;
    sweep_rule *rules;
    float *loads;              /* the channels of each unknown */
    float *ahead, *next_ahead; /* the values, carried ahead by the momentum */
} solving;

/* Dividing a row by the sum of its absolute values keeps every step from overshooting. */
static sweep_rule scaled_rule(const solving *solve, vao_row *row) {
    float size = row->diagonal;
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
    return (sweep_rule){row->entries, row->count, 1 - row->diagonal * scale};
}

/* A chunk has room for the most that its rows could need, and packs them at the start of it. */
static void write_rows(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    vao_entry *room = solve->entries + solve->of.entries_before(solve->of.context, begin);
    for (uint32_t unknown = (uint32_t)begin; unknown < end; unknown++) {
        vao_row row = {.unknown = unknown, .entries = room};
        solve->of.write_row(solve->of.context, &row);
        solve->rules[unknown] = scaled_rule(solve, &row);
        room += row.count;
    }
    assert(room <= solve->entries + solve->of.entries_before(solve->of.context, end));
}

static inline void sweep_channels(const solving *solve, size_t begin, size_t end, size_t channels) {
    const vao_range *ranges = solve->of.ranges;
    const float momentum = VAO_MOMENTUM;
    for (size_t unknown = begin; unknown < end; unknown++) {
        const sweep_rule *rule = &solve->rules[unknown];
        const vao_entry *last = rule->entries + rule->count;
        for (size_t channel = 0; channel < channels; channel++) {
            size_t place = channels * unknown + channel;
            float value = solve->loads[place] + rule->keep * solve->ahead[place];
            for (const vao_entry *next = rule->entries; next < last; next++) {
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
    const size_t entries = equations->entries_before(equations->context, count);
    void *mark = vao_mark(task);
    solving solve = {.of = *equations,
                     .entries = VAO_NEW(task, vao_entry, entries),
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
