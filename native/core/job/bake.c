#include "bake.h"

#include "geometry/twins.h"
#include "groups.h"
#include "measure/measure.h"
#include "refine/detail.h"
#include "sharing/ties.h"
#include "sharing/tiles.h"
#include "sides/sides.h"
#include "surface/surface.h"
#include "survey/distance.h"
#include "survey/enclosure.h"
#include "survey/outlines.h"
#include "transfer/carry.h"
#include "vertex/vertex.h"
#include "viewpoint/viewpoint.h"

/* The share of the progress that carrying back takes, for a placement that needs it. */
#define CARRY_SHARE 0.3F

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
    bool turns = options->method == VAO_METHOD_SURFACE && options->sides == VAO_SIDES_AUTO;
    if (!turns && !vao_distance_is_automatic(options)) {
        return vao_choose_distances(task, layout, NULL, options);
    }
    vao_pieces *pieces = vao_find_pieces(task, layout, turns);
    if (!pieces ||
        (turns &&
         !vao_choose_sides(task, layout, pieces, vao_longest_distance(layout, options), options)) ||
        !vao_choose_distances(task, layout, pieces, options)) {
        return false;
    }
    vao_pieces_free(task, layout, pieces);
    float share = vao_distance_is_automatic(options) ? vao_measure_of(options).distance_share : 1;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        layout->placements[i].findings->distance *= share;
    }
    return vao_task_lap(task, VAO_STEP_SURVEY);
}

/* A placement with an origin is baked into an array of our own, and carried back from there. */
static bool open_shading(vao_task *task, vao_placement *placement, size_t channels) {
    vao_shading *shading = &placement->shading;
    for (size_t triangle = 0; triangle < placement->mesh->triangle_count; triangle++) {
        shading->exposure[triangle] = shading->escape[triangle] = 1;
        shading->errors[triangle] = 0;
    }
    if (placement->origin) {
        placement->probed = true;
        shading->values = VAO_NEW(task, float, channels * placement->mesh->corner_count);
    }
    return vao_task_continues(task);
}

static bool takes_detail(const vao_stage *stage) {
    bool takes = false;
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        takes |= stage->parts[i].placement->detail != NULL;
    }
    return takes;
}

static bool bake_stage(vao_task *task, const vao_layout *layout, const vao_options *options,
                       int64_t *budget, float start, float end) {
    vao_task_span(task, start, end);
    vao_stage stage;
    if (!vao_stage_build(task, layout, &stage) || !vao_task_lap(task, VAO_STEP_STAGE)) {
        return false;
    }
    if (options->method == VAO_METHOD_VIEWPOINT) {
        return vao_bake_viewpoints(task, &stage, options);
    }
    vao_tracer tracer;
    vao_measure measure = vao_measure_of(options);
    bool baked =
        vao_tracer_build(task, &stage, options, &tracer) && vao_task_lap(task, VAO_STEP_BUILD) &&
        vao_measure_enclosure(task, &tracer, options) &&
        vao_measure_prepare(task, &tracer, options, &measure) &&
        vao_task_lap(task, VAO_STEP_TRACE) &&
        (options->detail != VAO_DETAIL_NONE && takes_detail(&stage)
             ? vao_bake_with_detail(task, &tracer, &measure, options, budget, start, end)
             : (options->method == VAO_METHOD_SURFACE ? vao_bake_surface : vao_bake_vertices)(
                   task, &tracer, &measure, options));
    vao_tracer_release(task, &tracer);
    return baked && vao_task_lap(task, VAO_STEP_FIT);
}

/* Bakes the placements that are marked as baked now, within the given part of the progress. */
static bool bake_group(vao_task *task, const vao_scene *scene, vao_layout *layout,
                       const vao_options *options, int64_t *budget, float start, float end) {
    double triangles = 1;
    double carried = 0;
    void *before_shadings = vao_mark(task);
    for (size_t i = 0; i < scene->placement_count; i++) {
        vao_placement *placement = &layout->placements[i];
        if (placement->baked && open_shading(task, placement, layout->channels)) {
            triangles += (double)placement->mesh->triangle_count;
            carried += placement->origin ? (double)placement->mesh->triangle_count : 0;
        }
    }
    float middle = end - (end - start) * CARRY_SHARE * (float)(carried / triangles);
    void *before_stage = vao_mark(task);
    if (!vao_task_continues(task) || !bake_stage(task, layout, options, budget, start, middle)) {
        return false;
    }
    vao_free_since(task, before_stage);
    const vao_measure measure = vao_measure_of(options);
    if (!vao_carry_all(task, layout, scene, &measure, middle, end)) {
        return false;
    }
    vao_free_since(task, before_shadings);
    return vao_task_lap(task, VAO_STEP_CARRY);
}

typedef struct {
    const vao_options *options;
    vao_results results;
    vao_ties ties;
    bool *apart; /* 1 a placement: it may be baked without its neighbours */
    double work, done;
    int64_t budget;  /* triangles that may still be added */
    double detailed; /* triangles that are still to get their share of those */
} baking;

/* Marks just these placements as baked, and returns how much work they are. */
static double choose(vao_layout *layout, const uint32_t *members, size_t count) {
    double work = 0;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        layout->placements[i].baked = false;
    }
    for (size_t i = 0; i < count; i++) {
        layout->placements[members[i]].baked = true;
        work += 1 + (double)layout->placements[members[i]].mesh->triangle_count;
    }
    return work;
}

