#include "prepare.h"

#include "geometry/twins.h"
#include "geometry/weld.h"
#include "groups.h"
#include "light/world.h"
#include "measure/measure.h"
#include "sides/sides.h"
#include "survey/distance.h"
#include "survey/outlines.h"

enum { MANY_REPEATED_TRIANGLES = 200000 };

/* Welds the baked meshes, or `all`. It may find their pieces as well. */
static bool weld_meshes(vao_task *task, const vao_layout *layout, bool all, bool pieces) {
    for (size_t i = 0; i < layout->scene.placement_count && vao_task_continues(task); i++) {
        const vao_placement *placement = &layout->placements[i];
        vao_shape *shape = vao_shape_of(layout, placement);
        if (!shape->sites && (placement->baked || all)) {
            shape->sites = vao_weld_mesh(task, placement->mesh);
            if (shape->sites && pieces) {
                vao_find_pieces(task, placement->mesh, shape->sites, &shape->pieces);
            }
        }
    }
    return vao_task_continues(task);
}

/* Whether the users of shared results are so many that they will be baked in batches. */
static bool has_many_users(vao_task *task, const vao_layout *layout) {
    size_t count = layout->scene.placement_count;
    bool *seen = VAO_ZEROS(task, bool, count + 1);
    size_t triangles = 0;
    for (const vao_placement *user = layout->placements; seen && user < layout->placements + count;
         user++) {
        if (user->baked && user->result_id) {
            triangles += seen[user->result_id] ? user->mesh->triangle_count : 0;
            seen[user->result_id] = true;
        }
    }
    return triangles > MANY_REPEATED_TRIANGLES;
}

/* Outlines and sides are judged by every placement, whomever it shades, so the bake's stage serves
 * only if it holds them all and hides none. Placements that lie far apart would lose precision on
 * one stage, and many users would take too much memory. */
static bool must_survey_apart(vao_task *task, const vao_scene *scene, const vao_layout *layout) {
    const vao_box reach = vao_baked_reach(layout);
    vao_groups groups;
    size_t group_count = 0;
    bool apart = !vao_group_nearby(task, layout, &groups, &group_count) || group_count > 1 ||
                 layout->has_many_users;
    for (size_t i = 0; i < scene->placement_count; i++) {
        const vao_placement *given = &scene->placements[i];
        apart |= given->mesh->triangle_count > 0 &&
                 (given->casts != VAO_CASTS_EVERYBODY || given->family != 0 ||
                  vao_box_gap(&layout->boxes[i], &reach) != 0);
    }
    return apart;
}

bool vao_prepare(vao_task *task, const vao_scene *scene, const vao_options *options,
                 vao_layout *layout) {
    if (!vao_layout_open(task, scene, layout) || !vao_find_twins(task, layout)) {
        return false;
    }
    const vao_measure measure = vao_measure_of(options);
    const bool turns = options->method == VAO_METHOD_SURFACE && options->sides == VAO_SIDES_AUTO;
    const bool automatic = vao_distance_is_automatic(options);
    const double longest = vao_longest_distance(layout, options);
    vao_unbake_twins(layout);
    layout->channels = measure.channels;
    layout->range = vao_least_range(options);
    layout->offset = options->method == VAO_METHOD_VIEWPOINT ? 0 : options->offset;
    for (size_t i = 0; i < scene->placement_count; i++) {
        layout->placements[i].findings->distance = layout->placements[i].baked ? longest : 0;
    }
    layout->has_many_users = has_many_users(task, layout);
    layout->surveys_apart = must_survey_apart(task, scene, layout);
    const vao_lighting *lighting = measure.needs_lamps ? &options->lighting : NULL;
    const float world = measure.is_light ? vao_world_of(&lighting->world).ceiling : 0;
    if (!weld_meshes(task, layout, turns, options->method == VAO_METHOD_SURFACE || automatic) ||
        !vao_find_outlines(task, layout, options) ||
        (turns && !vao_choose_sides(task, layout, longest, lighting, world, options)) ||
        (automatic && !vao_choose_distances(task, layout, options))) {
        return false;
    }
    for (size_t i = 0; automatic && i < scene->placement_count; i++) {
        layout->placements[i].findings->distance *= measure.distance_factor;
    }
    vao_rebake_twins(layout);
    return vao_task_lap(task, VAO_STEP_SURVEY);
}
