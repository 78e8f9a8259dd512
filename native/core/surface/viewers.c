/* A viewer may be anywhere along a spot's rays. So a spot in a crevice looks small on average, and
 * so does one that faces the void under a level. The constants are in base/tuning.h. */
#include "viewers.h"

#include "base/tuning.h"
#include "trace/patterns.h"

enum { CAMERA_FANS = 4 };

static bool is_indoors(const vao_tracer *tracer, vec3 camera) {
    const vao_frame level = vao_frame_of((vec3){0, 0, 1});
    uint32_t escaped = 0;
    for (uint32_t number = 0; number < CAMERA_FANS; number++) {
        vao_fan fan = {.origin = camera, .end = INFINITY, .live = VAO_WHOLE_FAN};
        for (int ray = 0; ray < VAO_FAN; ray++) { /* a Fibonacci spiral over the upper half */
            const uint32_t step = number * VAO_FAN + (uint32_t)ray;
            const float rise = ((float)step + 0.5F) / (CAMERA_FANS * VAO_FAN);
            const vec3 outward = vao_frame_spun(level, step * 0x9E3779B9U).x;
            vao_set_direction(&fan.directions, ray,
                              along((vec3){0, 0, rise}, outward, sqrtf(1 - square(rise))));
        }
        vao_sight sight;
        vao_look(tracer, tracer->stage->parts, &fan, VAO_LOOK_FIRST_SURFACES, &sight);
        escaped += VAO_FAN - vao_ray_count(sight.stopped);
    }
    return (float)escaped < VAO_INDOOR_SKY * CAMERA_FANS * VAO_FAN;
}

vao_viewers vao_find_viewers(const vao_tracer *tracer, const vao_lighting *lighting) {
    vao_viewers viewers = {.tracer = tracer};
    for (size_t i = 0; i < lighting->camera_count; i++) {
        const vec3 camera = vao_stage_point(tracer->stage, &lighting->cameras[3 * i]);
        if (tracer->stage->baked_part_count == 0 || !(length(camera) < VAO_FARTHEST_CAMERA) ||
            !is_indoors(tracer, camera)) {
            return (vao_viewers){.tracer = tracer};
        }
        viewers.cameras[i % VAO_FAN] = camera;
        viewers.camera_count = fewer(i + 1, VAO_FAN);
    }
    return viewers;
}

static bool faces_a_camera(const vao_viewers *viewers, const vao_part *part, const vao_fan *from) {
    vao_fan fan = *from;
    float ends[VAO_FAN] = {0};
    fan.end = INFINITY;
    fan.live = 0;
    for (int ray = 0; ray < (int)viewers->camera_count; ray++) {
        const vec3 toward = subtract(viewers->cameras[ray], fan.origin);
        if (dot(toward, fan.facing) > 0) {
            vao_set_direction(&fan.directions, ray, unit_or(toward, fan.facing));
            ends[ray] = length(toward);
            fan.live |= vao_ray_bits[ray];
        }
    }
    vao_sight sight = {0};
    vao_look_for_light(viewers->tracer, part, &fan, ends, &(vao_light_filter){.diffuse = true},
                       &sight);
    return (fan.live & ~sight.stopped) != 0;
}

float vao_prominence(const vao_viewers *viewers, const vao_part *part, const vao_fan *fan,
                     const vao_sight *sight) {
    float room = 0;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        room += sight->stopped & vao_ray_bits[ray]
                    ? lesser(sight->distance[ray] / vao_part_scale(part), 1)
                    : greater(clamp01(1 + fan->directions.z[ray] / VAO_STEEPEST_VIEW),
                              VAO_UNLIKELY_VIEW);
    }
    const float sky = 1 - (float)vao_ray_count(sight->stopped) / VAO_FAN;
    const bool is_shut_out = viewers->camera_count > 0 && sky > 2 * VAO_INDOOR_SKY &&
                             !faces_a_camera(viewers, part, fan);
    return room / VAO_FAN * (is_shut_out ? VAO_UNLIKELY_VIEW : 1);
}
