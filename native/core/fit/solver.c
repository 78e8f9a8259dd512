/* Writes the normal equations, one row a cluster, and solves them within the clusters' ranges.
 *
 * The solver is projected gradient descent with Nesterov's momentum. It takes a fixed number of
 * sweeps and sums nothing over the whole scene. So a value depends neither on the order of the
 * clusters, nor on the threads, nor on a part that it is not joined to.
 */
#include "system.h"

#include "base/tuning.h"

enum {
    CHUNK = 1024,
    CORNER_ENTRIES = 5, /* A corner brings its triangle's two others and three far corners. */
    HANGING_ENTRIES = 2,
    MERGED_ENTRIES = 24 /* A longer row may name a cluster twice, which spares a long search. */
};

typedef struct {
    uint32_t cluster;
    float weight;
} entry;

/* A sweep sets a value to `keep` times itself, plus its load, less each entry's weight times the
 * value of that entry's cluster. */
typedef struct {
    entry *entries;
    uint32_t count;
    float keep;
} sweep_rule;

typedef struct {
    const vao_system *system;
    vao_groups hanging_ends; /* by cluster; a member is 3 * hanging node + which of its unknowns */
    entry *entries;
    sweep_rule *rules;
    float *loads;              /* the channels of each cluster */
    float *ahead, *next_ahead; /* the values, carried ahead by the momentum */
} solving;

typedef struct {
    uint32_t cluster;
    entry *entries;
    uint32_t count;
    float diagonal;
    float loads[VAO_MAX_CHANNELS];
} row_sums;

static void add_entry(row_sums *to, uint32_t cluster, float weight) {
    if (cluster == to->cluster) {
        to->diagonal += weight;
        return;
    }
    for (uint32_t i = to->count; i > 0 && to->count - i < MERGED_ENTRIES; i--) {
        if (to->entries[i - 1].cluster == cluster) {
            to->entries[i - 1].weight += weight;
            return;
        }
    }
    to->entries[to->count++] = (entry){cluster, weight};
}

/* Adds a triangle's samples to the row of its corner `i`, or to that of its quad's far corner if
 * `i` is 3. `weights` gets the row's entries for those four clusters. */
static void add_samples(const vao_system *system, size_t triangle, uint32_t i, float weights[4],
                        row_sums *to) {
    const vao_triangle_summary *summary = &system->triangles[triangle];
    const vao_moments *moments = &system->evidence->triangles[triangle];
    float linear = i < 3 ? summary->scale : 0;
    float bump = summary->scale * summary->twist.of[i];
    float by_basis[4];
    for (uint32_t j = 0; j < 4; j++) {
        by_basis[j] = linear * vao_product(moments, i, j) + bump * vao_product(moments, 3, j);
    }
    for (uint32_t j = 0; j < 4; j++) {
        weights[j] = (j < 3 ? by_basis[j] : 0) + summary->twist.of[j] * by_basis[3];
    }
    const size_t channels = system->channels;
    const uint32_t *unknowns = system->elements->topology.triangle_unknowns[triangle].of;
    for (size_t channel = 0; channel < channels; channel++) {
        const float *loads = system->evidence->channels[channels * triangle + channel].loads;
        to->loads[channel] += linear * loads[i] + bump * loads[3];
        for (uint32_t j = 0; j < 3; j++) {
            to->loads[channel] -= by_basis[j] * system->offsets[channels * unknowns[j] + channel];
        }
    }
}

static void add_corner(const vao_system *system, uint32_t corner, row_sums *to) {
    const vao_elements *elements = system->elements;
    const uint32_t first = corner - corner % 3;
    const uint32_t i = corner % 3;
    float weights[4];
    float far_weights[3] = {0}; /* of the far corner across each edge */
    add_samples(system, corner / 3, i, weights, to);
    if (elements->diagonals[corner / 3] != VAO_NO_DIAGONAL) {
        far_weights[elements->diagonals[corner / 3]] = weights[3];
    }
    for (uint32_t k = 0; k < 3; k++) {
        /* Each end of an edge meets the hinge in both triangles, so each adds half. */
        const float *bend = system->bends[first + k].of;
        float factor = k == i ? bend[i] : bend[i] / 2;
        for (uint32_t j = 0; j < 3; j++) {
            weights[j] += factor * bend[j];
        }
        far_weights[k] += factor * bend[3];
        if (k != i) {
            weights[i] += system->edge_stiffness[first + k];
            weights[3 - i - k] -= system->edge_stiffness[first + k];
        }
    }
    for (uint32_t k = 0; k < 3; k++) {
        add_entry(to, elements->clusters[first + k], weights[k]);
        uint32_t far = elements->neighbours.opposite[first + k];
        if (vao_has_neighbour(far)) {
            add_entry(to, elements->clusters[far], far_weights[k]);
        }
    }
    size_t partner = vao_quad_partner(elements, corner);
    if (partner != SIZE_MAX) {
        add_samples(system, partner, 3, weights, to);
        to->diagonal += weights[3];
        for (uint32_t k = 0; k < 3; k++) { /* All three have their entries already. */
            add_entry(to, elements->clusters[3 * partner + k], weights[k]);
        }
    }
}

