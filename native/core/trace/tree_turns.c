#include "tree_turns.h"

#include "patterns.h"

/* Children whose areas sum to this many times that of their node overlap enough to try. */
#define OVERLAP 2.5F
/* Turned boxes are slower to test, so they must have no more than this fraction of the area. */
#define GAIN 0.75F

enum { SAMPLES = 32 };

static vec3 longest_edge(const vec3 points[3]) {
    vec3 longest = {0};
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(points[(k + 1) % 3], points[k]);
        longest = dot(edge, edge) > dot(longest, longest) ? edge : longest;
    }
    return longest;
}

static vec3 add_either_way(vec3 sum, vec3 more) {
    return along(sum, more, dot(sum, more) < 0 ? -1 : 1);
}

/* A frame that lies along the mean of some triangles' longest edges, and across their mean
 * plane. */
static vao_frame frame_for(const vao_stage *stage, const box *boxes, const range *child) {
    vec3 length = {0};
    vec3 normal = {0};
    for (uint32_t i = child->begin; i < child->end; i += size_of(child) / SAMPLES + 1) {
        vec3 points[3];
        vao_triangle_points(stage, triangle_of(&boxes[i]), points);
        length = add_either_way(length, longest_edge(points));
        normal = add_either_way(normal, vao_area_normal(points));
    }
    vao_frame frame = vao_frame_of(unit_or(length, (vec3){0, 0, 1}));
    vec3 across = unit_or((vec3){dot(normal, frame.x), dot(normal, frame.y), 0}, (vec3){1, 0, 0});
    return (vao_frame){along(scaled(frame.x, across.x), frame.y, across.y),
                       along(scaled(frame.y, across.x), frame.x, -across.y), frame.z};
}

static box bounds_in(const vao_stage *stage, const box *boxes, const range *child,
                     const vao_frame *frame) {
    const quad columns[3] = {{frame->x.x, frame->y.x, frame->z.x, 0},
                             {frame->x.y, frame->y.y, frame->z.y, 0},
                             {frame->x.z, frame->y.z, frame->z.z, 0}};
    box bounds = empty_box;
    for (uint32_t i = child->begin; i < child->end; i++) {
        vec3 points[3];
        vao_triangle_points(stage, triangle_of(&boxes[i]), points);
        for (int k = 0; k < 3; k++) {
            quad at =
                columns[0] * points[k].x + columns[1] * points[k].y + columns[2] * points[k].z;
            bounds = joined(bounds, (box){at, at});
        }
    }
    return bounds;
}

bool vao_turn_boxes(const vao_stage *stage, const box *boxes, const range *children, int count,
                    vao_node *node, vao_turns *turns) {
    box whole = empty_box;
    float upright = 0;
    for (int child = 0; child < count; child++) {
        whole = joined(whole, children[child].bounds);
        upright += area_of(children[child].bounds);
    }
    if (!(upright > lesser(OVERLAP, 0.6F * (float)count) * area_of(whole))) {
        return false;
    }
    vao_frame frames[VAO_TREE_WIDTH];
    box bounds[VAO_TREE_WIDTH];
    float turned = 0;
    for (int child = 0; child < count && turned < GAIN * upright; child++) {
        frames[child] = frame_for(stage, boxes, &children[child]);
        bounds[child] = bounds_in(stage, boxes, &children[child], &frames[child]);
        turned += area_of(bounds[child]);
    }
    if (!(turned < GAIN * upright)) {
        return false;
    }
    /* A turn rounds each coordinate relative to the largest, in the builder and in the walk. */
    quad sizes = quad_max(whole.high, -whole.low);
    float padding = 6e-7F * (sizes[0] + sizes[1] + sizes[2]);
    *turns = (vao_turns){0};
    for (int child = 0; child < count; child++) {
        const vec3 axes[3] = {frames[child].x, frames[child].y, frames[child].z};
        for (int axis = 0; axis < 3; axis++) {
            turns->axes[axis][0][child] = axes[axis].x;
            turns->axes[axis][1][child] = axes[axis].y;
            turns->axes[axis][2][child] = axes[axis].z;
            const float low = bounds[child].low[axis];
            const float high = bounds[child].high[axis];
            node->centres[axis][child] = (low + high) / 2;
            node->halves[axis][child] = (high - low) / 2 + padding;
        }
    }
    return true;
}
