#include "pack.h"

typedef struct {
    vao_measure measure;
    float reach; /* 0 for its share of the part's */
} member;

static bool prepare_members(vao_task *task, vao_tracer *tracer, const vao_options *options,
                            vao_measure *measure) {
    member *members = VAO_NEW(task, member, measure->channels);
    measure->context = members;
    for (uint32_t i = 0; i < measure->channels && vao_task_continues(task); i++) {
        const vao_packed_map *packed = &options->pack[i];
        members[i].measure = *vao_measure_of_map(packed->map);
        double distance = members[i].measure.endless ? VAO_UNLIMITED : packed->distance;
        members[i].reach = distance > 0 ? vao_stage_reach(tracer->stage, distance) : 0;
        vao_measure_prepare(task, tracer, options, &members[i].measure);
    }
    return vao_task_continues(task);
}

/* A member gets the probe that it would get alone. So it shares the method's sight only if their
 * rays are as long. */
static void add_member(const member *own, const vao_probe *probe, vao_reading *sums) {
    float reach = own->reach > 0 ? own->reach : own->measure.distance_factor * probe->part->reach;
    if (reach == probe->part->reach) {
        own->measure.add(&own->measure, probe, sums);
        return;
    }
    vao_part part = *probe->part;
    vao_fan fan = *probe->fan;
    part.reach = fan.end = reach;
    vao_probe other = *probe;
    other.part = &part;
    other.fan = &fan;
    other.sight = NULL;
    own->measure.add(&own->measure, &other, sums);
}

static void add_members(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    const member *members = measure->context;
    for (uint32_t channel = 0; channel < measure->channels; channel++) {
        vao_reading own = {0};
        add_member(&members[channel], probe, &own);
        sums->values[channel] += own.values[0];
        sums->squares[channel] += own.squares[0];
        sums->slopes[channel] = add(sums->slopes[channel], own.slopes[0]);
    }
}

vao_measure vao_pack_of(const vao_options *options) {
    vao_measure pack = {.channels = options->pack_count,
                        .most = 1,
                        .scale = 1,
                        .linear = true,
                        .distance_factor = 1,
                        .prepare = prepare_members,
                        .add = add_members};
    for (uint32_t channel = 0; channel < pack.channels; channel++) {
        const vao_measure *own = vao_measure_of_map(options->pack[channel].map);
        assert(own->channels == 1 && own->most == 1 && own->scale == 1 &&
               own->looking == pack.looking);
        pack.unseen[channel] = own->unseen[0];
        pack.shades |= own->shades << channel;
        pack.needs_rays |= own->needs_rays;
        pack.linear &= own->linear;
    }
    return pack;
}