/* Of the placements that are baked now. */
static double detailed_triangles(const vao_layout *layout) {
    double count = 0;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        count +=
            placement->baked && placement->detail ? (double)placement->mesh->triangle_count : 0;
    }
    return count;
}

static bool bake_batch(vao_task *task, baking *bake, vao_layout *layout, const uint32_t *members,
                       size_t count) {
    float start = (float)(bake->done / bake->work);
    bake->done += choose(layout, members, count);
    double detailed = detailed_triangles(layout);
    int64_t share =
        detailed > 0 ? (int64_t)((double)bake->budget * (detailed / bake->detailed)) : 0;
    bake->budget -= share;
    bake->detailed -= detailed;
    void *mark = vao_mark(task);
    if (!vao_open_batch(task, &bake->results, layout) ||
        !bake_group(task, &bake->results.batch, layout, bake->options, &share, start,
                    (float)(bake->done / bake->work)) ||
        !vao_count_batch(task, &bake->results, layout)) {
        return false;
    }
    bake->budget += share;
    vao_free_since(task, mark);
    return vao_task_lap(task, VAO_STEP_CARRY);
}

/* The layout is a copy, so that a tile's repeats go with it. */
static bool bake_batches(vao_task *task, baking *bake, vao_layout layout, uint32_t *members,
                         uint32_t count) {
    void *mark = vao_mark(task);
    choose(&layout, members, count);
    const uint32_t *originals =
        vao_is_tiled(bake->options) ? vao_add_repeats(task, &layout, bake->options) : NULL;
    uint32_t *starts = VAO_NEW(task, uint32_t, (size_t)count + 2);
    if (!vao_task_continues(task) || !vao_tie_contacts(task, &bake->ties, &layout, originals)) {
        return false;
    }
    size_t batches = vao_split_batches(task, &layout, bake->apart, members, count, starts);
    for (size_t i = 0; i < batches && vao_task_continues(task); i++) {
        bake_batch(task, bake, &layout, &members[starts[i]], starts[i + 1] - starts[i]);
    }
    vao_free_since(task, mark);
    return vao_task_continues(task);
}

static bool bake_groups(vao_task *task, baking *bake, const vao_layout *layout) {
    const vao_options *options = bake->options;
    vao_groups groups;
    size_t count = 0;
    bake->apart = VAO_NEW(task, bool, layout->scene.placement_count);
    if (!bake->apart ||
        !(vao_is_tiled(options) ? vao_group_tiles(task, layout, options, &groups, &count)
                                : vao_group_nearby(task, layout, &groups, &count))) {
        return false;
    }
    /* Views take in all the baked placements at once. */
    bool at_once = options->method == VAO_METHOD_VIEWPOINT;
    if (at_once && count > 1) {
        groups.starts[1] = groups.starts[count];
        count = 1;
    }
    bake->work = 1e-30;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        bake->apart[i] = !at_once && vao_is_shared(&bake->results, i);
        bake->work += placement->baked ? 1 + (double)placement->mesh->triangle_count : 0;
    }
    for (size_t i = 0; i < count && vao_task_continues(task); i++) {
        bake_batches(task, bake, *layout, &groups.members[groups.starts[i]],
                     groups.starts[i + 1] - groups.starts[i]);
    }
    return vao_task_continues(task);
}

static bool bake_results(vao_task *task, const vao_scene *scene, const vao_options *options,
                         vao_layout *layout) {
    baking bake = {.options = options, .detailed = detailed_triangles(layout)};
    bake.budget = options->detail == VAO_DETAIL_AUTO
                      ? VAO_AUTO_EXTRA_TRIANGLES + (int64_t)bake.detailed
                      : options->detail_triangles;
    vao_unbake_twins(layout);
    for (size_t i = 0; i < scene->placement_count; i++) {
        vao_detail *own = scene->placements[i].baked ? scene->placements[i].detail : NULL;
        if (own) {
            *own = (vao_detail){own->attribute_count, own->attributes, own->creased,
                                .wanted = own->wanted};
        }
    }
    if (!vao_results_open(task, scene, options, &bake.results) ||
        !vao_ties_open(task, &bake.results, options, &bake.ties) ||
        !bake_groups(task, &bake, layout)) {
        return false;
    }
    for (size_t i = 0; i < scene->placement_count; i++) {
        if (scene->placements[i].baked && scene->placements[i].detail) {
            vao_restore_winding(scene->placements[i].detail, layout->placements[i].mesh,
                                scene->placements[i].mesh);
        }
    }
    vao_results_finish(&bake.results, layout);
    return vao_apply_ties(task, &bake.ties, options);
}

bool vao_bake(vao_task *task, const vao_scene *scene, const vao_options *options) {
    vao_layout layout;
    if (!vao_prepare(task, scene, options, &layout) ||
        !(options->survey_only || bake_results(task, scene, options, &layout))) {
        return false;
    }
    for (size_t i = 0; i < scene->placement_count; i++) {
        if (scene->placements[i].findings) {
            *scene->placements[i].findings = *layout.placements[i].findings;
        }
    }
    task->progress = 1;
    return true;
}
