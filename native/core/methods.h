/* The ways to bake a stage. Each fills the placements' shadings. */
#ifndef VAO_METHODS_H
#define VAO_METHODS_H

#include "surface/surface_rays.h"
#include "trace/tracer.h"

/* `tracer` is zeroed room for the method to build in. The caller releases it. */
bool vao_bake_surface(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer);
bool vao_bake_vertices(vao_task *task, const vao_stage *stage, const vao_options *options,
                       vao_tracer *tracer);
bool vao_bake_viewpoints(vao_task *task, const vao_stage *stage, const vao_options *options);

/* Fills `hidden`, and `escape` of the probed placements. Method SURFACE passes its rays; without
 * them the probed placements' `exposure` is filled too. */
bool vao_probe(vao_task *task, const vao_tracer *tracer, const vao_options *options,
               const vao_surface_rays *surface_rays);

static inline bool vao_rays_allowed(vao_task *task, double rays) {
    return rays <= VAO_MAX_RAYS ||
           vao_fail(&task->outcome, VAO_TOO_LARGE,
                    "the bake needs %.2g rays, and the limit is %.2g: lower rays or quality", rays,
                    VAO_MAX_RAYS);
}

#endif
