#include "burial.h"

enum { PLAINLY_BURIED = 12, MOST_CROSSINGS = 3 };

/* Of the rays that have just left one solid at their `start`, those that leave another. */
static uint32_t leaving_another(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan) {
    int depths[VAO_FAN] = {0};
    uint32_t found = 0;
    for (int crossing = 0; fan->live && crossing < MOST_CROSSINGS; crossing++) {
        vao_sight sight;
        vao_look(tracer, viewer, fan, &sight);
        for (uint32_t rays = sight.stopped; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            depths[ray] += sight.back >> ray & 1 ? 1 : -1;
            found |= (uint32_t)(depths[ray] > 0) << ray;
            fan->start[ray] = vao_just_past(fan, sight.distance[ray]);
        }
        fan->live = sight.stopped & ~found;
    }
    return found;
}

float vao_buried_rays(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                      const vao_sight *near, bool indoors) {
    uint32_t scouts = VAO_SCOUTS & fan->live;
    uint32_t open = fan->end < INFINITY ? fan->live & ~near->stopped : 0;
    float near_count = (float)vao_ray_count(near->back);
    if (!indoors && (!(open & scouts) || near_count >= PLAINLY_BURIED)) {
        return near_count;
    }
    vao_fan onward = *fan;
    onward.end = INFINITY;
    onward.live = open & scouts;
    vao_sight far;
    far.back = 0;
    if (onward.live) {
        vao_fan_start_at(&onward, fan->end);
        vao_look(tracer, viewer, &onward, &far);
    }
    if (!indoors) {
        return near_count + (float)(vao_ray_count(far.back) * vao_ray_count(open)) /
                                (float)vao_ray_count(onward.live);
    }
    onward.live = (near->back & scouts) | far.back;
    for (uint32_t rays = onward.live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        const vao_sight *first = near->back >> ray & 1 ? near : &far;
        onward.start[ray] = vao_just_past(fan, first->distance[ray]);
    }
    return (float)vao_ray_count(leaving_another(tracer, viewer, &onward)) * VAO_FAN /
           (float)vao_ray_count(VAO_SCOUTS);
}
