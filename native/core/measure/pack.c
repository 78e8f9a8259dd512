#include "pack.h"

typedef struct {
    vao_measure measure;
    float reach; /* 0 to take its `distance_factor` times the part's reach */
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
static void add_member(const member *packed, const vao_probe *probe, vao_reading *sums) {
    float reach =
        packed->reach > 0 ? packed->reach : packed->measure.distance_factor * probe->part->reach;
    if (reach == probe->part->reach) {
        packed->measure.add(&packed->measure, probe, sums);
        return;
    }
    vao_part part = *probe->part;
    vao_fan fan = *probe->fan;
    part.reach = fan.end = reach;
    vao_probe other = *probe;
    other.part = &part;
    other.fan = &fan;
    other.sight = NULL;
    packed->measure.add(&packed->measure, &other, sums);
}

static void add_members(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    const member *members = measure->context;
    for (uint32_t channel = 0; channel < measure->channels; channel++) {
        vao_reading reading = {0};
        add_member(&members[channel], probe, &reading);
        sums->values[channel] += reading.values[0];
        sums->squares[channel] += reading.squares[0];
        sums->slopes[channel] = add(sums->slopes[channel], reading.slopes[0]);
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
        const vao_measure *packed = vao_measure_of_map(options->pack[channel].map);
        pack.unseen[channel] = packed->unseen[0];
        pack.shades |= packed->shades << channel;
        pack.needs_rays |= packed->needs_rays;
        pack.needs_lamps |= packed->needs_lamps;
        pack.has_sharp_edges |= packed->has_sharp_edges;
        pack.linear &= packed->linear;
    }
    return pack;
}
