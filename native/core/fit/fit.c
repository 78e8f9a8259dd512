#include "system.h"

enum { CHUNK = 4096, HANGING_PASSES = 3 };

/* Turns each unknown's offset into its value. */
static void add_cluster_value(void *context, size_t unknown) {
    const vao_system *system = context;
    const size_t channels = system->channels;
    const float *common = &system->values[channels * system->elements->topology.clusters[unknown]];
    float *offsets = &system->offsets[channels * unknown];
    for (size_t channel = 0; channel < channels; channel++) {
        float value = greater(offsets[channel] + common[channel], 0);
        /* Open surface must read exactly the highest value, whatever the solver has rounded. */
        offsets[channel] = value < 0.99999F * system->measure->most ? value : system->measure->most;
    }
}

typedef struct {
    const vao_system *system;
    const float *lost; /* null, or the variance that each triangle has lost with the smooth layer */
} measuring;

static void measure_errors(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const measuring *measure = context;
    const vao_system *system = measure->system;
    const vao_part *part = vao_part_of_triangle(system->elements->stage, begin);
    for (size_t triangle = begin; triangle < end; triangle++) {
        float values[3 * VAO_MAX_CHANNELS];
        vao_corner_values(system, triangle, values);
        float variance = vao_remaining_variance(system, triangle, values) +
                         (measure->lost ? measure->lost[triangle] : 0);
        part = vao_part_from(part, triangle);
        part->placement->shading.errors[triangle - part->first.triangles] =
            lesser(sqrtf(variance), system->measure->most);
    }
}

static void find_coarse_parts(const vao_system *system) {
    const vao_stage *stage = system->elements->stage;
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        bool coarse = false;
        const float least = VAO_COARSE_ERROR * square(vao_part_scale(part));
        for (size_t i = 0; !coarse && i < part->placement->mesh->triangle_count; i++) {
            const vao_triangle_summary *summary = &system->triangles[part->first.triangles + i];
            float area = summary->weight * (summary->scale / system->measure->scale);
            float error = part->placement->shading.errors[i] / summary->scale;
            float loss = square(error) * greater(square(error / VAO_GLARING_ERROR), 1);
            coarse = error > VAO_VISIBLE_ERROR && loss * area > least;
        }
        part->placement->findings->coarse = coarse;
    }
}

bool vao_solve_system(vao_task *task, vao_system *system) {
    return vao_summarise_triangles(task, system) && vao_level_polygons(task, system) &&
           vao_summarise_clusters(task, system) && vao_choose_priors(task, system) &&
           vao_solve_clusters(task, system) &&
           vao_settle_hanging_nodes(task, &system->unknowns, HANGING_PASSES, system->channels,
                                    system->values) &&
           vao_for_each(task, system->elements->topology.unknown_count, CHUNK, add_cluster_value,
                        system);
}

bool vao_fit(vao_task *task, const vao_elements *elements, const vao_evidence *layers,
             const vao_measure *measure) {
    const vao_stage *stage = elements->stage;
    assert(stage->channels == measure->channels);
    vao_evidence evidence = layers[VAO_SHARP_LAYER];
    vao_system system = {.elements = elements,
                         .evidence = &evidence,
                         .measure = measure,
                         .channels = stage->channels};
    void *mark = vao_mark(task);
    float *lost = measure->has_smooth_layer ? VAO_NEW(task, float, stage->baked.triangles) : NULL;
    if (!vao_map_unknowns(task, elements, &system.unknowns) ||
        (lost && !vao_merge_layers(task, &system, layers, &evidence, lost)) ||
        !vao_solve_system(task, &system)) {
        return false;
    }
    vao_stage_deliver(task, stage, system.offsets, elements->topology.corner_unknowns);
    if (vao_parallel(task, stage->baked.triangles, CHUNK, measure_errors,
                     &(measuring){&system, lost})) {
        find_coarse_parts(&system);
    }
    vao_free_since(task, mark);
    return vao_task_continues(task);
}
