/* One fit of direct and bounced light together must either blur the first or keep the noise of the
 * second. So the smooth layer is fitted alone, and its values then take the place of its samples.
 * The final fit sees the sum, and so serves pinned values as for any other measure. */
#include "system.h"

enum { CHUNK = 2048 };

typedef struct {
    const vao_system *smooth; /* solved */
    const vao_evidence *merged;
    float *lost;
} merging;

/* The factor of the bump along a quad's diagonal. */
static float twist_of(const vao_system *smooth, size_t triangle, size_t channel) {
    const uint32_t diagonal = smooth->elements->diagonals[triangle];
    if (diagonal == VAO_NO_DIAGONAL) {
        return 0;
    }
    uint32_t clusters[4];
    vao_hinge_clusters(smooth->elements, 3 * (uint32_t)triangle + diagonal, clusters);
    float twist = 0;
    for (int i = 0; i < 4; i++) {
        twist += smooth->triangles[triangle].twist.of[i] *
                 smooth->values[smooth->channels * clusters[i] + channel];
    }
    return twist;
}

static void merge_triangle(void *context, size_t triangle) {
    const merging *merge = context;
    const vao_system *smooth = merge->smooth;
    const vao_evidence *sharp = smooth->sharp_layer;
    const vao_moments *moments = &sharp->triangles[triangle];
    const size_t channels = smooth->channels;
    float values[3 * VAO_MAX_CHANNELS];
    vao_corner_values(smooth, triangle, values);
    merge->lost[triangle] = vao_remaining_variance(smooth, triangle, values);
    for (size_t channel = 0; channel < channels; channel++) {
        const size_t place = channels * triangle + channel;
        const float factors[4] = {values[channel], values[channels + channel],
                                  values[2 * channels + channel],
                                  twist_of(smooth, triangle, channel)};
        vao_channel_moments sums = sharp->channels[place];
        for (uint32_t i = 0; i < 4; i++) {
            float load = 0;
            for (uint32_t j = 0; j < 4; j++) {
                load += vao_product(moments, i, j) * factors[j];
            }
            sums.square += factors[i] * (2 * sums.loads[i] + load);
            sums.loads[i] += load;
        }
        sums.slope = add(sums.slope, smooth->evidence->channels[place].slope);
        merge->merged->channels[place] = sums;
        merge->merged->lowest[place] =
            sharp->lowest[place] + lesser(lesser(factors[0], factors[1]), factors[2]);
    }
}

bool vao_merge_layers(vao_task *task, const vao_system *system, const vao_evidence *layers,
                      vao_evidence *merged, float *lost) {
    const size_t triangles = system->elements->stage->baked.triangles;
    assert(layers->lowest);
    *merged = layers[VAO_SHARP_LAYER];
    merged->channels = VAO_NEW(task, vao_channel_moments, system->channels * triangles);
    merged->lowest = VAO_NEW(task, float, system->channels *triangles);
    void *mark = vao_mark(task);
    vao_system smooth = *system;
    smooth.evidence = &layers[VAO_SMOOTH_LAYER];
    smooth.sharp_layer = &layers[VAO_SHARP_LAYER];
    /* A pinned value is the sum of the layers, and says nothing of this one. */
    smooth.unknowns.pinned = VAO_ZEROS(task, bool, smooth.unknowns.count);
    if (!vao_task_continues(task) || !vao_solve_system(task, &smooth) ||
        !vao_for_each(task, triangles, CHUNK, merge_triangle, &(merging){&smooth, merged, lost})) {
        return false;
    }
    vao_free_since(task, mark);
    return true;
}
