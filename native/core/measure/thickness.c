/* Thickness: the mean length of rays into the object, over the distance. */
#include "measure.h"

static bool prepare_thickness(vao_task *task, vao_tracer *tracer, const vao_options *options,
                              vao_measure *measure) {
    (void)measure;
    return vao_tracer_add_solids(task, options, tracer);
}

static void add_inward_rays(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    (void)measure;
    vec3 points[3];
    vao_triangle_points(probe->tracer->stage, probe->triangle, points);
    const float reach = probe->part->reach;
    vao_fan fan = *probe->fan;
    fan.facing = scaled(fan.facing, -1);
    fan.origin = along(probe->position, fan.facing, vao_automatic_lift(probe->part, points));
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vao_set_direction(&fan.directions, ray, scaled(vao_direction(&fan.directions, ray), -1));
    }
    vao_sight sight;
    vao_look(probe->tracer->solids, probe->part, &fan, VAO_LOOK_DISTANCES, &sight);
    float lengths[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        float length = sight.stopped & vao_ray_bits[ray] ? clamp01(sight.distance[ray] / reach) : 1;
        lengths[ray] = fan.live & vao_ray_bits[ray] ? length : 0;
    }
    /* Each length goes with the ray's outward twin, which tilts with the normal. */
    vao_add_rays(probe, lengths, 0, sums);
}

const vao_measure vao_thickness = {.name = "THICKNESS",
                                   .channels = 1,
                                   .most = 1,
                                   .scale = 1,
                                   .neutral = 1,
                                   .unseen = {1},
                                   .needs_rays = true,
                                   .uses_distance = true,
                                   .distance_factor = 1,
                                   .prepare = prepare_thickness,
                                   .add = add_inward_rays};
