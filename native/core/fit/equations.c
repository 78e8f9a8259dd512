/* Writes the fit's normal equations, one row a cluster. */
#include "system.h"

enum {
    CORNER_ENTRIES = 5, /* A corner brings its triangle's two others and three far corners. */
    HANGING_ENTRIES = 2
};

typedef struct {
    const vao_system *system;
    vao_groups hanging_ends; /* by cluster; a member is 3 * hanging node + which of its unknowns */
} assembly;

/* Adds a triangle's samples to the row of its corner `i`, or to that of its quad's far corner if
 * `i` is 3. `weights` gets the row's entries for those four clusters. */
static inline void add_samples(const vao_system *system, size_t triangle, uint32_t i,
                               float weights[4], vao_row *to) {
    const vao_triangle_summary *summary = &system->triangles[triangle];
    const vao_moments *moments = &system->evidence->triangles[triangle];
    float linear = i < 3 ? summary->factor : 0;
    float bump = summary->factor * summary->twist.of[i];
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
        const float *loads = vao_fitted_channels(system, triangle)[channel].loads;
        to->loads[channel] += linear * loads[i] + bump * loads[3];
        for (uint32_t j = 0; j < 3; j++) {
            to->loads[channel] -= by_basis[j] * system->offsets[channels * unknowns[j] + channel];
        }
    }
}

static void add_corner(const vao_system *system, uint32_t corner, vao_row *to) {
    const vao_elements *elements = system->elements;
    const uint32_t first = corner - corner % 3;
    const uint32_t i = corner % 3;
    float weights[4];
    add_samples(system, corner / 3, i, weights, to);
    /* From here on the corners are counted from this one, so that no branch depends on `i`. */
    const uint32_t turns[3] = {i, (i + 1) % 3, (i + 2) % 3};
    float near[3] = {weights[turns[0]], weights[turns[1]], weights[turns[2]]};
#pragma GCC unroll 3
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t edge = first + turns[k];
        const uint32_t other = elements->neighbours.opposite[edge];
        const vao_edge_prior *prior = &system->priors[edge];
        if (k > 0) {
            near[0] += prior->stiffness;
            near[3 - k] -= prior->stiffness;
        }
        if (!vao_has_neighbour(other)) {
            continue;
        }
        const float ends[2] = {prior->end, system->priors[other].end};
        const uint32_t steps = vao_stored_end(elements, edge);
        const float bend[3] = {prior->apex, ends[steps - 1], ends[2 - steps]};
        /* Each end of an edge meets the hinge in both triangles, so each adds half. */
        const float factor = k == 0 ? bend[0] : bend[3 - k] / 2;
        for (uint32_t j = 0; j < 3; j++) {
            near[(k + j) % 3] += factor * bend[j];
        }
        const float in_quad = (float)(elements->diagonals[corner / 3] == turns[k]);
        vao_add_entry(to, elements->clusters[other],
                      in_quad * weights[3] + factor * system->priors[other].apex);
    }
    to->entries->weight += near[0];
    vao_add_entry(to, elements->clusters[first + turns[1]], near[1]);
    vao_add_entry(to, elements->clusters[first + turns[2]], near[2]);
    size_t partner = vao_quad_partner(elements, corner);
    if (partner != SIZE_MAX) {
        add_samples(system, partner, 3, weights, to);
        to->entries->weight += weights[3];
        for (uint32_t k = 0; k < 3; k++) { /* All three have their entries already. */
            vao_add_entry(to, elements->clusters[3 * partner + k], weights[k]);
        }
    }
}

static void add_hanging_node(const vao_system *system, uint32_t end, vao_row *to) {
    const vao_hanging_node *node = &system->unknowns.hanging[end / 3];
    const float factors[3] = {-1, 1 - node->fraction, node->fraction};
    float stiffness = VAO_JUNCTION_STIFFNESS * system->clusters[node->unknowns[0]].weight;
    for (int i = 0; i < 3; i++) {
        vao_add_entry(to, node->unknowns[i], stiffness * factors[end % 3] * factors[i]);
    }
}

static size_t entries_before(const void *context, size_t cluster) {
    const assembly *terms = context;
    return (size_t)CORNER_ENTRIES * terms->system->elements->neighbours.corners.starts[cluster] +
           (size_t)HANGING_ENTRIES * terms->hanging_ends.starts[cluster];
}

static void write_row(const void *context, vao_row *row) {
    const assembly *terms = context;
    const vao_system *system = terms->system;
    const vao_members corners = vao_members_of(&system->elements->neighbours.corners, row->unknown);
    const vao_members ends = vao_members_of(&terms->hanging_ends, row->unknown);
    vao_fetch_next_cluster(system, row->unknown);
    /* A pinned cluster needs no row, since its range is a single value. */
    bool moves = !system->unknowns.pinned[row->unknown];
    for (const uint32_t *corner = corners.first; moves && corner < corners.end; corner++) {
        add_corner(system, *corner, row);
    }
    for (const uint32_t *end = ends.first; end < ends.end; end++) {
        add_hanging_node(system, *end, row);
    }
}

bool vao_solve_clusters(vao_task *task, vao_system *system) {
    const size_t clusters = system->unknowns.count;
    const size_t ends = 3 * system->unknowns.hanging_count;
    assembly terms = {.system = system};
    uint32_t *keys = VAO_NEW(task, uint32_t, ends);
    for (size_t end = 0; keys && end < ends; end++) {
        keys[end] = system->unknowns.hanging[end / 3].unknowns[end % 3];
    }
    return keys && vao_group_by_key(task, keys, ends, clusters, &terms.hanging_ends) &&
           vao_solve(task, &(vao_equations){clusters, system->channels, system->values,
                                            system->ranges, entries_before, write_row, &terms});
}
