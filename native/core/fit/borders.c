#include "borders.h"

#include "geometry/weld.h"

typedef struct {
    const vao_segment *segment;
    vao_border_visitor *visit;
    void *context;
    vec3 direction;
    float length;
} search;

static void test_point(void *context, uint32_t item, vec3 point) {
    const search *on = context;
    const vao_segment *segment = on->segment;
    const vec3 offset = subtract(point, segment->start);
    const vec3 across = cross(offset, on->direction);
    if (dot(across, across) > square(segment->tolerance)) {
        return;
    }
    const float from_start = dot(offset, on->direction);
    const float to_end = lesser(from_start, on->length - from_start);
    if (to_end > segment->tolerance) {
        on->visit(on->context, item, from_start / on->length);
    } else if (to_end >= -segment->tolerance) {
        on->visit(on->context, item, from_start > on->length / 2 ? 1 : 0);
    }
}

void vao_visit_points_on(const vao_point_tree *tree, const vao_segment *segment,
                         vao_border_visitor *visit, void *context) {
    const float span = length(segment->span);
    if (span > 0) {
        vao_visit_points_near(
            tree, segment->start, segment->span, segment->tolerance, test_point,
            &(search){segment, visit, context, scaled(segment->span, 1 / span), span});
    }
}

vao_segment vao_edge_segment(const vao_stage *stage, uint32_t edge, size_t copy) {
    vec3 start = vao_corner_point(stage, vao_next_corner(edge, 1));
    vec3 span = subtract(vao_corner_point(stage, vao_next_corner(edge, 2)), start);
    if (copy > 0) {
        const double *shift = stage->links->shifts[copy - 1];
        start =
            add(start, (vec3){(float)(stage->scale * shift[0]), (float)(stage->scale * shift[1]),
                              (float)(stage->scale * shift[2])});
    }
    return (vao_segment){start, span, 0};
}

void vao_search_edge(const vao_point_tree *tree, vao_edge_search *on, vao_border_visitor *visit,
                     void *context) {
    for (size_t copy = 0; copy < vao_copy_count(on->stage); copy++) {
        on->in_repeat = copy > 0;
        on->segment = vao_edge_segment(on->stage, on->edge, copy);
        on->segment.tolerance = greater(vao_weld_tolerance(on->stage, on->part),
                                        copy > 0 ? VAO_TILE_TOLERANCE * on->part->diagonal : 0);
        vao_visit_points_on(tree, &on->segment, visit, context);
    }
}

bool vao_index_borders(vao_task *task, const vao_stage *stage, const uint32_t *nodes,
                       size_t node_count, const bool *borders, vao_point_tree *tree) {
    bool *listed = VAO_ZEROS(task, bool, node_count);
    vao_tree_point *points = VAO_NEW(task, vao_tree_point, node_count);
    size_t count = 0;
    for (uint32_t edge = 0; listed && points && edge < 3 * stage->baked.triangles; edge++) {
        for (uint32_t steps = 1; borders[edge] && steps < 3; steps++) {
            uint32_t corner = vao_next_corner(edge, steps);
            if (!listed[nodes[corner]]) {
                listed[nodes[corner]] = true;
                points[count++] = (vao_tree_point){vao_corner_point(stage, corner), corner};
            }
        }
    }
    vao_free(task, listed);
    return vao_task_continues(task) && vao_point_tree_build(task, points, count, tree);
}
