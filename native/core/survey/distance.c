/* The automatic distance is a fraction of the size of what matters. In a level that would reach the
 * ceilings and black out the rooms, so there it follows the rooms instead. */
#include "distance.h"

#include "base/tuning.h"
#include "headroom.h"
#include "subject.h"

/* The baked placements that get one distance. */
typedef struct {
    vao_members members;
    vao_box box; /* empty if the subject has no area */
    size_t triangles;
    double distance;
} subject;

double vao_longest_distance(const vao_layout *layout, const vao_options *options) {
    if (!vao_distance_is_automatic(options)) {
        return options->method == VAO_METHOD_VIEWPOINT ? VAO_UNLIMITED : options->distance;
    }
    vao_box box = vao_baked_box(layout);
    return VAO_AUTOMATIC_DISTANCE * vao_box_diagonal(&box);
}

static uint32_t subject_of(const vao_placement *placement, const vao_options *options) {
    return options->distance_per_owner ? placement->owner : 0;
}

/* `uses` is all zeros, before and after. */
static bool open_subject(vao_task *task, const vao_layout *layout, vao_members members,
                         uint32_t *uses, subject *opened) {
    vao_box all = vao_empty_box();
    for (const uint32_t *next = members.first; next < members.end; next++) {
        const vao_mesh *mesh = layout->placements[*next].mesh;
        uses[mesh - layout->meshes]++;
        opened->triangles += mesh->triangle_count;
        vao_box_include(&all, &layout->boxes[*next]);
    }
    bool found = vao_find_subject(task, layout, members, uses, &opened->box);
    for (const uint32_t *next = members.first; next < members.end; next++) {
        uses[layout->placements[*next].mesh - layout->meshes] = 0;
    }
    bool has_area = found && !vao_box_is_empty(&opened->box);
    opened->members = members;
    opened->distance = VAO_AUTOMATIC_DISTANCE * vao_box_diagonal(has_area ? &opened->box : &all);
    return found;
}

static bool find_subjects(vao_task *task, const vao_layout *layout, const vao_options *options,
                          subject *subjects) {
    size_t count = layout->scene.placement_count;
    uint32_t *keys = VAO_NEW(task, uint32_t, count);
    uint32_t *uses = VAO_ZEROS(task, uint32_t, layout->scene.mesh_count);
    for (size_t i = 0; keys && i < count; i++) {
        const vao_placement *placement = &layout->placements[i];
        keys[i] = placement->baked ? subject_of(placement, options) : (uint32_t)count;
    }
    vao_groups groups;
    bool found = keys && vao_group_by_key(task, keys, count, count + 1, &groups);
    for (size_t i = 0; found && i < count; i++) {
        vao_members members = vao_members_of(&groups, i);
        found =
            members.first == members.end || open_subject(task, layout, members, uses, &subjects[i]);
    }
    return found;
}

static void fit_to_rooms(vao_task *task, const vao_probing *probing, subject *fitted) {
    if (fitted->triangles > 0 && !vao_box_is_empty(&fitted->box)) {
        double longest =
            vao_measure_headroom(task, probing, fitted->members, fitted->triangles, &fitted->box);
        fitted->distance = fmin(fitted->distance, longest);
    }
}

bool vao_choose_distances(vao_task *task, vao_layout *layout, const vao_options *options) {
    size_t count = layout->scene.placement_count;
    vao_probing probing;
    if (!vao_probing_open(task, layout, NULL, options, &probing)) {
        return false;
    }
    subject *subjects = VAO_ZEROS(task, subject, count);
    if (!subjects || !find_subjects(task, layout, options, subjects)) {
        return false;
    }
    for (size_t i = 0; i < count && vao_task_continues(task); i++) {
        fit_to_rooms(task, &probing, &subjects[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const vao_placement *placement = &layout->placements[i];
        placement->findings->distance =
            placement->baked ? subjects[subject_of(placement, options)].distance : 0;
    }
    vao_probing_close(task, &probing);
    return vao_task_continues(task);
}
