#include "bake.h"

#include "geometry/twins.h"
#include "group_bake.h"
#include "groups.h"
#include "prepare.h"
#include "refine/detail.h"
#include "sharing/shortlist.h"
#include "sharing/ties.h"
#include "sharing/tiles.h"

typedef struct {
    const vao_options *options;
    vao_results results;
    vao_groups groups;
    size_t group_count;
    bool *apart; /* for each placement, whether it may be baked without its neighbours */
    double work, done;
    double pace;     /* the multiple of its work that a batch adds to `done` */
    int64_t budget;  /* the triangles that may still be added */
    double detailed; /* the triangles of the placements among which that is still to be divided */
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

/* Counts the triangles of the placements that are baked now and take detail. */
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
    bake->done = fmin(bake->done + bake->pace * choose(layout, members, count), bake->work);
    double detailed = detailed_triangles(layout);
    int64_t allowance =
        detailed > 0 ? (int64_t)((double)bake->budget * (detailed / bake->detailed)) : 0;
    bake->budget -= allowance;
    bake->detailed -= detailed;
    void *mark = vao_mark(task);
    if (!vao_open_batch(task, &bake->results, layout) ||
        !vao_bake_group(task, &bake->results.batch, layout, bake->options, &allowance, start,
                        (float)(bake->done / bake->work)) ||
        !vao_count_batch(task, &bake->results, layout)) {
        return false;
    }
    bake->budget += allowance;
    vao_free_since(task, mark);
    return vao_task_lap(task, VAO_STEP_CARRY);
}

/* Marks just one group as baked. For a tile it also adds the repeats, and returns their originals.
 * The layout must therefore be a copy, which is dropped together with the repeats' memory. */
static const uint32_t *choose_group(vao_task *task, const baking *bake, size_t group,
                                    vao_layout *layout) {
    const uint32_t *starts = &bake->groups.starts[group];
    choose(layout, &bake->groups.members[starts[0]], starts[1] - starts[0]);
    return vao_is_tiled(bake->options) ? vao_add_repeats(task, layout, bake->options) : NULL;
}

static bool bake_batches(vao_task *task, baking *bake, vao_layout *layout, uint32_t *members,
                         uint32_t count) {
    uint32_t *starts = VAO_NEW(task, uint32_t, (size_t)count + 2);
    size_t batches =
        starts ? vao_split_batches(task, layout, bake->apart, members, count, starts) : 0;
    for (size_t i = 0; i < batches && vao_task_continues(task); i++) {
        bake_batch(task, bake, layout, &members[starts[i]], starts[i + 1] - starts[i]);
    }
    return vao_task_continues(task);
}

/* Bakes a field's first user with nothing round it. */
static bool bake_alone(vao_task *task, const baking *bake, const vao_layout *layout,
                       const vao_field *field) {
    const uint32_t first = field->entrants->placement;
    vao_placement user = layout->placements[first];
    vao_findings findings = *user.findings;
    user.findings = &findings;
    user.shading = field->alone;
    user.baked = true;
    user.owner = user.family = 0;
    vao_layout alone = *layout;
    alone.scene.placements = alone.placements = &user;
    alone.scene.placement_count = 1;
    alone.boxes += first;
    alone.prepared = NULL;
    vao_options options = *bake->options;
    options.ground = false;
    int64_t budget = 0;
    const float progress = (float)(bake->done / bake->work);
    return vao_bake_group(task, &alone.scene, &alone, &options, &budget, progress, progress);
}

