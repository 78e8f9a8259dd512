/* The bent normal: the mean open direction, in the mesh's space, as 0.5 + 0.5 * the direction. */
#include "measure.h"

static void add_open_direction(const vao_measure *measure, const vao_probe *probe,
                               vao_reading *sums) {
    (void)measure;
    vao_sight room;
    const float *occlusion = vao_occlusion_at(probe, &room);
    const vao_fan *fan = probe->fan;
    const float rays = (float)vao_ray_count(fan->live);
    /* A trace of the normal gives a direction even where no ray gets out. */
    vec3 open = scaled(fan->facing, 1e-3F);
    for (uint32_t live = fan->live; live; live &= live - 1) {
        int ray = vao_first_ray(live);
        open = along(open, vao_direction(&fan->directions, ray), (1 - occlusion[ray]) / rays);
    }
    /* A normal goes back to the mesh's space by the transpose of the transform. */
    const double (*rows)[4] = probe->part->transform.rows;
    double size =
        fmax(vao_axis_length(rows, 0), fmax(vao_axis_length(rows, 1), vao_axis_length(rows, 2))) +
        1e-300;
    for (uint32_t axis = 0; axis < 3; axis++) {
        vec3 column = {(float)(rows[0][axis] / size), (float)(rows[1][axis] / size),
                       (float)(rows[2][axis] / size)};
        vao_add_to_all(probe, 0.5F + 0.5F * dot(column, open), axis, sums);
        /* In the open the bent normal tilts with the normal. */
        sums->slopes[axis] = along(sums->slopes[axis], column, 0.5F * rays);
    }
}

static void normalise(float *values) {
    const vec3 middle = {0.5F, 0.5F, 0.5F};
    vec3 direction = unit_or(subtract(vao_vector_at(values, 0), middle), (vec3){0, 0, 1});
    vec3 stored = along(middle, direction, 0.5F);
    memcpy(values, &stored, sizeof stored);
}

const vao_measure vao_bent_normal = {.name = "BENT_NORMAL",
                                     .channels = 3,
                                     .most = 1,
                                     .scale = 1,
                                     .neutral = 1,
                                     .unseen = {0.5F, 0.5F, 1},
                                     .needs_rays = true,
                                     .uses_distance = true,
                                     .distance_factor = 1,
                                     .add = add_open_direction,
                                     .finish = normalise};
