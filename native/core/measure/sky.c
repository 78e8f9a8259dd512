/* Sky: the fraction of the rays' light that escapes above the horizon, from any distance. */
#include "measure.h"

static void add_sky_rays(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    (void)measure;
    vao_sight room;
    const float *occlusion = vao_occlusion_at(probe, &room);
    const vao_fan *fan = probe->fan;
    float open[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        bool rises = fan->live & vao_ray_bits[ray] && fan->directions.z[ray] > 0;
        open[ray] = rises ? 1 - occlusion[ray] : 0;
    }
    vao_add_rays(probe, open, 0, sums);
}

const vao_measure vao_sky = {.name = "SKY",
                             .channels = 1,
                             .most = 1,
                             .scale = 1,
                             .neutral = 1,
                             .unseen = {1},
                             .shades = 1,
                             .needs_rays = true,
                             .endless = true,
                             .distance_factor = 1,
                             .add = add_sky_rays};
