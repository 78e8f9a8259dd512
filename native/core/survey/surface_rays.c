#include "surface_rays.h"

bool vao_surface_rays_open(vao_task *task, const vao_stage *stage, const vao_options *options,
                           vao_surface_rays *rays) {
    *rays = (vao_surface_rays){stage, vao_fan_sequence(task, options->spread), options->seed,
                               vao_sample_fans(options)};
    return rays->sequence != NULL;
}

uint32_t vao_triangle_key(const vao_part *part, size_t triangle) {
    uint32_t key = 0;
    for (size_t k = 0; k < 3; k++) {
        key +=
            hash_point(vao_mesh_point(part->placement->mesh, triangle - part->first.triangles, k));
    }
    return key;
}

vao_facet vao_facet_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle) {
    const vao_stage *stage = rays->stage;
    vao_facet facet = {.part = part,
                       .scatter.bits = mix_bits(rays->seed, vao_triangle_key(part, triangle))};
    const vec3 *points = facet.points;
    vao_triangle_points(stage, triangle, facet.points);
    float shortest = INFINITY;
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(points[(k + 1) % 3], points[(k + 2) % 3]);
        if (dot(edge, edge) < 0.9F * shortest) { /* clearly shorter: rounding must not decide */
            shortest = dot(edge, edge);
            facet.scatter.apex = k;
        }
    }
    /* The face's own normal, since rays round a smooth one would hit the face itself. */
    vec3 normal = vao_area_normal(points);
    facet.area = length(normal) / 2;
    normal = unit_or(normal, (vec3){0});
    for (int k = 0; k < 3 && dot(normal, normal) == 0 && triangle < stage->baked.triangles; k++) {
        normal = stage->normals[stage->triangle_corners[triangle].of[k]];
    }
    facet.usable = dot(normal, normal) > 0;
    vec3 side = subtract(points[(facet.scatter.apex + 1) % 3], points[facet.scatter.apex]);
    vec3 across = unit_or(cross(normal, side), (vec3){0});
    facet.frame = dot(across, across) > 0 ? (vao_frame){cross(across, normal), across, normal}
                                          : vao_frame_of(normal);
    facet.frame = vao_frame_spun(facet.frame, facet.scatter.bits * 0x297A2D39U);
    facet.lift = stage->offset > 0 ? stage->offset : vao_automatic_lift(part, points);
    return facet;
}

const vao_directions *vao_surface_fan(const vao_surface_rays *rays, const vao_facet *facet,
                                      const float shares[3], uint32_t number, vao_fan *fan) {
    const vec3 *points = facet->points;
    vec3 step =
        along(scaled(facet->frame.z, facet->lift), subtract(points[1], points[0]), shares[1]);
    fan->origin = add(points[0], along(step, subtract(points[2], points[0]), shares[2]));
    fan->facing = facet->frame.z;
    fan->end = facet->part->reach;
    fan->live = facet->usable ? VAO_WHOLE_FAN : 0;
    vao_fan_start_at(fan, 0);

    /* The exclusive or starts each triangle elsewhere, and keeps its runs aligned. */
    const vao_directions *local =
        &rays->sequence[(number ^ facet->scatter.bits) % VAO_SEQUENCE_FANS];
    vao_frame frame = facet->frame;
    if (number >= VAO_SEQUENCE_FANS) {
        frame = vao_frame_spun(frame, number / VAO_SEQUENCE_FANS * 0x9E3779B9U);
    }
    vao_turn(&frame, local, &fan->directions);
    return local;
}

void vao_sample_fan(const vao_surface_rays *rays, const vao_facet *facet, uint32_t sample,
                    vao_fan *fan) {
    float shares[3];
    vao_sample_shares(facet->scatter, sample, shares);
    vao_surface_fan(rays, facet, shares, sample * rays->sample_fans, fan);
}
