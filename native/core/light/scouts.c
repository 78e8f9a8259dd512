#include "scouts.h"

#include "trace/patterns.h"

/* A lamp with a profile takes the best of so many directions, with a chance by its light. */
enum { PROFILE_TRIES = 32 };

typedef struct {
    const vao_light *light;
    const vao_probes *probes;
    const vao_votes *openings;
    double *running; /* the local emitters' cumulative weight */
    size_t fan_count;
} scouting;

static float chance_of(uint32_t bits, uint32_t draw) {
    return fraction(mix_bits(bits, draw));
}

static vec3 spot_on(const vao_emitter *emitter, uint32_t bits) {
    if (emitter->kind == VAO_EMITTER_BULB) {
        return emitter->centre;
    }
    float s = chance_of(bits, 1);
    float t = chance_of(bits, 2);
    bool folded = emitter->kind == VAO_EMITTER_TRIANGLE && s + t > 1;
    return along(along(emitter->flat.corner, emitter->flat.sides[0], folded ? 1 - s : s),
                 emitter->flat.sides[1], folded ? 1 - t : t);
}

/* Even within a bulb's cone, and cosine-weighted within the beam of a flat emitter. */
static vec3 direction_from(const vao_emitter *emitter, float u, uint32_t turn) {
    const bool bulb = emitter->kind == VAO_EMITTER_BULB;
    vec3 axis = bulb ? unit_or(emitter->round.axis, (vec3){0, 0, 1}) : emitter->flat.normal;
    axis = scaled(axis, emitter->kind == VAO_EMITTER_TRIANGLE && turn & 1 ? -1 : 1);
    float drop = bulb ? u * (1 - emitter->round.widest)
                      : 1 - sqrtf(1 - u / (1 + 1 / square(emitter->flat.spread)));
    return along(scaled(axis, 1 - drop), vao_frame_spun(vao_frame_of(axis), turn).x,
                 sqrtf(greater(drop * (2 - drop), 0)));
}

static vec3 direction_by_profile(const vao_emitter *emitter, uint32_t bits) {
    const uint32_t tries = emitter->lamp && emitter->lamp->profile.image ? PROFILE_TRIES : 1;
    vec3 chosen = {0, 0, 1};
    float total = 0;
    for (uint32_t i = 0; i < tries; i++) {
        vec3 direction = direction_from(emitter, ((float)i + fraction(bits)) / (float)tries,
                                        mix_bits(bits, 0) + i * 0x9E3779B9U);
        float weight = brightness(vao_profile_toward(emitter, direction));
        total += weight;
        chosen = chance_of(bits, i + 1) * total <= weight ? direction : chosen;
    }
    return chosen;
}

static void fan_from_emitter(const void *context, size_t number, uint32_t bits, vao_receiver *from,
                             vao_fan *fan) {
    const scouting *work = context;
    const vao_emitters *local = &work->light->local;
    const vao_stage *stage = work->light->tracer->stage;
    double quantile = ((double)number + fraction(bits)) / (double)work->fan_count *
                      work->running[local->count - 1];
    const vao_emitter *emitter = &local->items[vao_item_at(work->running, local->count, quantile)];
    const vao_cache *sites = &work->probes->sites;
    *from = (vao_receiver){stage, &stage->parts[sites->points[bits % sites->count].viewer],
                           .origin = spot_on(emitter, bits)};
    vao_open_fan(from, fan);
    vao_fan_start_at(fan, vao_just_past(from->viewer, fan, 0));
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vao_set_direction(&fan->directions, ray,
                          ray < VAO_SPARSE_RAYS
                              ? direction_by_profile(emitter, mix_bits(~bits, (uint32_t)ray))
                              : (vec3){0, 0, 1});
    }
    fan->live = (1U << VAO_SPARSE_RAYS) - 1;
}

/* The ray goes the way of the brightest distant emitter on the opening's far side. */
static void fan_through_opening(const void *context, size_t number, uint32_t bits,
                                vao_receiver *from, vao_fan *fan) {
    const scouting *work = context;
    const vao_vote *opening =
        &work->openings->votes[(uint64_t)number * work->openings->count / work->fan_count];
    *from =
        vao_receiver_of(work->light->tracer->stage, &work->probes->sites.points[opening->witness]);
    from->normal = unit_or(subtract(opening->position, opening->seen_from), from->normal);
    vec3 shift = {chance_of(bits, 1) - 0.5F, chance_of(bits, 2) - 0.5F, chance_of(bits, 3) - 0.5F};
    from->origin = along(opening->position, shift, 6 * opening->spread);
    vao_choice choices[VAO_FAN];
    size_t count = vao_choose_emitters(
        &(vao_emitter_forest){.distant = work->light->forest.distant}, from, bits, choices);
    float most = 0;
    for (const vao_choice *choice = choices; choice < choices + count; choice++) {
        if (choice->emitter->power * choice->weight > most) {
            most = choice->emitter->power * choice->weight;
            vao_fan_of_one(fan, from->origin, scaled(choice->emitter->centre, -1), INFINITY);
        }
    }
}

bool vao_sow_scouts(vao_task *task, const vao_light *light, const vao_probes *probes,
                    const vao_votes *openings, size_t count, vao_sown *sown) {
    const vao_emitters *local = &light->local;
    scouting work = {light, probes, openings, VAO_NEW(task, double, local->count),
                     count / VAO_SPARSE_RAYS};
    if (!work.running) {
        return false;
    }
    /* By the root of the power, since a faint lamp may be all that a room has. */
    double total = 0;
    for (size_t i = 0; i < local->count; i++) {
        work.running[i] = total += sqrtf(local->items[i].power);
    }
    const vao_sower lamps = {fan_from_emitter, &work, work.fan_count, VAO_SPARSE_RAYS, true};
    const vao_sower suns = {fan_through_opening, &work, work.fan_count, 1, true};
    bool sowed =
        (local->count == 0 || vao_sow(task, light, lamps, sown)) &&
        (light->distant.count == 0 || openings->count == 0 || vao_sow(task, light, suns, sown));
    vao_free(task, work.running);
    return sowed;
}
