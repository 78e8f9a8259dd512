#include "indoors.h"

#include "base/grouping.h"

#define DARK 0.95F      /* occlusion */
#define MANY_BACKS 0.3F /* share of rays */

enum { CHUNK = 1024, VOTERS = 32, OUT_WEIGHT = 5, OUT_AND_UP_WEIGHT = 4 * VOTERS };

/* Only sums and flags, so the order of threads does not matter. */
typedef struct {
    atomic_uint bright_samples, votes_in, votes_out;
    atomic_bool sees_backs;
} piece;

typedef struct {
    vao_sampling *sampling;
    const vao_topology *topology;
    uint32_t *cluster_pieces;
    piece *all;
} survey;

static piece *piece_of(const survey *pieces, size_t triangle) {
    return &pieces->all[pieces->cluster_pieces[vao_cluster_of(pieces->topology, triangle, 0)]];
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
    pieces->all = VAO_ZEROS(task, piece, vao_sets_number(sets, topology->cluster_count));
    return pieces->all != NULL;
}

static void read_pilot(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const survey *pieces = context;
    const vao_round *pilot = &pieces->sampling->pilot;
    unsigned bright = 0;
    bool sees_backs = false;
    for (size_t triangle = begin; triangle < end; triangle++) {
        for (uint32_t i = pilot->starts[triangle]; i < pilot->starts[triangle + 1]; i++) {
            sees_backs |= pilot->samples[i].buried > 0 && pilot->samples[i].cut > 0;
            bright += vao_sample_occlusion(pilot->samples[i]) < DARK;
        }
        piece *own = piece_of(pieces, triangle);
        if (triangle + 1 == end || piece_of(pieces, triangle + 1) != own) {
            own->bright_samples += bright;
            if (sees_backs) {
                own->sees_backs = true;
            }
            bright = 0;
            sees_backs = false;
        }
    }
}

/* A spot in the open outweighs several that are not, and one that faces up settles it: a prop may
 * poke through a room's floor, but a floor that shows at all is no prop. */
static void cast_vote(const vao_sampling *sampling, size_t triangle, uint32_t index, piece *own) {
    const vao_part *part = vao_part_of_triangle(sampling->rays.stage, triangle);
    vao_facet facet = vao_facet_of(&sampling->rays, part, triangle);
    vao_fan fan;
    vao_surface_fan(&sampling->rays, &facet, index, 0, &fan);
    fan.end = INFINITY;
    fan.live &= VAO_SCOUTS;
    vao_sight sight;
    vao_look(sampling->tracer, part, &fan, &sight);
    if ((float)vao_ray_count(sight.back) > MANY_BACKS * (float)vao_ray_count(VAO_SCOUTS)) {
        own->votes_in++;
    } else if (!sight.back) {
        own->votes_out += facet.frame.z.z > 0.5F ? OUT_AND_UP_WEIGHT : OUT_WEIGHT;
    }
}

/* The pilot seldom looked past its reach, so a few bright samples of each piece do now. */
static void vote(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const survey *pieces = context;
    const vao_round *pilot = &pieces->sampling->pilot;
    for (size_t triangle = begin; triangle < end; triangle++) {
        piece *own = piece_of(pieces, triangle);
        uint32_t first = pilot->starts[triangle];
        for (uint32_t i = first; own->sees_backs && i < pilot->starts[triangle + 1]; i++) {
            float lot =
                fraction(mix_bits((uint32_t)triangle, i - first)) * (float)own->bright_samples;
            if (lot < VOTERS && vao_sample_occlusion(pilot->samples[i]) < DARK) {
                if (vao_sample_buried(pilot->samples[i]) > MANY_BACKS) {
                    own->votes_in++;
                } else {
                    cast_vote(pieces->sampling, triangle, i - first, own);
                }
            }
        }
    }
}

static void conclude(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const survey *pieces = context;
    for (size_t triangle = begin; triangle < end; triangle++) {
        const piece *own = piece_of(pieces, triangle);
        pieces->sampling->indoors[triangle] = own->votes_in > own->votes_out;
    }
}

bool vao_find_indoors(vao_task *task, const vao_topology *topology, vao_sampling *sampling) {
    size_t triangles = sampling->pilot.triangle_count;
    survey pieces = {.sampling = sampling, .topology = topology};
    bool found = find_pieces(task, &pieces) &&
                 vao_parallel(task, triangles, CHUNK, read_pilot, &pieces) &&
                 vao_parallel(task, triangles, CHUNK, vote, &pieces) &&
                 vao_parallel(task, triangles, CHUNK, conclude, &pieces);
    vao_free(task, pieces.cluster_pieces);
    vao_free(task, pieces.all);
    return found;
}
