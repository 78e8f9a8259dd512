#include "vertex_rays.h"

#include "survey/decals.h"

bool vao_vertex_rays_open(vao_task *task, const vao_tracer *tracer, const vao_options *options,
                          vao_vertex_rays *rays) {
    size_t count = vao_pattern_size(options);
    *rays = (vao_vertex_rays){tracer, options, vao_pattern_fans(task, options), count,
                              (count + VAO_FAN - 1) / VAO_FAN};
    return rays->pattern != NULL;
}

vao_frame vao_vertex_origin(const vao_vertex_rays *rays, const vao_point *point, vao_fan *fan) {
    vao_pattern pattern = rays->options->pattern;
    float offset = rays->tracer->stage->offset;
    float head_start = pattern == VAO_PATTERN_GRID ? offset : 0;
    float lift = offset > head_start ? offset : point->lift;
    fan->origin = along(point->position, point->normal, lift);
    fan->facing = point->normal;
    vao_step_over_decals(rays->tracer, point->part, point->lift, false, fan);
    fan->end = head_start + point->part->reach;
    vao_fan_start_at(fan, head_start);

    const vec3 up = {0, 0, 1};
    vao_frame frame = vao_frame_of(pattern == VAO_PATTERN_CUBE ? up : unit_or(point->normal, up));
    fan->facing = pattern == VAO_PATTERN_CUBE ? (vec3){0} : frame.z;
    bool classic = pattern == VAO_PATTERN_GRID || pattern == VAO_PATTERN_CUBE;
    /* Each point spins the hemisphere its own way, which turns banding into faint noise. */
    return classic ? frame : vao_frame_spun(frame, mix_bits(rays->options->seed, point->key));
}
