/* A shown triangle counts by its area, unless it is buried or its copy is sealed in.
 *
 * No ray escapes from the bottom of a crevice either, so whole sheets are judged. Those are the
 * connected pieces of the shown mesh. They are cut apart at the rims that Solidify adds, and
 * wherever the surface turns over, since Decimate or Weld may have removed those rims.
 */
#include "transfer.h"

#include "base/grouping.h"

/* These are limits on the fraction of a sheet's rays that escape. The inside of a bottle is near
 * the first, and that of a mug is above the last. */
#define SEALED 0.02F
#define OPEN 0.1F
#define WIDE_OPEN 0.3F
/* A solid's wall is also as good as sealed if it is dark all over, like the lining of a shirt. Its
 * mean value times this stands in for its escape. */
#define LINING 0.5

/* These weights are above 0, so that a face with no better copy still gets values from this one. */
#define BURIED_WEIGHT 1e-3
#define SEALED_WEIGHT 1e-7

#define ROUNDING 2e-7F /* the rounding error of a place */
#define RIM UINT32_MAX

static const float CENTRE[3] = {1.F / 3, 1.F / 3, 1.F / 3};

typedef struct {
    double area, escape, value; /* the last two times the area */
    bool has_rim;
} sheet;

static double world_area(const vao_carrying *carry, size_t triangle) {
    const vao_mesh *mesh = carry->placement->mesh;
    double points[3][3];
    for (size_t k = 0; k < 3; k++) {
        vao_place_point(carry->placement->matrix, vao_mesh_point(mesh, carry->numbers[triangle], k),
                        points[k]);
    }
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3;
        double part = (points[1][axis] - points[0][axis]) * (points[2][next] - points[0][next]) -
                      (points[1][next] - points[0][next]) * (points[2][axis] - points[0][axis]);
        squared += part * part;
    }
    return squared < INFINITY ? sqrt(squared) / 2 : 0;
}

static bool is_thin(const vec3 points[3], float height) {
    float span = length(subtract(points[1], points[0])) + length(subtract(points[2], points[0]));
    return length(vao_area_normal(points)) <= span * (2e-4F * span + height);
}

/* A rim is drawn out of an edge, so it has no area at rest. */
static bool is_rim(const vao_carrying *carry, size_t triangle, const vec3 places[3]) {
    vec3 points[3];
    vao_mesh_points(carry->placement->mesh, carry->numbers[triangle], points);
    return is_thin(places, ROUNDING) && !is_thin(points, 0);
}

/* Each shown vertex is two nodes: one for the triangles that face as their source does, and one
 * for those that are turned over. */
static uint32_t node_of(const vao_carrying *carry, size_t triangle, int k, bool turned) {
    return 2 * carry->placement->mesh->corner_vertices[carry->corners[triangle].of[k]] + turned;
}

/* Gives each triangle one of its nodes, or RIM, and joins the nodes of a sheet. */
static void join_nodes(const vao_carrying *carry, uint32_t *triangle_nodes, uint32_t *sets) {
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        vec3 places[3];
        vao_places_of(carry, triangle, places);
        bool turned = dot(vao_area_normal(places), vao_facing_of(carry, triangle)) < 0;
        bool rim = is_rim(carry, triangle, places);
        triangle_nodes[triangle] = rim ? RIM : node_of(carry, triangle, 0, turned);
        for (int k = 1; k < 3 && !rim; k++) {
            vao_sets_join(sets, triangle_nodes[triangle], node_of(carry, triangle, k, turned));
        }
    }
}

static float triangle_escape(const vao_carrying *carry, size_t triangle) {
    return clamp01(carry->placement->shading.escape[carry->numbers[triangle]]);
}