/* Bakes the members of a group in rounds, as the shortlist asks for them. */
static bool bake_rounds(vao_task *task, baking *bake, vao_layout *layout, vao_members members) {
    double waiting = choose(layout, members.first, vao_member_count(members));
    const double end = fmin(bake->done + waiting, bake->work);
    uint32_t *next = VAO_NEW(task, uint32_t, vao_member_count(members));
    vao_shortlist list;
    if (!next || !vao_shortlist_open(task, &bake->results, layout, bake->options, &list)) {
        return false;
    }
    for (size_t i = 0; i < list.field_count; i++) {
        if (!bake_alone(task, bake, layout, &list.fields[i])) {
            return false;
        }
    }
    uint32_t count = 0;
    for (const uint32_t *member = members.first; member < members.end; member++) {
        next[count] = *member;
        count += !list.waiting[*member];
    }
    for (bool are_winners = false; count > 0 || !are_winners; are_winners = true) {
        /* Most that wait are never baked, so a round takes at least half of the progress left. */
        const double work = choose(layout, next, count);
        bake->pace = fmax(end - bake->done, 0) / fmax(fmin(waiting, 2 * work), 1);
        waiting -= work;
        /* Winners lie far apart, and one stage for them all would hold every caster between. */
        for (uint32_t i = 0; are_winners && i < count && vao_task_continues(task); i++) {
            bake_batch(task, bake, layout, &next[i], 1);
        }
        count = are_winners || bake_batches(task, bake, layout, next, count)
                    ? vao_shortlist_extend(task, &list, next)
                    : 0;
    }
    bake->done = fmax(end, bake->done);
    return vao_task_continues(task);
}

static void bake_members(vao_task *task, baking *bake, size_t group, vao_layout layout) {
    void *mark = vao_mark(task);
    choose_group(task, bake, group, &layout);
    if (vao_task_continues(task) &&
        bake_rounds(task, bake, &layout, vao_members_of(&bake->groups, group))) {
        vao_free_since(task, mark);
    }
}

static bool tie_groups(vao_task *task, const baking *bake, const vao_layout *layout) {
    vao_ties ties;
    vao_ties_open(task, &bake->results, &ties);
    for (size_t group = 0; group < bake->group_count && vao_task_continues(task); group++) {
        void *mark = vao_mark(task);
        vao_layout chosen = *layout;
        const uint32_t *originals = choose_group(task, bake, group, &chosen);
        if (vao_task_continues(task) && vao_tie_meetings(task, &ties, &chosen, originals)) {
            vao_free_since(task, mark);
        }
    }
    return vao_task_continues(task) && vao_apply_ties(task, &ties, bake->options);
}

static bool bake_groups(vao_task *task, baking *bake, const vao_layout *layout) {
    const vao_options *options = bake->options;
    vao_groups *groups = &bake->groups;
    bake->apart = VAO_NEW(task, bool, layout->scene.placement_count);
    if (!bake->apart ||
        !(vao_is_tiled(options) ? vao_group_tiles(task, layout, options, groups, &bake->group_count)
                                : vao_group_nearby(task, layout, groups, &bake->group_count))) {
        return false;
    }
    /* Method VIEWPOINT draws all the baked placements at once, so they are one group and one
     * batch. */
    bool at_once = options->method == VAO_METHOD_VIEWPOINT;
    if (at_once && bake->group_count > 1) {
        groups->starts[1] = groups->starts[bake->group_count];
        bake->group_count = 1;
    }
    bake->work = 1e-30;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        bake->apart[i] = !at_once && vao_is_shared(&bake->results, i);
        bake->work += placement->baked ? 1 + (double)placement->mesh->triangle_count : 0;
    }
    for (size_t group = 0; group < bake->group_count && vao_task_continues(task); group++) {
        bake_members(task, bake, group, *layout);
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
        vao_detail *detail = scene->placements[i].baked ? scene->placements[i].detail : NULL;
        if (detail) {
            *detail = (vao_detail){detail->attribute_count, detail->attributes, detail->creased,
                                   .wanted = detail->wanted};
        }
    }
    if (!vao_results_open(task, scene, layout, options, &bake.results) ||
        !bake_groups(task, &bake, layout)) {
        return false;
    }
    vao_results_finish(&bake.results, layout);
    if (vao_needs_ties(&bake.results, options) && !tie_groups(task, &bake, layout)) {
        return false;
    }
    vao_restore_pinned(&bake.results);
    for (size_t i = 0; i < scene->placement_count; i++) {
        if (scene->placements[i].baked && scene->placements[i].detail) {
            vao_restore_winding(scene->placements[i].detail, layout->placements[i].mesh,
                                scene->placements[i].mesh);
        }
    }
    return true;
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
