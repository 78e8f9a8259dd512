/* The priors are what the fit assumes beside the samples. A step or a bend in the shade is taken to
 * be false if it is smaller than the noise, or than the error that the mesh leaves anyway. The
 * means round the clusters tell how large each one is.
 *
 * A stiffness is a multiple of its triangle's weight, so that none depends on the triangle's size.
 */
#include "system.h"

#include "base/tuning.h"

enum { CHUNK = 2048 };

/* Returns the square of a weighted sum of the clusters' means, added up over the channels. */
static float squared_sum(const vao_system *system, const uint32_t *clusters, const float *factors,
                         int count) {
    float squared = 0;
    for (size_t channel = 0; channel < system->channels; channel++) {
        float sum = 0;
        for (int i = 0; i < count; i++) {
            sum += factors[i] * system->values[system->channels * clusters[i] + channel];
        }
        squared += square(sum);
    }
    return squared;
}

/* Returns 1, or less for the short edge of a sliver within a flat face, where a step would show as
 * a streak. A sliver that folds along its length is a bevel, and may differ from its neighbours. */
static float bluntness_at(const vao_system *system, uint32_t edge) {
    const vao_triangle_summary *summary = &system->triangles[edge / 3];
    return summary->shortest == edge % 3 && summary->bluntness < 1 &&
                   !vao_is_folded(system, vao_next_corner(edge, 1)) &&
                   !vao_is_folded(system, vao_next_corner(edge, 2))
               ? summary->bluntness
               : 1;
}

static float edge_stiffness(const vao_system *system, uint32_t edge) {
    const vao_triangle_summary *summary = &system->triangles[edge / 3];
    const uint32_t ends[2] = {system->elements->clusters[vao_next_corner(edge, 1)],
                              system->elements->clusters[vao_next_corner(edge, 2)]};
    float step = squared_sum(system, ends, (const float[]){1, -1}, 2);
    float allowed =
        square(bluntness_at(system, edge)) * (square(VAO_EDGE_STEP * summary->scale) + step);
    return summary->weight *
           (VAO_EDGE_STIFFNESS + VAO_EDGE_STIFFNESS_BY_NOISE * summary->noise / allowed);
}

static vao_hinge stiffened_hinge(const vao_system *system, uint32_t edge) {
    const vao_triangle_summary *summary = &system->triangles[edge / 3];
    const vao_triangle_summary *other =
        &system->triangles[system->elements->neighbours.opposite[edge] / 3];
    vao_hinge hinge = vao_hinge_at(system->elements, edge);
    uint32_t clusters[4];
    vao_hinge_clusters(system->elements, edge, clusters);
    /* The means of a quad show less than half of its twist. */
    bool is_diagonal = system->elements->diagonals[edge / 3] == edge % 3;
    float bend = squared_sum(system, clusters, hinge.of, 4) * (is_diagonal ? 4.0F : 1.0F);
    float noise = square(1e-6F * summary->scale);
    for (int i = 0; i < 4; i++) {
        noise += square(hinge.of[i]) * system->clusters[clusters[i]].noise;
    }
    float fold = dot(summary->normal, other->normal);
    float coarseness = (summary->coarseness + other->coarseness) / 2 + (1 - fold);
    float stiffness = (VAO_COARSE_BEND_STIFFNESS +
                       VAO_FINE_BEND_STIFFNESS / (1 + square(coarseness / VAO_FINE))) /
                      (1 + square(bend / (square(VAO_BEND_IN_NOISE) * noise)));
    stiffness *= system->sharp_layer ? VAO_SMOOTH_LAYER_STIFFNESS : 1;
    float misfit = (summary->misfit + other->misfit) / 2;
    /* A quad's diagonal is left out, since its twist is the same whichever way it is split. */
    if (fold >= VAO_FLAT && !is_diagonal) {
        stiffness +=
            VAO_MISFIT_STIFFNESS * misfit / (misfit + bend + square(0.01F * summary->scale));
    }
    /* The triangle with less weight decides. Otherwise a sliver or a buried triangle would stiffen
     * its whole neighbour. */
    float weight =
        2 * summary->weight * (other->weight / (summary->weight + other->weight + 1e-36F));
    for (int i = 0; i < 4; i++) {
        hinge.of[i] *= sqrtf(stiffness * weight);
    }
    return hinge;
}

/* A triangle whose clusters are all pinned needs no stiffness, since no row of the system reads
 * it. */
static bool is_pinned(const vao_system *system, uint32_t corner) {
    const uint32_t *clusters = &system->elements->clusters[corner - corner % 3];
    const bool *pinned = system->unknowns.pinned;
    return pinned[clusters[0]] && pinned[clusters[1]] && pinned[clusters[2]];
}

static void stiffen_edges(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const vao_system *system = context;
    for (uint32_t edge = (uint32_t)begin; edge < end; edge++) {
        uint32_t other = system->elements->neighbours.opposite[edge];
        if (is_pinned(system, edge) && (!vao_has_neighbour(other) || is_pinned(system, other))) {
            continue;
        }
        vao_edge_prior *prior = &system->priors[edge];
        prior->stiffness = edge_stiffness(system, edge);
        if (vao_has_neighbour(other) && edge < other) {
            const vao_hinge hinge = stiffened_hinge(system, edge);
            const uint32_t steps = vao_stored_end(system->elements, edge);
            prior->apex = hinge.of[edge % 3];
            prior->end = hinge.of[(edge + steps) % 3];
            system->priors[other].apex = hinge.of[3];
            system->priors[other].end = hinge.of[(edge + 3 - steps) % 3];
        }
    }
}

bool vao_choose_priors(vao_task *task, vao_system *system) {
    size_t edges = 3 * system->elements->stage->baked.triangles;
    system->priors = VAO_NEW(task, vao_edge_prior, edges);
    return vao_parallel(task, edges, CHUNK, stiffen_edges, system);
}
