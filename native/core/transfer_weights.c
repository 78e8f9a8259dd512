/* How much each shown triangle counts: its area, unless it is buried or its copy is sealed in.
 *
 * No ray escapes from the bottom of a crevice either, so it is whole sheets that are judged: the
 * connected pieces of the shown mesh, cut apart at the rims that Solidify adds.
 */
#include "transfer.h"

#include "grouping.h"

/* A sheet's mean escape. The inside of a bottle is near the first, and of a mug above the last. */
#define SEALED 0.02F
#define OPEN 0.1F

/* Above 0, so that a face with no better copy still gets its own values. */
#define BURIED_WEIGHT 1e-3
#define SEALED_WEIGHT 1e-7

typedef struct {
    double area, escape;
} sheet;

static double world_area(const vao_carrying *carry, size_t triangle) {
    const vao_mesh *mesh = carry->placement->mesh;
    double points[3][3];
    for (int k = 0; k < 3; k++) {
        size_t vertex = mesh->corner_vertices[carry->corners[triangle].of[k]];
        for (int axis = 0; axis < 3; axis++) {
            points[k][axis] =
                vao_row_times_point(carry->placement->matrix[axis], &mesh->positions[3 * vertex]);
        }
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

/* A rim is drawn out of an edge, so it has no area at rest. */
static bool is_rim(const vao_carrying *carry, size_t triangle) {
    vec3 places[3];
    vao_places_of(carry, triangle, places);
    float span = length(subtract(places[1], places[0])) + length(subtract(places[2], places[0]));
    return vao_rest_area(carry, triangle) <= span * (1e-4F * span + 1e-7F);
}

/* Each triangle's sheet, or UINT32_MAX for a rim. */
static uint32_t *find_sheets(const vao_carrying *carry, size_t *sheet_count) {
    const vao_mesh *mesh = carry->placement->mesh;
    uint32_t *sets = vao_sets_new(carry->task, mesh->vertex_count);
    uint32_t *sheets = VAO_NEW(carry->task, uint32_t, carry->count);
    if (!sets || !sheets) {
        return NULL;
    }
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        const uint32_t *corners = carry->corners[triangle].of;
        sheets[triangle] = is_rim(carry, triangle) ? UINT32_MAX : mesh->corner_vertices[corners[0]];
        for (int k = 1; k < 3 && sheets[triangle] != UINT32_MAX; k++) {
            vao_sets_join(sets, sheets[triangle], mesh->corner_vertices[corners[k]]);
        }
    }
    *sheet_count = vao_sets_number(sets, mesh->vertex_count);
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        sheets[triangle] = sheets[triangle] == UINT32_MAX ? UINT32_MAX : sets[sheets[triangle]];
    }
    vao_free(carry->task, sets);
    return sheets;
}

bool vao_weigh_shown(vao_carrying *carry) {
    const vao_shading *shading = &carry->placement->shading;
    size_t sheet_count = 0;
    uint32_t *triangle_sheets = find_sheets(carry, &sheet_count);
    sheet *sheets = VAO_ZEROS(carry->task, sheet, sheet_count);
    carry->weights = VAO_NEW(carry->task, double, carry->count);
    carry->sealed = VAO_NEW(carry->task, bool, carry->count);
    if (!vao_task_continues(carry->task)) {
        return false;
    }
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        double area = carry->weights[triangle] = world_area(carry, triangle);
        if (triangle_sheets[triangle] != UINT32_MAX) {
            sheet *own = &sheets[triangle_sheets[triangle]];
            own->area += area;
            own->escape += area * clamp01(shading->escape[carry->numbers[triangle]]);
        }
    }
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        uint32_t number = carry->numbers[triangle];
        uint32_t own = triangle_sheets[triangle];
        float escape = own == UINT32_MAX ? shading->escape[number]
                                         : (float)(sheets[own].escape / sheets[own].area);
        float openness = clamp01((escape - SEALED) / (OPEN - SEALED));
        carry->sealed[triangle] = openness == 0;
        carry->weights[triangle] *=
            fmax(clamp01(shading->exposure[number]), BURIED_WEIGHT) * fmax(openness, SEALED_WEIGHT);
    }
    vao_free(carry->task, triangle_sheets);
    vao_free(carry->task, sheets);
    return true;
}
