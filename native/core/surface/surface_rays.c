#include "surface_rays.h"

#include "trace/tracer.h"

bool vao_surface_rays_open(vao_task *task, const vao_stage *stage, const vao_options *options,
                           vao_surface_rays *rays) {
    *rays = (vao_surface_rays){stage, vao_fan_sequence(task, options->spread), options->seed,
                               vao_sample_fans(options)};
    return rays->sequence != NULL;
}

vao_scatter vao_scatter_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle,
                           const vec3 points[3]) {
    /* Numbered within its mesh, so that baking other objects too changes none of its samples. */
    vao_scatter scatter = {mix_bits(rays->seed, (uint32_t)(triangle - part->first.triangles)), 0};
    float shortest = INFINITY;
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(points[(k + 1) % 3], points[(k + 2) % 3]);
        if (dot(edge, edge) < 0.9F * shortest) { /* clearly shorter: rounding must not decide */
            shortest = dot(edge, edge);
            scatter.apex = k;
        }
    }
    return scatter;
}

/* The face's own normal, since rays round a smooth one would hit the face itself. */
static vec3 baked_side(const vao_stage *stage, size_t triangle, const vec3 points[3]) {
    vec3 face = unit_or(vao_area_normal(points), (vec3){0});
    vec3 sum = {0};
    float agreement = -1;
    for (int k = 0; k < 3; k++) {
        vec3 normal = stage->normals[stage->triangle_corners[triangle].of[k]];
        sum = add(sum, normal);
        agreement = greater(agreement, dot(normal, face));
    }
    if (dot(face, face) == 0) {
        return unit_or(sum, (vec3){0});
    }
    return agreement < -0.5F ? scaled(face, -1) : face; /* normals that all point out of the back */
}

vao_facet vao_facet_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle) {
    vao_facet facet;
    vao_triangle_points(rays->stage, triangle, facet.points);
    facet.scatter = vao_scatter_of(rays, part, triangle, facet.points);
    vec3 normal = baked_side(rays->stage, triangle, facet.points);
    facet.area = length(vao_area_normal(facet.points)) / 2;
    facet.longest_edge = 0;
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(facet.points[k], facet.points[(k + 1) % 3]);
        facet.longest_edge = greater(facet.longest_edge, dot(edge, edge));
    }
    facet.longest_edge = sqrtf(facet.longest_edge);
    facet.usable = dot(normal, normal) > 0;
    facet.frame = vao_frame_spun(vao_frame_of(normal), facet.scatter.bits * 0x297A2D39U);
    facet.lift = rays->stage->offset > 0 ? rays->stage->offset : vao_automatic_lift(facet.points);
    return facet;
}

const vao_directions *vao_surface_fan(const vao_surface_rays *rays, const vao_facet *facet,
                                      uint32_t sample, uint32_t number, vao_fan *fan) {
    float shares[3];
    vao_sample_shares(facet->scatter, sample, shares);
    const vec3 *points = facet->points;
    vec3 step =
        along(scaled(facet->frame.z, facet->lift), subtract(points[1], points[0]), shares[1]);
    fan->origin = add(points[0], along(step, subtract(points[2], points[0]), shares[2]));
    fan->facing = facet->frame.z;
    fan->end = rays->stage->reach;
    fan->live = facet->usable ? VAO_WHOLE_FAN : 0;
    vao_fan_start_at(fan, 0);

    /* The exclusive or starts each triangle elsewhere, and keeps its runs aligned.
     */
    uint32_t index = sample * rays->sample_fans + number;
    const vao_directions *local =
        &rays->sequence[(index ^ facet->scatter.bits) % VAO_SEQUENCE_FANS];
    vao_frame frame = facet->frame;
    if (index >= VAO_SEQUENCE_FANS) {
        frame = vao_frame_spun(frame, index / VAO_SEQUENCE_FANS * 0x9E3779B9U);
    }
    vao_turn(&frame, local, &fan->directions);
    return local;
}
