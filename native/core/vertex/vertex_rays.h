/* The rays that method VERTEX casts from a point. */
#ifndef VAO_VERTEX_RAYS_H
#define VAO_VERTEX_RAYS_H

#include "geometry/points.h"
#include "trace/patterns.h"
#include "trace/tracer.h"

typedef struct {
    const vao_tracer *tracer;
    const vao_options *options;
    const vao_directions *pattern;
    size_t ray_count, fan_count;
} vao_vertex_rays;

bool vao_vertex_rays_open(vao_task *task, const vao_tracer *tracer, const vao_options *options,
                          vao_vertex_rays *rays);

/* Sets all of the fan but its directions, and returns the frame for `vao_vertex_fan`. */
vao_frame vao_vertex_origin(const vao_vertex_rays *rays, const vao_point *point, vao_fan *fan);

static inline void vao_vertex_fan(const vao_vertex_rays *rays, const vao_frame *frame,
                                  size_t number, vao_fan *fan) {
    vao_turn(frame, &rays->pattern[number], &fan->directions);
    fan->live = (1U << fewer(rays->ray_count - number * VAO_FAN, VAO_FAN)) - 1;
}

#endif
