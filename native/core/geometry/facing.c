#include "facing.h"

#include "base/task.h"
#include "base/tuning.h"
#include "check.h"

#define CLEARLY 0.3

/* This many triangles settle which way a material faces, however dense the mesh. */
enum { ENOUGH_TRIANGLES = 100000 };

void vao_facing_include(vao_facing *facing, const vao_facing *more, bool second_pass) {
    double moved = 0; /* the volume that comes of moving from its centre to the common one */
    for (int axis = 0; axis < 3 && more->area > 0; axis++) {
        if (second_pass) {
            moved += more->normal[axis] *
                     (more->centre[axis] / more->area - facing->centre[axis] / facing->area);
        } else {
            facing->centre[axis] += more->centre[axis];
            facing->normal[axis] += more->normal[axis];
        }
    }
    facing->area += second_pass ? 0 : more->area;
    facing->volume += second_pass ? more->volume + moved : 0;
    facing->unsigned_volume += second_pass ? more->unsigned_volume + fabs(moved) : 0;
}

void vao_facing_add(vao_facing *facing, const vao_mesh *mesh, size_t triangle, bool reversed,
                    bool second_pass) {
    vec3 points[3];
    vao_mesh_points(mesh, triangle, points);
    vec3 sum = add(add(points[0], points[1]), points[2]);
    vec3 normal = scaled(vao_area_normal(points), reversed ? -0.5F : 0.5F);
    double area = sqrt((double)normal.x * normal.x + (double)normal.y * normal.y +
                       (double)normal.z * normal.z);
    vao_facing added = {.area = area,
                        .centre = {area / 3 * sum.x, area / 3 * sum.y, area / 3 * sum.z},
                        .normal = {normal.x, normal.y, normal.z}};
    vao_facing_include(facing, &added, second_pass);
}

void vao_measure_facings(const vao_mesh *mesh, vao_facing *facings) {
    bool culled = false;
    for (size_t material = 0; material < mesh->material_count; material++) {
        facings[material] = (vao_facing){0};
        culled |= mesh->materials[material].culled;
    }
    /* The step is odd, so that it meets both halves of quads. */
    size_t step = (mesh->triangle_count / ENOUGH_TRIANGLES) | 1;
    for (int pass = 0; culled && pass < 2; pass++) {
        for (size_t triangle = 0; triangle < mesh->triangle_count; triangle += step) {
            if (vao_material_of(mesh, triangle)->culled) {
                vao_facing_add(&facings[mesh->triangle_slots[triangle]], mesh, triangle, false,
                               pass == 1);
            }
        }
    }
}

/* 1 if every triangle faces away from their common centre, and -1 if toward it. A flat sheet
 * encloses nothing: the second term keeps its rounding errors from counting. */
static double outward(const vao_facing *facing) {
    return facing->volume / (facing->unsigned_volume + 1e-4 * facing->area * sqrt(facing->area));
}

bool vao_faces_inward(const vao_facing *facing) {
    return facing->area > 0 && outward(facing) < -CLEARLY;
}

bool vao_faces_outward(const vao_facing *facing) {
    return facing->area > 0 && outward(facing) > CLEARLY;
}

bool vao_is_convex(const vao_facing *facing) {
    return fabs(outward(facing)) > 0.98;
}

static vec3 mean_of(const vao_facing *facing, const double sum[3]) {
    return (vec3){(float)(sum[0] / facing->area), (float)(sum[1] / facing->area),
                  (float)(sum[2] / facing->area)};
}

vec3 vao_centre_of(const vao_facing *facing) {
    return mean_of(facing, facing->centre);
}

float vao_rise(const vao_facing *facing, const vec3 normal_rows[3]) {
    return unit_or(vao_rows_times(normal_rows, mean_of(facing, facing->normal)), (vec3){0}).z;
}

double vao_flatness(const vao_facing *facing) {
    const double *sum = facing->normal;
    return sqrt(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]) / facing->area;
}

bool vao_is_mostly_closed(const vao_facing *facing) {
    return vao_flatness(facing) < VAO_CLOSED_FLATNESS;
}

/* Many small pieces far apart enclose so little that their open edges can tip the sign. So whatever
 * is mostly closed stays in doubt unless it faces outward. */
bool vao_may_face_inward(const vao_facing *facing) {
    return vao_is_mostly_closed(facing) ? outward(facing) < 0.1 : vao_faces_inward(facing);
}

vao_outcome vao_find_inward_materials(const vao_mesh *mesh, bool *inward) {
    vao_task task;
    vao_task_open(&task, 1, (vao_allocator){0});
    vao_facing *facings = VAO_NEW(&task, vao_facing, mesh->material_count);
    if (facings && vao_check_mesh(mesh, &task.outcome)) {
        vao_measure_facings(mesh, facings);
        for (size_t material = 0; material < mesh->material_count; material++) {
            inward[material] = vao_may_face_inward(&facings[material]);
        }
    }
    vao_task_close(&task);
    return task.outcome;
}
