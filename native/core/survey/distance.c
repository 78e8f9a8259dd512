#include "distance.h"

#define SHARE_OF_DIAGONAL 0.1

double vao_longest_distance(const vao_layout *layout, const vao_options *options) {
    if (options->method == VAO_METHOD_VIEWPOINT) {
        return VAO_UNLIMITED;
    }
    vao_box box = vao_baked_box(layout);
    return options->distance > 0 ? options->distance : SHARE_OF_DIAGONAL * vao_box_diagonal(&box);
}

bool vao_choose_distances(vao_task *task, vao_layout *layout, const vao_options *options) {
    double distance = vao_longest_distance(layout, options);
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        layout->placements[i].findings->distance = layout->placements[i].baked ? distance : 0;
    }
    return vao_task_continues(task);
}
