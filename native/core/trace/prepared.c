#include "prepared.h"

static bool has_the_baked(const vao_stage *stage, const vao_layout *layout) {
    size_t baked = 0;
    bool same = stage->parts != NULL;
    for (size_t i = 0; same && i < layout->scene.placement_count; i++) {
        if (layout->placements[i].baked) {
            same = baked < stage->baked_part_count &&
                   stage->parts[baked].placement == &layout->placements[i];
            baked++;
        }
    }
    return same && baked > 0 && baked == stage->baked_part_count;
}

vao_prepared *vao_prepared_for(vao_task *task, const vao_layout *layout, const vao_options *options,
                               bool traces) {
    if (layout->prepared && has_the_baked(&layout->prepared->stage, layout)) {
        vao_stage_follow(&layout->prepared->stage, layout);
        return layout->prepared;
    }
    if (layout->prepared) {
        vao_prepared_free(task, layout->prepared);
    }
    vao_prepared *prepared = VAO_ZEROS(task, vao_prepared, 1);
    bool built = prepared && vao_stage_build(task, layout, &prepared->stage) &&
                 vao_task_lap(task, VAO_STEP_STAGE) &&
                 (!traces || vao_tracer_build(task, &prepared->stage, options, &prepared->tracer));
    return built && vao_task_lap(task, VAO_STEP_BUILD) ? prepared : NULL;
}

bool vao_apply_flags(vao_task *task, const vao_layout *layout, const vao_options *options,
                     uint8_t changed) {
    if (!layout->prepared || !changed) {
        return true;
    }
    vao_stage *stage = &layout->prepared->stage;
    vao_tracer *tracer = &layout->prepared->tracer;
    if (changed & VAO_TURNED && !vao_stage_turn(task, stage)) {
        return false;
    }
    /* An outline shell that stayed in the tree would slow the rays by more than a new tree costs,
     * and Embree's scenes cannot be given another winding. */
    if (changed & VAO_OUTLINE || (changed & VAO_TURNED && tracer->embree)) {
        vao_tracer_release(task, tracer);
        return vao_tracer_build(task, stage, options, tracer);
    }
    return tracer->embree || vao_tree_refresh(task, &tracer->tree);
}

void vao_prepared_free(vao_task *task, vao_prepared *prepared) {
    vao_tracer_release(task, &prepared->tracer);
    vao_stage_free(task, &prepared->stage);
    *prepared = (vao_prepared){0};
}
