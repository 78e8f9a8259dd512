#include "layout.h"

#include "base/stretches.h"

/* A baked placement is measured in the world, and the others take the box of their mesh. So there
 * is a list of triangles for each placement, and then one for each mesh. */
typedef struct {
    const vao_layout *layout;
    bool *cast_only; /* for each mesh, whether a placement of it is not baked */
} measuring;

static size_t count_triangles(const void *context, size_t list) {
    const measuring *measure = context;
    const vao_layout *layout = measure->layout;
    if (list < layout->scene.placement_count) {
        return layout->placements[list].baked ? layout->placements[list].mesh->triangle_count : 0;
    }
    size_t mesh = list - layout->scene.placement_count;
    return measure->cast_only[mesh] ? layout->meshes[mesh].triangle_count : 0;
}

static void measure_stretch(void *context, vao_stretch stretch, void *box) {
    const vao_layout *layout = ((const measuring *)context)->layout;
    const size_t count = layout->scene.placement_count;
    const vao_placement *placement =
        stretch.list < count ? &layout->placements[stretch.list] : NULL;
    vao_mesh some = placement ? *placement->mesh : layout->meshes[stretch.list - count];
    some.triangles += 3 * (size_t)stretch.begin;
    some.triangle_count = stretch.end - stretch.begin;
    *(vao_box *)box = vao_mesh_box(&some, placement ? placement->matrix : NULL);
}

static void add_box(void *context, size_t list, const void *box) {
    vao_box_include(&((const measuring *)context)->layout->boxes[list], box);
}

static bool measure_boxes(vao_task *task, vao_layout *layout) {
    const size_t count = layout->scene.placement_count;
    const size_t lists = count + layout->scene.mesh_count;
    measuring measure = {layout, VAO_ZEROS(task, bool, layout->scene.mesh_count)};
    layout->boxes = VAO_NEW(task, vao_box, lists);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t list = 0; list < lists; list++) {
        layout->boxes[list] = vao_empty_box();
        if (list < count && !layout->placements[list].baked) {
            measure.cast_only[layout->placements[list].mesh - layout->meshes] = true;
        }
    }
    vao_sum_lists(task, lists,
                  (vao_summing){count_triangles, measure_stretch, add_box, sizeof(vao_box)},
                  &measure);
    for (size_t i = 0; i < count; i++) {
        const vao_placement *placement = &layout->placements[i];
        const vao_box *of_mesh = &layout->boxes[count + (size_t)(placement->mesh - layout->meshes)];
        if (!placement->baked && !vao_box_is_empty(of_mesh)) {
            layout->boxes[i] = vao_transform_box(placement->matrix, of_mesh);
        }
    }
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
    *layout = (vao_layout){.meshes = VAO_NEW(task, vao_mesh, scene->mesh_count),
                           .shapes = VAO_ZEROS(task, vao_shape, scene->mesh_count),
                           .placements = VAO_NEW(task, vao_placement, count),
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

bool vao_flag_triangle(vao_task *task, const vao_mesh *mesh, vao_shape *shape, size_t triangle,
                       uint8_t flags) {
    shape->flags = shape->flags ? shape->flags : VAO_ZEROS(task, uint8_t, mesh->triangle_count);
    if (shape->flags) {
        shape->flags[triangle] |= flags;
        shape->any_flags |= flags;
    }
    return shape->flags != NULL;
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

vao_box vao_baked_reach(const vao_layout *layout) {
    vao_box all = vao_empty_box();
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        if (layout->placements[i].baked) {
            double distance = fmax(layout->placements[i].findings->distance, layout->range);
            vao_box reach = vao_reach_box(&layout->boxes[i], distance, layout->offset);
            vao_box_include(&all, &reach);
        }
    }
    return all;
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
