#include "elements.h"

#define NEARLY_FLAT 0.9F /* the least cosine between the two halves of a quad */

enum { CHUNK = 4096 };

typedef struct {
    vec3 edge, apexes[2]; /* vectors from the edge's first end */
} wings;

static inline wings wings_at(const vao_elements *elements, uint32_t edge) {
    const vao_stage *stage = elements->stage;
    vec3 start = vao_corner_point(stage, vao_next_corner(edge, 1));
    return (wings){subtract(vao_corner_point(stage, vao_next_corner(edge, 2)), start),
                   {subtract(vao_corner_point(stage, edge), start),
                    subtract(vao_corner_point(stage, elements->neighbours.opposite[edge]), start)}};
}

float vao_fold_at(const vao_elements *elements, uint32_t edge) {
    wings at = wings_at(elements, edge);
    return dot(unit_or(cross(at.edge, at.apexes[0]), (vec3){0}),
               unit_or(cross(at.apexes[1], at.edge), (vec3){0}));
}

vao_hinge vao_hinge_at(const vao_elements *elements, uint32_t edge) {
    wings at = wings_at(elements, edge);
    float scale = 1 / (dot(at.edge, at.edge) + 1e-36F);
    float feet[2];
    float heights[2];
    for (int side = 0; side < 2; side++) {
        feet[side] = dot(at.apexes[side], at.edge) * scale;
        heights[side] = length(scaled(cross(at.apexes[side], at.edge), scale)) + 1e-6F;
    }
    /* The hinge sums each apex's rise above its foot, divided by its height. Multiplying by both
     * heights avoids the divisions. */
    float last = -(heights[1] * feet[0] + heights[0] * feet[1]);
    float first = -(heights[0] + heights[1]) - last;
    float norm = 2 / sqrtf(square(heights[0]) + square(heights[1]) + square(first) + square(last));
    const float round[5] = {first, last, heights[1], first, last};
    const float *of = &round[2 - edge % 3];
    return (vao_hinge){{norm * of[0], norm * of[1], norm * of[2], norm * heights[0]}};
}

/* Returns the corner opposite the longest edge. That edge must be clearly the longest, so that
 * rounding does not decide. */
static uint32_t widest_corner(const vao_stage *stage, size_t triangle) {
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    float squares[3];
    vao_squared_edges(points, squares);
    for (uint32_t k = 0; k < 3; k++) {
        if (squares[k] > 1.0002F * greater(squares[(k + 1) % 3], squares[(k + 2) % 3])) {
            return k;
        }
    }
    return VAO_NO_DIAGONAL;
}

/* Files arrive triangulated, so a quad is known by its shape: its diagonal is the longest edge of
 * both its triangles. */
static void find_diagonal(void *context, size_t triangle) {
    const vao_elements *elements = context;
    uint32_t k = widest_corner(elements->stage, triangle);
    uint32_t edge = 3 * (uint32_t)triangle + k;
    uint32_t other = k == VAO_NO_DIAGONAL ? VAO_BORDER : elements->neighbours.opposite[edge];
    bool paired = vao_has_neighbour(other) &&
                  widest_corner(elements->stage, other / 3) == other % 3 &&
                  vao_fold_at(elements, edge) > NEARLY_FLAT;
    elements->diagonals[triangle] = (uint8_t)(paired ? k : VAO_NO_DIAGONAL);
}

bool vao_elements_build(vao_task *task, const vao_stage *stage, vao_elements *elements) {
    size_t triangles = stage->baked.triangles;
    *elements = (vao_elements){.stage = stage};
    if (!vao_topology_build(task, stage, true, &elements->topology)) {
        return false;
    }
    elements->clusters = VAO_NEW(task, uint32_t, 3 * triangles);
    elements->diagonals = VAO_NEW(task, uint8_t, triangles);
    for (size_t corner = 0; elements->clusters && corner < 3 * triangles; corner++) {
        elements->clusters[corner] =
            elements->topology
                .clusters[elements->topology.triangle_unknowns[corner / 3].of[corner % 3]];
    }
    return vao_task_continues(task) &&
           vao_find_neighbours(task, elements->clusters, triangles,
                               elements->topology.cluster_count, &elements->neighbours) &&
           vao_for_each(task, triangles, CHUNK, find_diagonal, elements);
}
