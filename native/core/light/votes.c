#include "votes.h"

#include "gather.h"
#include "geometry/morton.h"
#include "trace/patterns.h"

/* Pairs of rays look for the rim of an opening, on either side of the ray that passes it. The
 * tangent of their angle to it starts at this, and grows by this factor from pair to pair. */
#define FIRST_TANGENT 0.015F
#define TANGENT_GROWTH 1.65F
/* A rim lies within this fraction of the way to where that ray lands. */
#define RIM_DEPTH 0.7F
/* A patch counts as no more than this many times as bright as a spot that seems to get no light. */
#define MOST_CONTRAST 1e7F
/* The light of a spot is known only roughly, so one ray may not outvote all others. */
#define MOST_SHARE 16.0F

enum { CHUNK = 64, PAIRS = VAO_FAN / 2 };

typedef struct {
    const vao_light *light;
    const vao_probes *probes;
    const vao_cache *lit;
    vao_vote *votes; /* one for each item; it counts if it has a share */
} voting;

static bool add_votes(vao_task *task, voting *work, size_t items, vao_item_function *function,
                      vao_votes *list) {
    vao_vote *votes =
        vao_enlarged(task, list->votes, list->count, list->count + items, sizeof *votes);
    if (!votes) {
        return false;
    }
    memset(votes + list->count, 0, items * sizeof *votes);
    vao_free(task, list->votes);
    list->votes = votes;
    work->votes = votes + list->count;
    if (!vao_for_each(task, items, CHUNK, function, work)) {
        return false;
    }
    for (const vao_vote *vote = work->votes; vote < work->votes + items; vote++) {
        votes[list->count] = *vote;
        list->count += vote->share > 0 && vote->variance < INFINITY;
    }
    return true;
}

/* Sets the vote's place to where the ray passes between surfaces, and returns whether it does. Two
 * hits on a flat wall tell where that meets the ray, by the harmonic mean of their depths. */
static bool find_opening(const vao_light *light, const vao_receiver *receiver,
                         const vao_probe_light *seen, uint32_t bits, vao_vote *vote) {
    const vao_frame frame = vao_frame_of(seen->direction);
    vao_fan fan;
    vao_open_fan(receiver, &fan);
    float tangents[PAIRS];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        const int pair = ray / 2;
        tangents[pair] = pair == 0 ? FIRST_TANGENT : tangents[pair - 1] * TANGENT_GROWTH;
        vec3 sideways = vao_frame_spun(frame, bits + (uint32_t)pair * 0x9E3779B9U).x;
        vec3 direction = along(frame.z, sideways, ray % 2 ? tangents[pair] : -tangents[pair]);
        if (dot(direction, receiver->facing) > 0) {
            vao_set_direction(&fan.directions, ray, unit_or(direction, frame.z));
            fan.live |= vao_ray_bits[ray];
        }
    }
    vao_sight sight;
    vao_look(light->tracer, receiver->viewer, &fan, VAO_LOOK_DISTANCES, &sight);
    float depths[PAIRS];
    int count = 0;
    float narrowest = INFINITY;
    for (int ray = 0; ray < VAO_FAN; ray += 2) {
        const float *ends = &sight.distance[ray];
        if ((sight.stopped >> ray & 3) == 3 &&
            greater(ends[0], ends[1]) < RIM_DEPTH * seen->distance) {
            float depth = 2 / (1 / ends[0] + 1 / ends[1]) / sqrtf(1 + square(tangents[ray / 2]));
            int place = count++;
            for (; place > 0 && depths[place - 1] > depth; place--) {
                depths[place] = depths[place - 1];
            }
            depths[place] = depth;
            narrowest = lesser(tangents[ray / 2], narrowest);
        }
    }
    if (count > 0) {
        const float median = depths[(count - 1) / 2];
        vote->position = along(receiver->origin, frame.z, median);
        vote->spread = median * narrowest / 6;
    }
    return count > 0;
}

