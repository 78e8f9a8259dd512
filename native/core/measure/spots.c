#include "spots.h"

void vao_locate_probe(const vao_probe *probe, float barycentric[3]) {
    vec3 points[3];
    vao_triangle_points(probe->tracer->stage, probe->triangle, points);
    const vao_barycentric plane = vao_barycentric_of(points);
    vao_barycentric_at(&plane, probe->position, barycentric);
}

vao_mesh_spot vao_mesh_spot_of(const vao_probe *probe, const float barycentric[3]) {
    const vao_part *part = probe->part;
    return (vao_mesh_spot){part->placement->mesh, probe->triangle - part->first.triangles,
                           clamp01(barycentric[vao_mesh_corner(part, 1)]),
                           clamp01(barycentric[vao_mesh_corner(part, 2)])};
}

/* The bulge reaches up to the planes that the corners' normals stand on. */
vao_receiver vao_receiver_of_probe(const vao_probe *probe, const float barycentric[3]) {
    const vao_stage *stage = probe->tracer->stage;
    const vec3 facing = probe->fan->facing;
    vec3 points[3];
    vao_triangle_points(stage, probe->triangle, points);
    vec3 normal = {0};
    vec3 bulge = {0};
    for (int k = 0; k < 3; k++) {
        const vec3 corner = stage->normals[stage->triangle_corners[probe->triangle].of[k]];
        const float depth = greater(dot(subtract(points[k], probe->position), corner), 0);
        normal = along(normal, corner, clamp01(barycentric[k]));
        bulge = along(bulge, corner, clamp01(barycentric[k]) * depth);
    }
    normal = unit_or(normal, facing);
    return (vao_receiver){stage,
                          probe->part,
                          probe->fan->origin,
                          facing,
                          dot(normal, facing) > 0 ? normal : facing,
                          dot(bulge, facing) > 0 ? bulge : (vec3){0},
                          probe->part->placement->receiver_set};
}
