#include "layout.h"

static bool measure_boxes(vao_task *task, vao_layout *layout) {
    vao_box *mesh_boxes = VAO_NEW(task, vao_box, layout->scene.mesh_count);
    bool *measured = VAO_ZEROS(task, bool, layout->scene.mesh_count);
    for (size_t i = 0; i < layout->scene.placement_count && vao_task_continues(task); i++) {
        const vao_placement *placement = &layout->placements[i];
        size_t mesh = (size_t)(placement->mesh - layout->meshes);
        if (placement->baked) {
            layout->boxes[i] = vao_mesh_box(placement->mesh, placement->matrix);
            continue;
        }
        if (!measured[mesh]) {
            mesh_boxes[mesh] = vao_mesh_box(placement->mesh, NULL);
            measured[mesh] = true;
        }
        layout->boxes[i] = vao_box_is_empty(&mesh_boxes[mesh])
                               ? mesh_boxes[mesh]
                               : vao_transform_box(placement->matrix, &mesh_boxes[mesh]);
    }
    vao_free(task, mesh_boxes);
    vao_free(task, measured);
    return vao_task_continues(task);
}

static void find_heights(vao_layout *layout) {
    vao_box box = vao_baked_box(layout);
    layout->ground = box.ends[0][2];
    layout->top = box.ends[1][2];
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        if (placement->baked && placement->heights[0] < placement->heights[1]) {
            layout->ground = fmin(layout->ground, placement->heights[0]);
            layout->top = fmax(layout->top, placement->heights[1]);
        }
    }
}

bool vao_layout_open(vao_task *task, const vao_scene *scene, vao_layout *layout) {
    size_t count = scene->placement_count;
    *layout = (vao_layout){.meshes = VAO_NEW(task, vao_mesh, 2 * scene->mesh_count),
                           .placements = VAO_NEW(task, vao_placement, count),
                           .boxes = VAO_NEW(task, vao_box, count),
                           .channels = 1};
    vao_findings *findings = VAO_ZEROS(task, vao_findings, count);
    if (!vao_task_continues(task)) {
        return false;
    }
    layout->scene = (vao_scene){layout->meshes, layout->placements, scene->mesh_count, count};
    for (size_t mesh = 0; mesh < scene->mesh_count; mesh++) {
        layout->meshes[mesh] = scene->meshes[mesh];
    }
    for (size_t i = 0; i < count; i++) {
        layout->placements[i] = scene->placements[i];
        layout->placements[i].mesh = layout->meshes + (scene->placements[i].mesh - scene->meshes);
        layout->placements[i].findings = &findings[i];
    }
    if (!measure_boxes(task, layout)) {
        return false;
    }
    find_heights(layout);
    return true;
}

vao_box vao_baked_box(const vao_layout *layout) {
    vao_box box = vao_empty_box();
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        if (layout->placements[i].baked) {
            vao_box_include(&box, &layout->boxes[i]);
        }
    }
    return box;
}

vao_box vao_reach_box(const vao_box *box, double distance, double offset) {
    /* A little more leaves room for the automatic lift, and for boxes in single precision. */
    double margin = 1.05 * (distance + offset) + 1e-3 * vao_box_diagonal(box);
    vao_box reach = *box;
    for (int axis = 0; axis < 3 && !vao_box_is_empty(box); axis++) {
        reach.ends[0][axis] -= margin;
        reach.ends[1][axis] += margin;
    }
    return reach;
}

int vao_by_low(const void *first, const void *second) {
    const vao_sweep_key *a = first;
    const vao_sweep_key *b = second;
    return a->low != b->low ? (a->low > b->low) - (a->low < b->low)
                            : (a->placement > b->placement) - (a->placement < b->placement);
}
