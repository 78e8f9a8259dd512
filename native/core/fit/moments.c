#include "moments.h"

bool vao_evidence_open(vao_task *task, const vao_stage *stage, const vao_measure *measure,
                       uint32_t sample_rays, vao_evidence *layers) {
    const size_t numbers = measure->channels * stage->baked.triangles;
    for (vao_evidence *layer = layers; layer < layers + vao_layer_count(measure); layer++) {
        *layer = (vao_evidence){VAO_ZEROS(task, vao_moments, stage->baked.triangles),
                                VAO_ZEROS(task, vao_channel_moments, numbers),
                                measure->has_display_curve ? VAO_NEW(task, float, numbers) : NULL,
                                sample_rays, measure->is_light ? VAO_LIGHT_NOISE : 0};
        for (size_t i = 0; layer->lowest && i < numbers; i++) {
            layer->lowest[i] = INFINITY;
        }
    }
    return vao_task_continues(task);
}

float vao_level_sum(const vao_evidence *evidence, size_t channels, size_t triangle) {
    float sum = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        sum += vao_load_sum(&evidence->channels[channels * triangle + channel]);
    }
    return sum / (float)channels;
}
