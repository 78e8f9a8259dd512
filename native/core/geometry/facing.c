#include "facing.h"

#include "base/task.h"
#include "check.h"

#define CLEARLY_INWARD (-0.3)

enum { ENOUGH_TRIANGLES = 100000 }; /* to settle it, however dense the mesh */

static void add_triangle(const vao_mesh *mesh, size_t triangle, bool centred, vao_facing *facing) {
    const vec3 points[3] = {vao_mesh_point(mesh, triangle, 0), vao_mesh_point(mesh, triangle, 1),
                            vao_mesh_point(mesh, triangle, 2)};
    vec3 sum = add(add(points[0], points[1]), points[2]);
    vec3 area_normal = vao_area_normal(points);
    const double centre[3] = {sum.x / 3.0, sum.y / 3.0, sum.z / 3.0};
    const double normal[3] = {area_normal.x, area_normal.y, area_normal.z};
    double area = sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    double volume = 0;
    for (int axis = 0; axis < 3 && area > 0; axis++) {
        if (centred) {
            volume += normal[axis] * (centre[axis] - facing->centre[axis] / facing->area);
        } else {
            facing->centre[axis] += area * centre[axis];
            facing->normal[axis] += normal[axis];
        }
    }
    facing->area += centred ? 0 : area;
    facing->volume += volume;
    facing->unsigned_volume += fabs(volume);
}

void vao_measure_facings(const vao_mesh *mesh, vao_facing *facings) {
    bool culled = false;
    for (size_t material = 0; material < mesh->material_count; material++) {
        facings[material] = (vao_facing){0};
        culled |= mesh->materials[material].culled;
    }
    size_t step = (mesh->triangle_count / ENOUGH_TRIANGLES) | 1; /* odd, for both halves of quads */
    for (int pass = 0; culled && pass < 2; pass++) {
        for (size_t triangle = 0; triangle < mesh->triangle_count; triangle += step) {
            if (vao_material_of(mesh, triangle)->culled) {
                add_triangle(mesh, triangle, pass == 1, &facings[mesh->triangle_slots[triangle]]);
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
    return facing->area > 0 && outward(facing) < CLEARLY_INWARD;
}

/* Many small pieces far apart enclose so little that their open edges can tip the sign. So whatever
 * is mostly closed stays in doubt unless it faces outward. */
bool vao_may_face_inward(const vao_facing *facing) {
    const double *sum = facing->normal;
    bool closed = sqrt(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]) < 0.5 * facing->area;
    return closed ? outward(facing) < 0.1 : vao_faces_inward(facing);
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
