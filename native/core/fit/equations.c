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
    float far_weights[3] = {0}; /* of the far corner across each edge */
    add_samples(system, corner / 3, i, weights, to);
    if (elements->diagonals[corner / 3] != VAO_NO_DIAGONAL) {
        far_weights[elements->diagonals[corner / 3]] = weights[3];
    }
    for (uint32_t k = 0; k < 3; k++) {
        /* Each end of an edge meets the hinge in both triangles, so each adds half. */
        const vao_hinge hinge = vao_bend_at(system, first + k);
        const float *bend = hinge.of;
        float factor = k == i ? bend[i] : bend[i] / 2;
        for (uint32_t j = 0; j < 3; j++) {
            weights[j] += factor * bend[j];
        }
        far_weights[k] += factor * bend[3];
        if (k != i) {
            weights[i] += system->priors[first + k].stiffness;
            weights[3 - i - k] -= system->priors[first + k].stiffness;
        }
    }
    for (uint32_t k = 0; k < 3; k++) {
        vao_add_entry(to, elements->clusters[first + k], weights[k]);
        uint32_t far = elements->neighbours.opposite[first + k];
        if (vao_has_neighbour(far)) {
            vao_add_entry(to, elements->clusters[far], far_weights[k]);
        }
    }
    size_t partner = vao_quad_partner(elements, corner);
    if (partner != SIZE_MAX) {
        add_samples(system, partner, 3, weights, to);
        to->diagonal += weights[3];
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
