#include "detail.h"

#include "beacons.h"
#include "output.h"
#include "rounds.h"
#include "surface/surface.h"

#define SAMPLING_PROGRESS 0.3F /* the fraction of the progress that the first samples take */

bool vao_bake_with_detail(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                          const vao_options *options, int64_t *budget, float start, float end) {
    const float least_samples[] = VAO_DETAIL_SAMPLES;
    const float middle = start + SAMPLING_PROGRESS * (end - start);
    vao_elements elements;
    vao_sampling sampling;
    vao_refiner refiner;
    vao_groups added;
    vao_task_span(task, start, middle);
    if (!vao_elements_build(task, tracer->stage, &elements) || !vao_task_lap(task, VAO_STEP_WELD) ||
        !vao_sampling_open(task, tracer, &elements, measure, options, &sampling) ||
        !vao_keep_samples(task, &sampling, &refiner) ||
        !vao_sample_surface(task, &sampling, options->quality) || !vao_sample_beacons(&refiner) ||
        !vao_task_lap(task, VAO_STEP_TRACE)) {
        return false;
    }
    refiner.spare = *budget;
    refiner.least_samples = (uint32_t)least_samples[options->quality];
    refiner.least_price = options->detail != VAO_DETAIL_AUTO ? VAO_LEAST_PRICE
                          : measure->is_light                ? VAO_AUTO_LIGHT_PRICE
                                                             : VAO_AUTO_PRICE;
    vao_task_span(task, middle, end);
    if (!vao_refiner_open(&refiner) || !vao_refine_in_rounds(&refiner, 0.9F) ||
        !vao_describe_details(&refiner, &added) || !vao_task_lap(task, VAO_STEP_REFINE)) {
        return false;
    }
    *budget = refiner.spare;
    vao_tracer_release(task, tracer);
    vao_task_aim(task, 0.95F);
    return vao_refit(&refiner, &added);
}

/* Returns a copy of `first` and then of `second`. */
static void *joined(vao_task *task, const void *first, size_t count, const void *second,
                    size_t more, size_t size) {
    char *both = vao_enlarged(task, first, count, count + more, size);
    if (both) {
        memcpy(both + count * size, second, more * size);
    }
    return both;
}

bool vao_refine_mesh(vao_task *task, const vao_mesh *mesh, const vao_detail *detail,
                     vao_mesh *refined) {
    *refined = *mesh;
    if (!detail || detail->triangle_count == 0) {
        return true;
    }
    vao_triple *triangles =
        VAO_NEW(task, vao_triple, mesh->triangle_count + detail->triangle_count);
    const size_t corners = mesh->corner_count + detail->corner_count;
    vec3 *normals =
        mesh->normals ? vao_enlarged(task, mesh->normals, mesh->corner_count, corners, sizeof(vec3))
                      : NULL;
    *refined = (vao_mesh){
        .vertex_count = mesh->vertex_count + detail->vertex_count,
        .corner_count = corners,
        .positions = joined(task, mesh->positions, mesh->vertex_count, detail->positions,
                            detail->vertex_count, sizeof(vec3)),
        .corner_vertices = joined(task, mesh->corner_vertices, mesh->corner_count,
                                  detail->corner_vertices, detail->corner_count, sizeof(uint32_t)),
        .triangles = (const uint32_t *)triangles,
        .normals = (const float *)normals};
    if (!triangles || !vao_task_continues(task)) {
        return false;
    }
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        memcpy(&triangles[refined->triangle_count], &mesh->triangles[3 * i], sizeof *triangles);
        refined->triangle_count += !detail->replaced[i];
    }
    memcpy(&triangles[refined->triangle_count], detail->triangles,
           detail->triangle_count * sizeof *triangles);
    refined->triangle_count += detail->triangle_count;
    for (size_t i = 0; normals && i < 3 * detail->corner_count; i++) {
        vec3 *normal = &normals[mesh->corner_count + i / 3];
        *normal = along(i % 3 > 0 ? *normal : (vec3){0},
                        vao_vector_at(mesh->normals, detail->corner_sources[i]),
                        detail->corner_weights[i]);
    }
    return true;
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
