#include "whereabouts.h"

#include "burial.h"
#include "grouping.h"

#define DARK 0.8F        /* occlusion */
#define FEW_BURIED 0.07F /* one ray of a fan */

enum { CHUNK = 512 };

/* What is known of a piece. Flags are only ever set, so the order of threads does not matter. */
enum { SEES_BACKS = 1, BRIGHT = 2, IN_THE_OPEN = 4 };

typedef struct {
    vao_sampling *sampling;
    const vao_topology *topology;
    uint32_t *cluster_pieces;
    atomic_uchar *flags;
} survey;

static atomic_uchar *flags_of(const survey *pieces, size_t triangle) {
    return &pieces->flags[pieces->cluster_pieces[vao_cluster_of(pieces->topology, triangle, 0)]];
}

static bool find_pieces(vao_task *task, survey *pieces) {
    const vao_topology *topology = pieces->topology;
    uint32_t *sets = pieces->cluster_pieces = vao_sets_new(task, topology->cluster_count);
    if (!sets) {
        return false;
    }
    for (size_t triangle = 0; triangle < pieces->sampling->pilot.triangle_count; triangle++) {
        for (int k = 1; k < 3; k++) {
            vao_sets_join(sets, vao_cluster_of(topology, triangle, 0),
                          vao_cluster_of(topology, triangle, k));
        }
    }
    pieces->flags = VAO_ZEROS(task, atomic_uchar, vao_sets_number(sets, topology->cluster_count));
    return pieces->flags != NULL;
}

static void read_pilot(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const survey *pieces = context;
    const vao_round *pilot = &pieces->sampling->pilot;
    for (size_t triangle = begin; triangle < end; triangle++) {
        unsigned char found = 0;
        for (uint32_t i = pilot->starts[triangle]; i < pilot->starts[triangle + 1]; i++) {
            found |= vao_sample_buried(pilot->samples[i]) > FEW_BURIED ? SEES_BACKS : 0;
            found |= vao_sample_occlusion(pilot->samples[i]) < DARK ? BRIGHT : 0;
        }
        atomic_uchar *flags = flags_of(pieces, triangle);
        if (found & ~*flags) {
            *flags |= found;
        }
    }
}

static bool lies_in_the_open(const vao_sampling *sampling, size_t triangle, uint32_t index) {
    const vao_part *part = vao_part_of_triangle(sampling->rays.stage, triangle);
    vao_facet facet = vao_facet_of(&sampling->rays, part, triangle);
    vao_fan fan;
    vao_surface_fan(&sampling->rays, &facet, index, 0, &fan);
    fan.end = INFINITY;
    vao_sight sight;
    vao_look(sampling->tracer, part, &fan, &sight);
    return (float)vao_ray_count(sight.back) / VAO_FAN <= FEW_BURIED;
}

/* The pilot looked far only from spots with a back face nearby, so the others are asked now. */
static void seek_open_spots(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const survey *pieces = context;
    const vao_round *pilot = &pieces->sampling->pilot;
    for (size_t triangle = begin; triangle < end; triangle++) {
        atomic_uchar *flags = flags_of(pieces, triangle);
        for (uint32_t i = pilot->starts[triangle];
             i < pilot->starts[triangle + 1] && *flags == (SEES_BACKS | BRIGHT); i++) {
            if (vao_sample_buried(pilot->samples[i]) <= FEW_BURIED &&
                vao_sample_occlusion(pilot->samples[i]) < DARK &&
                lies_in_the_open(pieces->sampling, triangle, i - pilot->starts[triangle])) {
                *flags |= IN_THE_OPEN;
            }
        }
    }
}

static void conclude(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const survey *pieces = context;
    for (size_t triangle = begin; triangle < end; triangle++) {
        unsigned char flags = *flags_of(pieces, triangle);
        pieces->sampling->whereabouts[triangle] = flags == (SEES_BACKS | BRIGHT) ? VAO_INDOORS
                                                  : flags == SEES_BACKS          ? VAO_HIDDEN
                                                                                 : VAO_OUTDOORS;
    }
}

bool vao_find_whereabouts(vao_task *task, const vao_topology *topology, vao_sampling *sampling) {
    size_t triangles = sampling->pilot.triangle_count;
    survey pieces = {.sampling = sampling, .topology = topology};
    bool found = find_pieces(task, &pieces) &&
                 vao_parallel(task, triangles, 8 * (size_t)CHUNK, read_pilot, &pieces) &&
                 vao_parallel(task, triangles, CHUNK, seek_open_spots, &pieces) &&
                 vao_parallel(task, triangles, 8 * (size_t)CHUNK, conclude, &pieces);
    vao_free(task, pieces.cluster_pieces);
    vao_free(task, pieces.flags);
    return found;
}
