#include "overview.h"

static bool is_viewer(const vao_placement *placement) {
    return placement->baked && placement->casts == VAO_CASTS_EVERYBODY &&
           placement->mesh->triangle_count > 0;
}

/* A stage keeps the order of the placements, and has its baked parts first. So this lists the
 * anchor, the other viewers and then the rest. Returns the number of viewers. */
static size_t order_placements(const vao_layout *layout, uint32_t anchor, uint32_t *order) {
    size_t count = 0;
    order[count++] = anchor;
    for (uint32_t i = 0; i < layout->scene.placement_count; i++) {
        if (i != anchor && is_viewer(&layout->placements[i])) {
            order[count++] = i;
        }
    }
    const size_t viewers = count;
    for (uint32_t i = 0; i < layout->scene.placement_count; i++) {
        if (!is_viewer(&layout->placements[i])) {
            order[count++] = i;
        }
    }
    return viewers;
}

bool vao_overview_open(vao_task *task, const vao_layout *layout, uint32_t anchor,
                       const vao_options *options, vao_overview *overview) {
    const size_t count = layout->scene.placement_count;
    vao_layout *own = &overview->layout;
    *own = *layout;
    own->prepared = NULL;
    own->scene.placements = own->placements = VAO_NEW(task, vao_placement, count);
    own->boxes = VAO_NEW(task, vao_box, count);
    overview->parts = (const vao_part **)VAO_ZEROS(task, const vao_part *, count);
    uint32_t *order = VAO_NEW(task, uint32_t, count);
    if (!vao_task_continues(task)) {
        return false;
    }
    const size_t viewers = order_placements(layout, anchor, order);
    for (size_t i = 0; i < count; i++) {
        own->boxes[i] = layout->boxes[order[i]];
        own->placements[i] = layout->placements[order[i]];
        own->placements[i].baked = i == 0;
        own->placements[i].probed = false;
    }
    const vao_box reach = vao_baked_reach(layout);
    own->range = 0;
    for (int number = 0; number < 6; number++) {
        const int end = number / 3;
        const int axis = number % 3;
        own->range = fmax(own->range, fabs(reach.ends[end][axis] - own->boxes->ends[end][axis]));
    }
    overview->prepared = vao_prepared_for(task, own, options, true);
    if (!overview->prepared) {
        return false;
    }
    vao_stage *stage = &overview->prepared->stage;
    assert(viewers <= stage->part_count);
    stage->baked_part_count = viewers;
    for (size_t i = 0; i < viewers; i++) {
        overview->parts[order[i]] = &stage->parts[i];
    }
    return true;
}
