/* Height: 0 at the lowest baked point, and 1 at the highest. It casts no rays. */
#include "measure.h"

/* What spans less than this fraction of the baked diagonal has only rounding for a height. */
#define LEAST_SPAN 1e-6F

static void add_height(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    (void)measure;
    const vao_stage *stage = probe->tracer->stage;
    float span = stage->top - stage->ground;
    float height = span > LEAST_SPAN ? clamp01((probe->position.z - stage->ground) / span) : 0;
    vao_add_to_all(probe, height, 0, sums);
}

const vao_measure vao_height = {.name = "HEIGHT",
                                .channels = 1,
                                .most = 1,
                                .scale = 1,
                                .neutral = 1,
                                .distance_factor = 1,
                                .linear = true,
                                .add = add_height};
