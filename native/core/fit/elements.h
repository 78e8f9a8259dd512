/* The baked triangles as the fit sees them: three clusters each, and how they meet.
 *
 * A fit that knew only triangles would use a quad's diagonal, and give a symmetric scene lopsided
 * values. So two triangles that make a quad are fitted as one bilinear patch. Within each, that is
 * the linear interpolation plus the quad's twist times a bump along the diagonal.
 */
#ifndef VAO_ELEMENTS_H
#define VAO_ELEMENTS_H

#include "base/tuning.h"
#include "borders.h"
#include "geometry/topology.h"

enum { VAO_NO_DIAGONAL = 3 };

typedef struct {
    const vao_stage *stage;
    vao_topology topology;
    uint32_t *clusters;        /* three for each triangle */
    vao_neighbours neighbours; /* across the edges whose two ends have the same clusters */
    uint8_t *diagonals;        /* for each triangle, the corner opposite its quad's diagonal */
} vao_elements;

bool vao_elements_build(vao_task *task, const vao_stage *stage, vao_elements *elements);

/* A hinge measures how the slope of the shade changes across an edge. It is the sum of four values,
 * each times its factor. The factors are for the triangle's corners in their order, and then for
 * the neighbour's far corner. They are 1 and -1 across a parallelogram, and their squares always
 * sum to 4. */
typedef struct {
    float of[4];
} vao_hinge;

/* The edge must have a neighbour. */
vao_hinge vao_hinge_at(const vao_elements *elements, uint32_t edge);

/* Returns the cosine of the fold at an edge, which must have a neighbour. */
float vao_fold_at(const vao_elements *elements, uint32_t edge);

/* Finds the four clusters that an edge's hinge applies to. */
static inline void vao_hinge_clusters(const vao_elements *elements, uint32_t edge,
                                      uint32_t clusters[4]) {
    memcpy(clusters, &elements->clusters[edge - edge % 3], 3 * sizeof *clusters);
    clusters[3] = elements->clusters[elements->neighbours.opposite[edge]];
}

/* Returns the size of the shadows that matter on a part. */
static inline float vao_detail_scale(const vao_part *part) {
    return lesser(part->reach, VAO_DETAIL_FRACTION * part->diagonal);
}

/* The normal is of unit length, or zero if the triangle has no area. */
static inline vec3 vao_triangle_normal(const vao_stage *stage, size_t triangle) {
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    return unit_or(vao_area_normal(points), (vec3){0});
}

/* Returns the values that a corner of a baked triangle is pinned at, or null. */
static inline const float *vao_pinned_at(const vao_stage *stage, const vao_part *part,
                                         uint32_t corner) {
    size_t number = stage->triangle_corners[corner / 3].of[corner % 3] - part->first.corners;
    return vao_pinned_values(stage, part, number);
}

#endif
