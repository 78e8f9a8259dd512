/* The steps of the fit, in order, and what they hand on.
 *
 * It is regularised least squares, after Kavan, Bargteil and Sloan, "Least Squares Vertex Baking",
 * 2011. There is one value for each cluster. The unknowns of a cluster differ from it by what the
 * tilt of their faces predicts, so a gentle fold has just the step that is in the light.
 */
#ifndef VAO_SYSTEM_H
#define VAO_SYSTEM_H

#include "fit.h"
#include "solver.h"
#include "unknowns.h"

/* Two faces are one flat face if the cosine between their normals is at least this. */
#define VAO_FLAT 0.999F

/* A summary holds what the samples say about one triangle, without its neighbours. */
typedef struct {
    /* The factor turns its moments into integrals over its area. The weight is that area, times how
     * much of it is exposed. Both are divided by `scale` over the measure's, so that a dim triangle
     * has more say than a bright one. The square of that would eat into the edges of lit patches.
     */
    float factor, weight;
    float scale;      /* that of the measure round its mean */
    float noise;      /* the variance of its mean */
    float misfit;     /* the variance, beyond noise, that no values at its corners can follow */
    float coarseness; /* its area, in squares of its part's scale */
    float bluntness;  /* its shortest edge over its longest, over VAO_SLIVER; at most 1 */
    uint8_t shortest; /* the corner opposite that edge */
    bool levelled;    /* it is part of a polygon whose samples give way to one gradient */
    vec3 normal;
    vao_hinge twist; /* of its quad, or zeros */
} vao_triangle_summary;

/* The mean of one channel on a triangle, and how far a value at its corners may pass that. */
typedef struct {
    float mean, room;
} vao_latitude;

/* The weighted mean round a cluster is blurred, but has little noise and no ringing. */
typedef struct {
    float weight, noise;
} vao_cluster_summary;

/* The stiffness of an edge against a step, and half of its hinge times the root of the stiffness
 * against a bend. The same edge of the neighbour has the other half. */
typedef struct {
    float stiffness;
    float apex, end; /* the factors of the corner opposite the edge, and of `vao_stored_end` */
} vao_edge_prior;

typedef struct {
    const vao_elements *elements;
    const vao_evidence *evidence;
    const vao_evidence *sharp_layer; /* null, unless `evidence` is a smooth layer */
    const vao_measure *measure;
    size_t channels;
    vao_unknowns unknowns;

    vao_triangle_summary *triangles;
    vao_channel_moments *levelled; /* as in the evidence, but set only for levelled triangles */
    vao_cluster_summary *clusters;
    float *values;     /* the channels of each cluster: first the means, and in the end the fit */
    vao_range *ranges; /* the channels of each cluster */
    float *offsets;    /* the channels of each unknown, less those of its cluster */
    /* These two are freed early. */
    vec3 *tilts;             /* for each unknown, the sum of its faces' normals */
    vao_latitude *latitudes; /* the channels of each triangle */

    vao_edge_prior *priors; /* one for each edge */
} vao_system;

/* summaries.c. The first fills `triangles`, and the second the fields from `clusters` to
 * `offsets`. */
bool vao_summarise_triangles(vao_task *task, vao_system *system);
bool vao_summarise_clusters(vao_task *task, vao_system *system);
/* Returns the variance of a triangle's samples round the interpolated `values`, less the noise.
 * `values` has the channels of each corner in turn. */
float vao_remaining_variance(const vao_system *system, size_t triangle, const float *values);

/* fit.c. Takes the system from its evidence and its unknowns to the values, which it leaves in
 * `offsets`. */
bool vao_solve_system(vao_task *task, vao_system *system);

/* layers.c. Fits the smooth layer, and fills `merged` with the sharp layer's evidence plus those
 * values, which have no noise. `lost` gets, for each triangle, the variance that they miss. */
bool vao_merge_layers(vao_task *task, const vao_system *system, const vao_evidence *layers,
                      vao_evidence *merged, float *lost);

/* polygons.c. Fills `levelled`. */
bool vao_level_polygons(vao_task *task, vao_system *system);

/* priors.c. Fills `priors`. */
bool vao_choose_priors(vao_task *task, vao_system *system);

/* equations.c. Takes `values` from the means to the fit. */
bool vao_solve_clusters(vao_task *task, vao_system *system);

/* Returns the channels of a triangle as the fit should see them. */
static inline const vao_channel_moments *vao_fitted_channels(const vao_system *system,
                                                             size_t triangle) {
    return (system->triangles[triangle].levelled ? system->levelled : system->evidence->channels) +
           system->channels * triangle;
}

/* The two triangles at an edge each store the factor of one of its ends. This returns the steps
 * from the corner opposite the edge to its own triangle's end, which are 1 or 2. */
static inline uint32_t vao_stored_end(const vao_elements *elements, uint32_t edge) {
    const bool rises =
        elements->clusters[vao_next_corner(edge, 1)] < elements->clusters[vao_next_corner(edge, 2)];
    return 1 + (rises == (edge < elements->neighbours.opposite[edge]));
}

/* Starts to fetch the triangles round the cluster after this one, which in a sculpt or a scan lie
 * all over memory. It must be inlined, since GCC drops a call that only fetches. */
static inline __attribute__((always_inline)) void vao_fetch_next_cluster(const vao_system *system,
                                                                         size_t cluster) {
    const size_t next = fewer(cluster + 1, system->elements->topology.cluster_count - 1);
    const vao_members corners = vao_members_of(&system->elements->neighbours.corners, next);
    for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
        const size_t triangle = *corner / 3;
        __builtin_prefetch(&system->triangles[triangle].factor);
        __builtin_prefetch(&system->triangles[triangle].twist.of[3]);
        __builtin_prefetch(&system->evidence->triangles[triangle].products);
        __builtin_prefetch(&system->evidence->triangles[triangle].count);
        __builtin_prefetch(&system->evidence->channels[system->channels * triangle]);
        __builtin_prefetch(&system->elements->neighbours.opposite[*corner]);
        if (system->priors) {
            __builtin_prefetch(&system->priors[3 * triangle + 1]);
            __builtin_prefetch(&system->elements->clusters[*corner]);
            __builtin_prefetch(&system->elements->topology.triangle_unknowns[triangle]);
        }
    }
}

/* Gathers the solved values at a triangle's corners: the channels of each corner in turn. */
static inline void vao_corner_values(const vao_system *system, size_t triangle, float *values) {
    for (size_t k = 0; k < 3; k++) {
        size_t unknown = system->elements->topology.triangle_unknowns[triangle].of[k];
        memcpy(&values[system->channels * k], &system->offsets[system->channels * unknown],
               system->channels * sizeof *values);
    }
}

/* Returns whether an edge has a neighbour that does not lie in its triangle's plane. */
static inline bool vao_is_folded(const vao_system *system, uint32_t edge) {
    uint32_t other = system->elements->neighbours.opposite[edge];
    return vao_has_neighbour(other) &&
           dot(system->triangles[edge / 3].normal, system->triangles[other / 3].normal) < VAO_FLAT;
}

/* Returns the triangle that makes a quad with the triangle of `corner`, if the corner is not on
 * their diagonal. Otherwise it returns SIZE_MAX. */
static inline size_t vao_quad_partner(const vao_elements *elements, uint32_t corner) {
    return elements->diagonals[corner / 3] == corner % 3 ? elements->neighbours.opposite[corner] / 3
                                                         : SIZE_MAX;
}

#endif
