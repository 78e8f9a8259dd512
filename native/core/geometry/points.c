#include "points.h"

#include "base/grouping.h"

#define INSET_IN_LIFTS 4

enum { CHUNK = 4096 };

typedef struct {
    const vao_stage *stage;
    const vao_topology *topology;
    vao_groups corners; /* by point; a member is 3 * triangle + k */
    vao_point *points;
} placing;

static void place_point(void *context, size_t index) {
    const placing *place = context;
    vao_point point = {.normal = place->topology->normals[index]};
    vec3 inward = {0};
    vec3 face_normal = {0};
    vec3 loose_edges = {0}; /* an edge between two faces cancels */
    for (uint32_t i = place->corners.starts[index]; i < place->corners.starts[index + 1]; i++) {
        uint32_t triangle = place->corners.members[i] / 3;
        uint32_t k = place->corners.members[i] % 3;
        vec3 corners[3];
        vao_triangle_points(place->stage, triangle, corners);
        if (!point.part) {
            point.part = vao_part_of_triangle(place->stage, triangle);
            point.position = corners[k];
            point.triangle = triangle;
            point.key = hash_point(vao_mesh_point(point.part->placement->mesh,
                                                  triangle - point.part->first.triangles,
                                                  vao_mesh_corner(point.part, k)));
        }
        vec3 a = unit_or(subtract(corners[(k + 1) % 3], corners[k]), (vec3){0});
        vec3 b = unit_or(subtract(corners[(k + 2) % 3], corners[k]), (vec3){0});
        vec3 normal = cross(a, b);
        /* The integral of all directions in the wedge. */
        inward = along(inward, unit_or(add(a, b), (vec3){0}), length(subtract(a, b)));
        face_normal = add(face_normal, normal);
        loose_edges = add(loose_edges, subtract(a, b));
        point.angle += (float)atan2((double)length(normal), (double)dot(a, b)) + 1e-6F;
        point.lift = greater(point.lift, vao_automatic_lift(point.part, corners));
    }
    point.normal = unit_or(point.normal, unit_or(face_normal, (vec3){0}));
    /* Amid a closed ring the lift is enough, and in a fold an inset would pass through a face. */
    if (length(loose_edges) > 1e-3F) {
        /* It must sink neither into a convex shape nor below the plane that its rays start from. */
        face_normal = unit_or(face_normal, point.normal);
        inward = along(inward, face_normal, -dot(inward, face_normal));
        inward = along(inward, point.normal, greater(-dot(inward, point.normal), 0));
        point.inward = scaled(inward, 1 / greater(point.angle, length(inward)));
        point.position = along(point.position, point.inward, INSET_IN_LIFTS * point.lift);
    }
    place->points[index] = point;
}

bool vao_points_build(vao_task *task, const vao_stage *stage, vao_points *points) {
    vao_topology topology;
    placing place = {.stage = stage, .topology = &topology};
    if (!vao_topology_build(task, stage, false, &topology) ||
        !vao_group_by_key(task, (const uint32_t *)topology.triangle_unknowns,
                          3 * stage->baked.triangles, topology.unknown_count, &place.corners)) {
        return false;
    }
    place.points = VAO_NEW(task, vao_point, topology.unknown_count);
    *points = (vao_points){place.points, topology.unknown_count, topology.corner_unknowns};
    vao_for_each(task, points->count, CHUNK, place_point, &place);
    vao_groups_free(task, &place.corners);
    vao_free(task, topology.triangle_unknowns);
    vao_free(task, topology.normals);
    return vao_task_continues(task);
}

static bool any_whole_vertices(const vao_stage *stage) {
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        if (stage->parts[part].placement->per_vertex) {
            return true;
        }
    }
    return false;
}

bool vao_points_deliver(vao_task *task, const vao_stage *stage, const vao_points *points,
                        float *values) {
    if (!any_whole_vertices(stage)) {
        return vao_stage_deliver(task, stage, values, points->corner_points);
    }
    vao_topology whole;
    if (!vao_topology_build(task, stage, true, &whole)) {
        return false;
    }
    const size_t channels = stage->channels;
    float *means = VAO_ZEROS(task, float, channels *whole.unknown_count);
    float *angles = VAO_ZEROS(task, float, whole.unknown_count);
    bool *counted = VAO_ZEROS(task, bool, points->count);
    if (!means || !angles || !counted) {
        return false;
    }
    for (size_t corner = 0; corner < stage->baked.corners; corner++) {
        uint32_t point = points->corner_points[corner];
        uint32_t unknown = whole.corner_unknowns[corner];
        if (counted[point]) {
            continue;
        }
        counted[point] = true;
        float angle = points->points[point].angle + 1e-30F;
        angles[unknown] += angle;
        for (size_t channel = 0; channel < channels; channel++) {
            float *mean = &means[channels * unknown + channel];
            *mean += (values[channels * point + channel] - *mean) * (angle / angles[unknown]);
        }
    }
    return vao_stage_deliver(task, stage, means, whole.corner_unknowns);
}
