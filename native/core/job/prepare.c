#include "prepare.h"

#include "geometry/twins.h"
#include "measure/measure.h"
#include "sides/sides.h"
#include "survey/distance.h"
#include "survey/outlines.h"

bool vao_prepare(vao_task *task, const vao_scene *scene, const vao_options *options,
                 vao_layout *layout) {
    if (!vao_layout_open(task, scene, layout)) {
        return false;
    }
    layout->channels = vao_channel_count(options);
    layout->range = vao_least_range(options);
    layout->offset = options->method == VAO_METHOD_VIEWPOINT ? 0 : options->offset;
    if (!vao_clear_outlines(task, layout, options) || !vao_find_twins(task, layout)) {
        return false;
    }
    const vao_measure measure = vao_measure_of(options);
    bool turns = options->method == VAO_METHOD_SURFACE && options->sides == VAO_SIDES_AUTO;
    if (!turns && !vao_distance_is_automatic(options)) {
        return vao_choose_distances(task, layout, NULL, options);
    }
    vao_pieces *pieces = vao_find_pieces(task, layout, turns);
    if (!pieces ||
        (turns && !vao_choose_sides(task, layout, pieces, vao_longest_distance(layout, options),
                                    measure.needs_lighting ? &options->lighting : NULL, options)) ||
        !vao_choose_distances(task, layout, pieces, options)) {
        return false;
    }
    vao_pieces_free(task, layout, pieces);
    float share = vao_distance_is_automatic(options) ? measure.distance_factor : 1;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        layout->placements[i].findings->distance *= share;
    }
    return vao_task_lap(task, VAO_STEP_SURVEY);
}