static void measure_sheets(const vao_carrying *carry, const uint32_t *triangle_nodes,
                           const uint32_t *node_sheets, sheet *sheets) {
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        double area = carry->weights[triangle] = world_area(carry, triangle);
        if (triangle_nodes[triangle] == RIM) {
            for (int node = 0; node < 6; node++) {
                sheets[node_sheets[node_of(carry, triangle, node / 2, node % 2)]].has_rim = true;
            }
            continue;
        }
        sheet *whole = &sheets[node_sheets[triangle_nodes[triangle]]];
        whole->area += area;
        whole->escape += area * triangle_escape(carry, triangle);
        whole->value += area * vao_shown_value(carry, triangle, CENTRE, 0);
    }
}

static float escape_of(const vao_carrying *carry, const sheet *whole) {
    bool may_be_lining = whole->has_rim && carry->measure->shades & 1;
    return (float)((may_be_lining
                        ? fmin(whole->escape, LINING * whole->value / carry->measure->scale)
                        : whole->escape) /
                   whole->area);
}

/* Modifiers keep the triangles of one copy of a face together. Returns where this copy ends. */
static size_t measure_copy(const vao_carrying *carry, size_t begin, float *escape) {
    double sum = 0;
    size_t end = begin;
    while (end < carry->count && carry->faces[end] == carry->faces[begin]) {
        sum += triangle_escape(carry, end++);
    }
    *escape = (float)(sum / (double)(end - begin));
    return end;
}

/* Where the blocks of an Array touch, a face is sealed although its sheet is open. It is no
 * crevice if no ray at all escapes from it, and another copy of it is wide open. */
static bool seal_covered_faces(vao_carrying *carry) {
    bool *has_open_copy = VAO_ZEROS(carry->task, bool, carry->origin->face_count);
    if (!has_open_copy) {
        return false;
    }
    float escape = 0;
    for (size_t begin = 0, end = 0; begin < carry->count; begin = end) {
        end = measure_copy(carry, begin, &escape);
        has_open_copy[carry->faces[begin]] |= escape >= WIDE_OPEN;
    }
    for (size_t begin = 0, end = 0; begin < carry->count; begin = end) {
        end = measure_copy(carry, begin, &escape);
        for (size_t triangle = begin; triangle < end; triangle++) {
            carry->sealed[triangle] = escape == 0 && has_open_copy[carry->faces[begin]];
        }
    }
    vao_free(carry->task, has_open_copy);
    return true;
}

bool vao_weigh_shown(vao_carrying *carry) {
    vao_task *task = carry->task;
    size_t node_count = 2 * carry->placement->mesh->vertex_count;
    uint32_t *node_sheets = vao_sets_new(task, node_count);
    uint32_t *triangle_nodes = VAO_NEW(task, uint32_t, carry->count);
    carry->weights = VAO_NEW(task, double, carry->count);
    carry->sealed = VAO_ZEROS(task, bool, carry->count);
    if (!vao_task_continues(task) || (carry->origin->faces && !seal_covered_faces(carry))) {
        return false;
    }
    join_nodes(carry, triangle_nodes, node_sheets);
    sheet *sheets = VAO_ZEROS(task, sheet, vao_sets_number(node_sheets, node_count));
    if (!vao_task_continues(task)) {
        return false;
    }
    measure_sheets(carry, triangle_nodes, node_sheets, sheets);
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        sheet rim = {1, triangle_escape(carry, triangle),
                     vao_shown_value(carry, triangle, CENTRE, 0), true};
        uint32_t node = triangle_nodes[triangle];
        float escape = escape_of(carry, node == RIM ? &rim : &sheets[node_sheets[node]]);
        float openness = carry->sealed[triangle] ? 0 : clamp01((escape - SEALED) / (OPEN - SEALED));
        float exposure = clamp01(carry->placement->shading.exposure[carry->numbers[triangle]]);
        carry->sealed[triangle] = openness == 0;
        carry->weights[triangle] *= fmax(exposure, BURIED_WEIGHT) * fmax(openness, SEALED_WEIGHT);
    }
    vao_free(task, node_sheets);
    vao_free(task, triangle_nodes);
    vao_free(task, sheets);
    return true;
}
