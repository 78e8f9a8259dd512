/* The automatic distance is a share of the size of what matters. In a level that would reach the
 * ceilings and black out the rooms, so there it follows the rooms instead. */
#include "distance.h"

#include "headroom.h"
#include "subject.h"

#define SHARE_OF_DIAGONAL 0.1
/* A prop has shelves and seats under a roof too. Only floors that would be truly dark take the
 * distance below this share of that. */
#define LEAST_FOR_PROPS 0.6

enum { LEAST_LINES = 32 };

/* The baked placements that get one distance. */
typedef struct {
    vao_box box;
    uint32_t viewer; /* one of them */
    uint32_t lines;  /* 0 if there are none */
    double distance;
} subject;

typedef struct {
    vao_probing probing;
    subject *subjects;
} measuring;

double vao_longest_distance(const vao_layout *layout, const vao_options *options) {
    if (!vao_distance_is_automatic(options)) {
        return options->method == VAO_METHOD_VIEWPOINT ? VAO_UNLIMITED : options->distance;
    }
    vao_box box = vao_baked_box(layout);
    return SHARE_OF_DIAGONAL * vao_box_diagonal(&box);
}

static uint32_t subject_of(const vao_placement *placement, const vao_options *options) {
    return options->distance_per_owner ? placement->owner : 0;
}

/* `uses` is all zeros, before and after. */
static bool open_subject(vao_task *task, const vao_layout *layout, const vao_pieces *pieces,
                         const uint32_t *members, size_t count, uint32_t *uses, subject *own) {
    size_t triangles = 0;
    vao_box all = vao_empty_box();
    for (size_t i = 0; i < count; i++) {
        const vao_placement *placement = &layout->placements[members[i]];
        uses[placement->mesh - layout->meshes]++;
        triangles += placement->mesh->triangle_count;
        vao_box_include(&all, &layout->boxes[members[i]]);
    }
    bool found = vao_find_subject(task, layout, pieces, members, count, uses, &own->box);
    for (size_t i = 0; i < count; i++) {
        uses[layout->placements[members[i]].mesh - layout->meshes] = 0;
    }
    bool has_area = found && !vao_box_is_empty(&own->box);
    own->viewer = members[0];
    own->lines = has_area ? (uint32_t)fewer(LEAST_LINES + 2 * triangles, VAO_MOST_LINES) : 0;
    own->distance = SHARE_OF_DIAGONAL * vao_box_diagonal(has_area ? &own->box : &all);
    return found;
}

static bool find_subjects(vao_task *task, const vao_layout *layout, const vao_pieces *pieces,
                          const vao_options *options, subject *subjects) {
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
        size_t size = groups.starts[i + 1] - groups.starts[i];
        found = size == 0 || open_subject(task, layout, pieces, groups.members + groups.starts[i],
                                          size, uses, &subjects[i]);
    }
    return found;
}

static void fit_to_rooms(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const measuring *measure = context;
    for (subject *own = measure->subjects + begin; own < measure->subjects + end; own++) {
        if (own->lines > 0) {
            vao_headroom rooms = vao_measure_headroom(
                &measure->probing, measure->probing.parts[own->viewer], &own->box, own->lines);
            double least = fmin(LEAST_FOR_PROPS * own->distance, rooms.most);
            own->distance = fmin(own->distance, fmax(rooms.best, least));
        }
    }
}

static bool choose_automatic(vao_task *task, vao_layout *layout, const vao_pieces *pieces,
                             const vao_options *options) {
    size_t count = layout->scene.placement_count;
    measuring measure;
    bool going = vao_probing_open(task, layout, false, &measure.probing);
    subject *subjects = measure.subjects = VAO_ZEROS(task, subject, count);
    going = going && subjects && find_subjects(task, layout, pieces, options, subjects);
    for (size_t i = 0; going && i < count; i++) {
        const vao_placement *placement = &layout->placements[i];
        if (placement->baked) {
            vao_probing_add(&measure.probing, i, subjects[subject_of(placement, options)].distance);
        }
    }
    going = going && vao_probing_build(task, options, &measure.probing) &&
            vao_parallel(task, count, 4, fit_to_rooms, &measure);
    for (size_t i = 0; going && i < count; i++) {
        const vao_placement *placement = &layout->placements[i];
        placement->findings->distance =
            placement->baked ? subjects[subject_of(placement, options)].distance : 0;
    }
    return vao_probing_close(task, &measure.probing);
}

bool vao_choose_distances(vao_task *task, vao_layout *layout, const vao_pieces *pieces,
                          const vao_options *options) {
    if (vao_distance_is_automatic(options)) {
        return choose_automatic(task, layout, pieces, options);
    }
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        placement->findings->distance =
            placement->baked ? vao_longest_distance(layout, options) : 0;
    }
    return true;
}
