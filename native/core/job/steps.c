/* Single steps of a job, for a caller that needs just those. */
#include "geometry/check.h"
#include "light/colors.h"
#include "measure/measure.h"
#include "survey/distance.h"
#include "transfer/carry.h"

const char *vao_version(void) {
    return VAO_VERSION;
}

static bool open_layout(vao_task *task, const vao_scene *scene, const vao_options *options,
                        vao_layout *layout) {
    vao_task_open(task, options->threads, options->allocator);
    return vao_check_options(options, &task->outcome) && vao_check_scene(scene, &task->outcome) &&
           vao_layout_open(task, scene, layout);
}

vao_outcome vao_reach_bounds(const vao_scene *scene, const vao_options *options,
                             double bounds[2][3]) {
    vao_task task;
    vao_layout layout;
    if (open_layout(&task, scene, options, &layout)) {
        vao_box box = vao_baked_box(&layout);
        double distance = fmax(vao_longest_distance(&layout, options), vao_least_range(options));
        box = vao_reach_box(&box, distance, options->offset);
        memcpy(bounds, box.ends, sizeof box.ends);
    }
    vao_task_close(&task);
    return task.outcome;
}

vao_outcome vao_carry_back(const vao_placement *shown, const vao_options *options,
                           float *source_values) {
    vao_placement alone = *shown;
    alone.owner = 0;
    alone.baked = true;
    const vao_shading *shading = &shown->shading;
    vao_task task;
    vao_layout layout;
    if (open_layout(&task, &(vao_scene){shown->mesh, &alone, 1, 1}, options, &layout) &&
        ((shown->origin && shading->values && shading->exposure && shading->escape) ||
         vao_fail(&task.outcome, VAO_INVALID, "the origin or the shading is missing"))) {
        vao_mesh landed;
        const vao_measure measure = vao_measure_of(options);
        vao_carry(&task, layout.placements, &measure, source_values, &landed);
        if (shown->findings) {
            *shown->findings = *layout.placements->findings;
        }
    }
    vao_task_close(&task);
    return task.outcome;
}

vao_outcome vao_corner_colors(const vao_mesh *mesh, float *base_colors, float *emissions) {
    vao_task task;
    vao_task_open(&task, 1, (vao_allocator){0});
    if (vao_check_mesh(mesh, &task.outcome)) {
        vao_average_colors(&task, mesh, base_colors, emissions);
    }
    vao_task_close(&task);
    return task.outcome;
}