static void add_hanging_node(const vao_system *system, uint32_t end, row_sums *to) {
    const vao_hanging_node *node = &system->unknowns.hanging[end / 3];
    const float factors[3] = {-1, 1 - node->fraction, node->fraction};
    float stiffness = VAO_JUNCTION_STIFFNESS * system->clusters[node->unknowns[0]].weight;
    for (int i = 0; i < 3; i++) {
        add_entry(to, node->unknowns[i], stiffness * factors[end % 3] * factors[i]);
    }
}

/* Dividing a row by the sum of its absolute values keeps every step from overshooting. */
static sweep_rule scaled_rule(const solving *solve, row_sums *row) {
    const vao_system *system = solve->system;
    float size = row->diagonal;
    for (uint32_t i = 0; i < row->count; i++) {
        size += fabsf(row->entries[i].weight);
    }
    float scale = size > 1e-36F ? 1 / size : 0;
    for (uint32_t i = 0; i < row->count; i++) {
        row->entries[i].weight *= scale;
    }
    for (size_t channel = 0; channel < system->channels; channel++) {
        solve->loads[system->channels * row->cluster + channel] = row->loads[channel] * scale;
    }
    return (sweep_rule){row->entries, row->count, 1 - row->diagonal * scale};
}

/* A chunk has room for the most that its rows could need, and packs them at the start of it. */
static void write_rows(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    const vao_groups *corners = &solve->system->elements->neighbours.corners;
    const vao_groups *ends = &solve->hanging_ends;
    entry *room = solve->entries + (size_t)CORNER_ENTRIES * corners->starts[begin] +
                  (size_t)HANGING_ENTRIES * ends->starts[begin];
    for (uint32_t cluster = (uint32_t)begin; cluster < end; cluster++) {
        row_sums row = {.cluster = cluster, .entries = room};
        /* A pinned cluster needs no row, since its range is a single value. */
        bool moves = !solve->system->unknowns.pinned[cluster];
        for (uint32_t i = corners->starts[cluster]; moves && i < corners->starts[cluster + 1];
             i++) {
            add_corner(solve->system, corners->members[i], &row);
        }
        for (uint32_t i = ends->starts[cluster]; i < ends->starts[cluster + 1]; i++) {
            add_hanging_node(solve->system, ends->members[i], &row);
        }
        solve->rules[cluster] = scaled_rule(solve, &row);
        room += row.count;
    }
    assert(room <= solve->entries + (size_t)CORNER_ENTRIES * corners->starts[end] +
                       (size_t)HANGING_ENTRIES * ends->starts[end]);
}

static inline void sweep_channels(const solving *solve, size_t begin, size_t end, size_t channels) {
    const vao_system *system = solve->system;
    const float momentum = VAO_MOMENTUM;
    for (size_t cluster = begin; cluster < end; cluster++) {
        const sweep_rule *rule = &solve->rules[cluster];
        for (size_t channel = 0; channel < channels; channel++) {
            size_t place = channels * cluster + channel;
            float value = solve->loads[place] + rule->keep * solve->ahead[place];
            for (const entry *next = rule->entries; next < rule->entries + rule->count; next++) {
                value -= next->weight * solve->ahead[channels * next->cluster + channel];
            }
            value = lesser(greater(value, system->ranges[place].least), system->ranges[place].most);
            solve->next_ahead[place] = value + momentum * (value - system->values[place]);
            system->values[place] = value;
        }
    }
}

static void sweep(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    if (solve->system->channels == 1) { /* The compiler makes this usual case faster. */
        sweep_channels(solve, begin, end, 1);
    } else {
        sweep_channels(solve, begin, end, solve->system->channels);
    }
}

static bool group_hanging_ends(vao_task *task, const vao_system *system, vao_groups *ends) {
    uint32_t *keys = VAO_NEW(task, uint32_t, 3 * system->unknowns.hanging_count);
    for (size_t end = 0; keys && end < 3 * system->unknowns.hanging_count; end++) {
        keys[end] = system->unknowns.hanging[end / 3].unknowns[end % 3];
    }
    return keys && vao_group_by_key(task, keys, 3 * system->unknowns.hanging_count,
                                    system->elements->topology.cluster_count, ends);
}

bool vao_solve(vao_task *task, vao_system *system) {
    size_t clusters = system->elements->topology.cluster_count;
    size_t numbers = system->channels * clusters;
    size_t corners = 3 * system->elements->stage->baked.triangles;
    solving solve = {.system = system,
                     .entries = VAO_NEW(task, entry,
                                        CORNER_ENTRIES * corners +
                                            HANGING_ENTRIES * (3 * system->unknowns.hanging_count)),
                     .rules = VAO_NEW(task, sweep_rule, clusters),
                     .loads = VAO_NEW(task, float, numbers),
                     .ahead = VAO_NEW(task, float, numbers),
                     .next_ahead = VAO_NEW(task, float, numbers)};
    if (!group_hanging_ends(task, system, &solve.hanging_ends) ||
        !vao_parallel(task, clusters, CHUNK, write_rows, &solve)) {
        return false;
    }
    memcpy(solve.ahead, system->values, numbers * sizeof(float));
    for (int sweeps = 0; sweeps < VAO_SWEEPS && vao_parallel(task, clusters, CHUNK, sweep, &solve);
         sweeps++) {
        float *last = solve.ahead;
        solve.ahead = solve.next_ahead;
        solve.next_ahead = last;
    }
    vao_free(task, solve.entries);
    return vao_task_continues(task);
}
