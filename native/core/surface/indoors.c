#include "indoors.h"

#include "base/tuning.h"
#include "survey/burial.h"

enum { CHUNK = 1024 };

/* Triangles that are joined by smooth edges. Only sums and flags, so threads may add in any order.
 */
typedef struct {
    atomic_uint bright_samples, votes_in, votes_out;
    atomic_bool buried;
} piece;

typedef struct {
    const vao_sampling *sampling;
    uint32_t *cluster_pieces;
    piece *pieces;
} voting;

static piece *piece_of(const voting *vote, size_t triangle) {
    return &vote->pieces[vote->cluster_pieces[vote->sampling->elements->clusters[3 * triangle]]];
}

static bool find_pieces(vao_task *task, voting *vote) {
    const vao_elements *elements = vote->sampling->elements;
    uint32_t *sets = vote->cluster_pieces = vao_sets_new(task, elements->topology.cluster_count);
    if (!sets) {
        return false;
    }
    for (size_t corner = 0; corner < 3 * elements->stage->baked.triangles; corner += 3) {
        vao_sets_join(sets, elements->clusters[corner], elements->clusters[corner + 1]);
        vao_sets_join(sets, elements->clusters[corner], elements->clusters[corner + 2]);
    }
    vote->pieces = VAO_ZEROS(task, piece, vao_sets_number(sets, elements->topology.cluster_count));
    return vote->pieces != NULL;
}

static void read_pilot(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const voting *vote = context;
    unsigned bright = 0;
    bool buried = false;
    for (size_t triangle = begin; triangle < end; triangle++) {
        bright += vote->sampling->surroundings[triangle].bright_samples;
        buried |= vote->sampling->surroundings[triangle].buried;
        piece *votes = piece_of(vote, triangle);
        if (triangle + 1 == end || piece_of(vote, triangle + 1) != votes) {
            votes->bright_samples += bright;
            if (buried) {
                votes->buried = true;
            }
            bright = 0;
            buried = false;
        }
    }
}

/* A spot in the open that faces up settles it: a prop may poke through a room's floor, but a floor
 * that shows at all is no prop. */
static void cast_vote(const vao_sampling *sampling, const vao_facet *facet, uint32_t sample,
                      piece *votes) {
    vao_fan fan;
    vao_sight near;
    vao_sample_fan(&sampling->rays, facet, sample, &fan);
    vao_look(sampling->tracer, facet->part, &fan, VAO_LOOK_DISTANCES, &near);
    if (near.stopped == fan.live) {
        return;
    }
    fan.live &= VAO_FAR_RAYS;
    uint32_t backs = vao_ray_count(vao_rays_to_backs(sampling->tracer, facet->part, &fan));
    if (backs > 1) {
        votes->votes_in++;
    } else if (backs == 0) {
        votes->votes_out += facet->frame.z.z > 0.5F ? 4 * VAO_INDOOR_VOTERS : VAO_OUTDOOR_VOTE;
    }
}

/* The pilot seldom looked past its reach, so a few of its bright samples in each piece do now. */
static void cast_votes(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const voting *vote = context;
    const vao_sampling *sampling = vote->sampling;
    const vao_part *part = vao_part_of_triangle(sampling->rays.stage, begin);
    for (size_t triangle = begin; triangle < end; triangle++) {
        piece *votes = piece_of(vote, triangle);
        if (!votes->buried || sampling->surroundings[triangle].bright_samples == 0) {
            continue;
        }
        part = vao_part_from(part, triangle);
        uint32_t key = sampling->rays.curve.ranks[triangle];
        for (uint32_t sample = 0; sample < sampling->evidence.triangles[triangle].count; sample++) {
            if (fraction(mix_bits(key, sample)) * (float)votes->bright_samples <
                VAO_INDOOR_VOTERS) {
                vao_facet facet = vao_facet_of(&sampling->rays, part, triangle);
                cast_vote(sampling, &facet, sample, votes);
            }
        }
    }
}

static void count_votes(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const voting *vote = context;
    for (size_t triangle = begin; triangle < end; triangle++) {
        const piece *votes = piece_of(vote, triangle);
        vote->sampling->surroundings[triangle].burial.indoors = votes->votes_in > votes->votes_out;
    }
}

bool vao_find_indoors(vao_task *task, const vao_sampling *sampling) {
    size_t triangles = sampling->rays.stage->baked.triangles;
    voting vote = {.sampling = sampling};
    bool found = find_pieces(task, &vote) &&
                 vao_parallel(task, triangles, CHUNK, read_pilot, &vote) &&
                 vao_parallel(task, triangles, CHUNK, cast_votes, &vote) &&
                 vao_parallel(task, triangles, CHUNK, count_votes, &vote);
    vao_free(task, vote.cluster_pieces);
    vao_free(task, vote.pieces);
    return found;
}
