#include "vertex_rays.h"

bool vao_vertex_rays_open(vao_task *task, const vao_stage *stage, const vao_options *options,
                          vao_vertex_rays *rays) {
    size_t count = vao_pattern_size(options);
    *rays = (vao_vertex_rays){stage, options, vao_pattern_fans(task, options), count,
                              (count + VAO_FAN - 1) / VAO_FAN};
    return rays->pattern != NULL;
}

vao_frame vao_vertex_origin(const vao_vertex_rays *rays, const vao_points *points, size_t index,
                            vao_fan *fan) {
    const vao_point *point = &points->points[index];
    vao_pattern pattern = rays->options->pattern;
    float offset = rays->stage->offset;
    float head_start = pattern == VAO_PATTERN_GRID ? offset : 0;
    float lift = offset > head_start ? offset : point->lift;
    fan->origin = along(point->position, point->normal, lift);
    fan->end = head_start + rays->stage->reach;
    vao_fan_start_at(fan, head_start);

    const vec3 up = {0, 0, 1};
    vao_frame frame = vao_frame_of(pattern == VAO_PATTERN_CUBE ? up : unit_or(point->normal, up));
    fan->facing = pattern == VAO_PATTERN_CUBE ? (vec3){0} : frame.z;
    bool classic = pattern == VAO_PATTERN_GRID || pattern == VAO_PATTERN_CUBE;
    /* Each point spins the hemisphere its own way, which turns banding into faint noise. */
    return classic ? frame : vao_frame_spun(frame, mix_bits(rays->options->seed, (uint32_t)index));
}
