#include "detail.h"

#include "output.h"
#include "rounds.h"
#include "surface/surface.h"

#define SAMPLING_SHARE 0.3F /* of the progress */

bool vao_bake_with_detail(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                          const vao_options *options, int64_t *budget, float start, float end) {
    const float least_samples[] = VAO_DETAIL_SAMPLES;
    const float middle = start + SAMPLING_SHARE * (end - start);
    vao_elements elements;
    vao_sampling sampling;
    vao_refiner refiner;
    vao_listing listing;
    vao_task_span(task, start, middle);
    if (!vao_elements_build(task, tracer->stage, &elements) || !vao_task_lap(task, VAO_STEP_WELD) ||
        !vao_sampling_open(task, tracer, &elements, measure, options, &sampling) ||
        !vao_keep_samples(task, &sampling, &refiner) ||
        !vao_sample_surface(task, &sampling, options->quality) ||
        !vao_task_lap(task, VAO_STEP_TRACE)) {
        return false;
    }
    refiner.spare = *budget;
    refiner.least_samples = (uint32_t)least_samples[options->quality];
    refiner.least_price = options->detail == VAO_DETAIL_AUTO ? VAO_AUTO_PRICE : VAO_LEAST_PRICE;
    vao_task_span(task, middle, end);
    if (!vao_refiner_open(&refiner) || !vao_refine_in_rounds(&refiner, 0.9F) ||
        !vao_describe_details(&refiner, &listing) || !vao_task_lap(task, VAO_STEP_REFINE)) {
        return false;
    }
    *budget = refiner.spare;
    vao_tracer_release(task, tracer);
    vao_task_aim(task, 0.95F);
    return vao_refit(&refiner, &listing);
}

void vao_restore_winding(const vao_detail *detail, const vao_mesh *baked, const vao_mesh *given) {
    for (size_t i = 0; i < detail->triangle_count; i++) {
        size_t second = 3 * (size_t)detail->triangle_sources[i] + 1;
        if (baked->triangles[second] != given->triangles[second]) {
            uint32_t corner = detail->triangles[3 * i + 1];
            detail->triangles[3 * i + 1] = detail->triangles[3 * i + 2];
            detail->triangles[3 * i + 2] = corner;
        }
    }
}