static void vote_for_opening(void *context, size_t probe) {
    const voting *work = context;
    const vao_probes *probes = work->probes;
    const vao_probe_light *seen = &probes->lights[probe];
    const vao_receiver receiver =
        vao_receiver_of(work->light->tracer->stage, &probes->sites.points[probe]);
    const float usual = vao_usual_light(probes, probe, vao_gathered_near(probes, &receiver));
    const float ratio = seen->radiance / greater(usual, seen->radiance / MOST_CONTRAST);
    vao_vote *vote = &work->votes[probe];
    if (ratio > VAO_OUTLIER_RATIO &&
        find_opening(work->light, &receiver, seen, mix_bits(work->light->seed + 2, (uint32_t)probe),
                     vote)) {
        vote->radiance = seen->radiance;
        vote->share = lesser((ratio - VAO_OUTLIER_RATIO) / VAO_FAN, MOST_SHARE);
        vote->variance = vote->share * ratio;
        vote->witness = (uint32_t)probe;
        vote->seen_from = receiver.origin;
    }
}

bool vao_vote_for_openings(vao_task *task, const vao_light *light, const vao_probes *probes,
                           vao_votes *votes) {
    return add_votes(task, &(voting){light, probes, NULL, NULL}, probes->sites.count,
                     vote_for_opening, votes);
}

/* Rays from the point land on the spots that see it, in proportion to the light that they get from
 * it. */
static void vote_for_patch(void *context, size_t index) {
    const voting *work = context;
    const vao_light *light = work->light;
    const vao_probes *probes = work->probes;
    const vao_stage *stage = light->tracer->stage;
    const vao_cache_point *point = &work->lit->points[index];
    const float radiance = brightness(tinted(point->light, point->place.color));
    if (!(radiance > VAO_OUTLIER_RATIO * probes->darkness)) {
        return;
    }
    const vao_receiver from = {stage, &stage->parts[point->viewer], point->place.position,
                               point->place.normal, .normal = point->place.normal};
    const uint32_t bits = mix_bits(light->seed + 3, (uint32_t)index);
    vao_fan fan;
    vao_landings found;
    vao_diffuse_fan(light, &from, bits, &fan);
    fan.live = vao_sparse_rays(bits);
    vao_find_landings(light->tracer, &light->world, &from, &fan, NULL, ~bits, &found);

    const float area = vao_point_area(work->lit, index);
    vao_vote *vote = &work->votes[index];
    *vote = (vao_vote){.position = from.origin, .spread = sqrtf(area) / 2, .radiance = radiance};
    float most = 0;
    for (uint32_t rays = found.landed; rays; rays &= rays - 1) {
        const vao_landing *landing = &found.landings[vao_first_ray(rays)];
        const uint64_t key = vao_facing_key(landing->position, landing->normal);
        const size_t probe = vao_place_of_key(probes->sites.keys, probes->sites.count, key);
        const size_t cell = vao_place_of_key(probes->cell_keys, probes->cell_count, key);
        const float usual =
            probes->lights[probe].direct + probes->cell_means[cell] + probes->darkness;
        const float ratio = radiance / greater(usual, radiance / MOST_CONTRAST);
        const float share =
            lesser(greater(ratio - VAO_OUTLIER_RATIO, 0) *
                       lesser(area / probes->lights[probe].area, 1) / VAO_SPARSE_RAYS,
                   MOST_SHARE);
        vote->share += share;
        vote->variance += share * ratio;
        if (share > most) {
            most = share;
            vote->witness = (uint32_t)probe;
            vote->seen_from = landing->position;
        }
    }
}

bool vao_vote_for_patches(vao_task *task, const vao_light *light, const vao_probes *probes,
                          const vao_cache *lit, vao_votes *votes) {
    task->statistics.rays += lit->count * VAO_SPARSE_RAYS;
    return add_votes(task, &(voting){light, probes, lit, NULL}, lit->count, vote_for_patch, votes);
}
