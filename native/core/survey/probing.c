#include "probing.h"

/* This many triangles show where a region lies, however dense it is. */
enum { ENOUGH_TRIANGLES = 20000 };

/* Copies the layout so that just the probed placements are baked, and all cast on everybody. */
static bool lay_out_apart(vao_task *task, const vao_layout *layout, const bool *probed,
                          vao_layout *apart) {
    size_t count = layout->scene.placement_count;
    vao_findings *findings = VAO_ZEROS(task, vao_findings, count);
    *apart = *layout;
    apart->prepared = NULL;
    apart->scene.placements = apart->placements = VAO_NEW(task, vao_placement, count);
    for (size_t i = 0; findings && apart->placements && i < count; i++) {
        findings[i].distance = vao_box_diagonal(&layout->boxes[i]);
        apart->placements[i] = layout->placements[i];
        apart->placements[i].baked = probed[i];
        apart->placements[i].findings = &findings[i];
        /* A pinned border that casts nothing repeats triangles which the scene has already. */
        bool is_border =
            layout->placements[i].pinned && layout->placements[i].casts == VAO_CASTS_NOBODY;
        apart->placements[i].casts = is_border ? VAO_CASTS_NOBODY : VAO_CASTS_EVERYBODY;
        apart->placements[i].family = 0;
    }
    return vao_task_continues(task);
}

/* Copies the layout so that the later users of a result only cast, which lets the stage repeat them
 * as instances. All that the bake's rays can reach stays within range. */
static bool lay_out_instances(vao_task *task, const vao_layout *layout, vao_layout *apart) {
    const size_t count = layout->scene.placement_count;
    const vao_box reach = vao_baked_reach(layout);
    bool *seen = VAO_ZEROS(task, bool, count + 1);
    *apart = *layout;
    apart->prepared = NULL;
    apart->range = vao_box_diagonal(&reach);
    apart->scene.placements = apart->placements = VAO_NEW(task, vao_placement, count);
    for (size_t i = 0; seen && apart->placements && i < count; i++) {
        vao_placement *user = &apart->placements[i];
        *user = layout->placements[i];
        if (user->baked && user->result_id && user->casts == VAO_CASTS_EVERYBODY) {
            user->baked = !seen[user->result_id];
            seen[user->result_id] = true;
        }
    }
    return vao_task_continues(task);
}

bool vao_probing_open(vao_task *task, vao_layout *layout, const bool *probed,
                      const vao_options *options, vao_probing *probing) {
    vao_prepared *prepared = NULL;
    vao_task_lap(task, VAO_STEP_SURVEY);
    if (probed ? layout->surveys_apart : layout->has_many_users) {
        probing->mark = vao_mark(task);
        prepared = (probed ? lay_out_apart(task, layout, probed, &probing->apart)
                           : lay_out_instances(task, layout, &probing->apart))
                       ? vao_prepared_for(task, &probing->apart, options, true)
                       : NULL;
    } else {
        prepared = layout->prepared = vao_prepared_for(task, layout, options, true);
        probing->mark = vao_mark(task);
    }
    probing->parts =
        (const vao_part **)VAO_ZEROS(task, const vao_part *, layout->scene.placement_count);
    if (!prepared || !vao_task_continues(task)) {
        return false;
    }
    vao_stage *stage = &prepared->stage;
    stage->offset = 0;
    for (vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        probing->parts[part->placement - stage->scene->placements] = part;
        /* No verdict may depend on the bake's distance, which sets the rays' tolerances. */
        part->reach = greater(part->diagonal, 1e-30F);
    }
    probing->stage = stage;
    probing->tracer = prepared->tracer;
    probing->tracer.falloff = 0;
    probing->tracer.ground = false;
    const vao_options plain = vao_default_options();
    return vao_surface_rays_open(task, stage, &plain, &probing->rays);
}

void vao_probing_close(vao_task *task, const vao_probing *probing) {
    vao_free_since(task, probing->mark);
}

vao_region vao_measure_region(const vao_stage *stage, const vao_part *part, vao_members triangles) {
    vao_region region = {part->high, part->low, .triangles = vao_member_count(triangles)};
    /* The step is odd, so that it meets both halves of quads. */
    const uint32_t step = region.triangles / ENOUGH_TRIANGLES | 1;
    vec3 points[3];
    vec3 normal = {0};
    double area = 0;
    for (uint32_t i = 0; i < region.triangles; i += step) {
        vao_part_points(stage, part, triangles.first[i], points);
        area += vao_area(points);
        normal = along(normal, vao_area_normal(points), 0.5F);
        for (int k = 0; k < 3; k++) {
            region.low = lowest(region.low, points[k]);
            region.high = highest(region.high, points[k]);
        }
    }
    region.diagonal = length(subtract(region.high, region.low));
    region.flatness = (float)(length(normal) / area);
    double passed = 0;
    for (uint32_t i = 0, spot = 0; i < region.triangles; i += step) {
        vao_part_points(stage, part, triangles.first[i], points);
        passed += vao_area(points);
        while (spot < VAO_SPOTS && (spot + 0.5) / VAO_SPOTS * area <= passed) {
            region.spots[spot++] = triangles.first[i];
        }
    }
    return region;
}
