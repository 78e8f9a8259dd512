/* Ambient occlusion: the fraction of the rays' light that nothing stops. */
#include "measure.h"

static void add_open_rays(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    (void)measure;
    vao_sight room;
    const float *occlusion = vao_occlusion_at(probe, &room);
    float open[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        open[ray] = (probe->fan->live & vao_ray_bits[ray] ? 1.0F : 0.0F) - occlusion[ray];
    }
    vao_add_rays(probe, open, 0, sums);
}

const vao_measure vao_ambient_occlusion = {.name = "AO",
                                           .channels = 1,
                                           .most = 1,
                                           .scale = 1,
                                           .neutral = 1,
                                           .unseen = {1},
                                           .shades = 1,
                                           .needs_rays = true,
                                           .uses_distance = true,
                                           .distance_factor = 1,
                                           .from_views = true,
                                           .add = add_open_rays};
