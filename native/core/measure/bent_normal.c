/* The bent normal: the mean open direction, in the mesh's own space, as 0.5 + 0.5 * the direction.
 */
#include "measure.h"

static void add_open_direction(const vao_probe *probe, vao_reading *sums) {
    vao_sight room;
    const float *occlusion = vao_occlusion_at(probe, &room);
    const vao_fan *fan = probe->fan;
    vec3 open = scaled(fan->facing, 1e-3F); /* which is all that is left where no ray gets out */
    for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        open = along(open, vao_direction(&fan->directions, ray), 1 - occlusion[ray]);
    }
    /* A normal goes back to the mesh's space by the transpose of the transform. */
    const vao_transform *transform = &probe->part->transform;
    double turned[3];
    for (int axis = 0; axis < 3; axis++) {
        turned[axis] = transform->rows[0][axis] * open.x + transform->rows[1][axis] * open.y +
                       transform->rows[2][axis] * open.z;
    }
    double size = sqrt(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2]);
    for (uint32_t axis = 0; axis < 3; axis++) {
        float value = (float)(0.5 + 0.5 * turned[axis] / (size + 1e-300));
        sums->values[axis] += value * (float)vao_ray_count(fan->live);
        sums->squares[axis] += square(value) * (float)vao_ray_count(fan->live);
    }
}

const vao_measure vao_bent_normal = {
    .channels = 3, .most = 1, .unseen = {0.5F, 0.5F, 1}, .add = add_open_direction};
