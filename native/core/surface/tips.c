/* Samples the corners of triangles that seem wholly buried. */
#include "one_sample.h"

enum { CHUNK_CLUSTERS = 4096, TIP_FANS = 8 };

typedef struct {
    const vao_sampling *sampling;
    bool *tips; /* three per triangle: the corners to look from */
} tip_search;

/* The corner of the longest triangle at a cluster, if all that meet there seem buried. */
static void choose_tip(void *context, size_t cluster) {
    const tip_search *search = context;
    const vao_stage *stage = search->sampling->rays.stage;
    const vao_groups *corners = &search->sampling->elements->neighbours.corners;
    const uint32_t *first = &corners->members[corners->starts[cluster]];
    const uint32_t *last = &corners->members[corners->starts[cluster + 1]];
    bool buried = first < last;
    for (const uint32_t *corner = first; buried && corner < last; corner++) {
        const uint32_t count = search->sampling->evidence->triangles[*corner / 3].count;
        buried =
            search->sampling->surroundings[*corner / 3].exposure < lesser(0.05F * (float)count, 1);
    }
    float longest = 0;
    uint32_t tip = 0;
    for (const uint32_t *corner = first; buried && corner < last; corner++) {
        vec3 points[3];
        vao_triangle_points(stage, *corner / 3, points);
        if (vao_longest_edge(points) > 1.001F * longest) {
            longest = vao_longest_edge(points);
            tip = *corner;
        }
    }
    if (buried &&
        longest > VAO_TIP_LENGTH * vao_detail_scale(vao_part_of_triangle(stage, tip / 3))) {
        search->tips[tip] = true;
    }
}

static void trace_tips(void *context, size_t triangle) {
    const tip_search *search = context;
    const vao_sampling *sampling = search->sampling;
    for (size_t k = 0; k < 3; k++) {
        if (!search->tips[3 * triangle + k]) {
            continue;
        }
        vao_target on =
            vao_target_of(sampling, vao_part_of_triangle(sampling->rays.stage, triangle), triangle);
        on.burial.large = true;
        vao_sample tip = {.barycentric = {VAO_SAMPLE_MARGIN, VAO_SAMPLE_MARGIN, VAO_SAMPLE_MARGIN}};
        tip.barycentric[k] = 1 - 2 * VAO_SAMPLE_MARGIN;
        vao_sample_value values[VAO_MAX_SAMPLE_VALUES];
        vao_trace_sample(sampling, &on, 0, 1, &tip, values);
        if (tip.exposure > 100 * VAO_BURIED_WEIGHT) {
            vao_trace_sample(sampling, &on, 0, TIP_FANS, &tip, values);
            for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
                tip.variances[layer] /= TIP_FANS;
            }
            tip.weight /= 2;
            sampling->surroundings[triangle].exposure += tip.exposure / 2;
            vao_add_to_evidence(sampling, triangle, &tip, values);
        }
    }
}

bool vao_trace_tips(vao_task *task, vao_sampling *sampling) {
    size_t triangles = sampling->rays.stage->baked.triangles;
    tip_search search = {sampling, VAO_ZEROS(task, bool, 3 * triangles)};
    if (vao_for_each(task, sampling->elements->topology.cluster_count, CHUNK_CLUSTERS, choose_tip,
                     &search)) {
        vao_for_each(task, triangles, vao_tracing_chunk(triangles), trace_tips, &search);
    }
    vao_free(task, search.tips);
    return vao_task_continues(task);
}
