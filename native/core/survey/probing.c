#include "probing.h"

bool vao_probing_open(vao_task *task, const vao_layout *layout, bool all_cast,
                      vao_probing *probing) {
    size_t count = layout->scene.placement_count;
    *probing = (vao_probing){.layout = *layout, .mark = vao_mark(task)};
    vao_placement *placements = VAO_NEW(task, vao_placement, count);
    vao_findings *findings = VAO_ZEROS(task, vao_findings, count);
    probing->parts = (const vao_part **)VAO_ZEROS(task, const vao_part *, count);
    probing->layout.scene.placements = probing->layout.placements = placements;
    probing->layout.offset = 0;
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        placements[i] = layout->placements[i];
        placements[i].baked = false;
        placements[i].findings = &findings[i];
        if (all_cast) {
            placements[i].casts = VAO_CASTS_EVERYBODY;
            placements[i].family = 0;
        }
    }
    return true;
}

void vao_probing_add(vao_probing *probing, size_t placement, double distance) {
    probing->layout.placements[placement].baked = true;
    probing->layout.placements[placement].findings->distance = distance;
}

bool vao_probing_build(vao_task *task, const vao_options *options, vao_probing *probing) {
    vao_options plain = vao_default_options();
    plain.simd = options->simd;
    plain.embree_only = options->embree_only;
    const vao_stage *stage = &probing->stage;
    if (!vao_stage_build(task, &probing->layout, &probing->stage)) {
        return false;
    }
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        probing->parts[part->placement - probing->layout.placements] = part;
    }
    return vao_surface_rays_open(task, stage, &plain, &probing->rays) &&
           vao_tracer_build(task, stage, &plain, &probing->tracer);
}

bool vao_probing_close(vao_task *task, vao_probing *probing) {
    vao_tracer_release(task, &probing->tracer);
    if (probing->mark) {
        vao_free_since(task, probing->mark);
        vao_free(task, probing->mark);
    }
    return vao_task_continues(task);
}
