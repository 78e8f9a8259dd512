/* Shadow: the light that the lamps give a spot, over what they would give with nothing in the way.
 */
#include "light/direct.h"
#include "spots.h"

/* Light that grazes a surface at less than this cosine hardly shows, and nor does its shadow. */
#define GRAZING 0.1F

typedef struct {
    vao_emitter_forest forest;
    uint32_t seed;
} lamp_set;

static bool prepare_shadow(vao_task *task, vao_tracer *tracer, const vao_options *options,
                           vao_measure *measure) {
    lamp_set *lamps = VAO_NEW(task, lamp_set, 1);
    vao_emitters distant;
    vao_emitters local;
    if (!lamps || !vao_list_lamps(task, tracer->stage, &options->lighting, &distant, &local)) {
        return false;
    }
    lamps->seed = options->seed;
    measure->context = lamps;
    return vao_emitter_forest_build(task, &distant, &local, &lamps->forest);
}

static void add_shadow(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    const lamp_set *lamps = measure->context;
    float barycentric[3];
    vao_locate_probe(probe, barycentric);
    const vao_receiver receiver = vao_receiver_of_probe(probe, barycentric);
    const vao_visibility seen = vao_lamp_visibility(probe->tracer, &lamps->forest, &receiver,
                                                    vao_probe_bits(probe, lamps->seed));
    const float rays = (float)vao_ray_count(probe->fan->live);
    vao_add_to_all(probe, seen.share, 0, sums);
    sums->squares[0] += rays * rays * seen.variance;
    sums->moot += rays * (1 - lesser(seen.cosine / GRAZING, 1));
}

const vao_measure vao_lamp_shadow = {.name = "SHADOW",
                                     .channels = 1,
                                     .most = 1,
                                     .scale = 1,
                                     .neutral = 1,
                                     .unseen = {1},
                                     .shades = 1,
                                     .needs_rays = true,
                                     .endless = true,
                                     .distance_factor = 1,
                                     .needs_lamps = true,
                                     .aims_own_rays = true,
                                     .has_sharp_edges = true,
                                     .prepare = prepare_shadow,
                                     .add = add_shadow};
