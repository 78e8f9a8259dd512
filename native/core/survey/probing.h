/* A stage and a tracer for the few rays that decide how a bake is set up. */
#ifndef VAO_PROBING_H
#define VAO_PROBING_H

#include "surface_rays.h"
#include "trace/tracer.h"

typedef struct {
    vao_layout layout;
    vao_stage stage;
    vao_tracer tracer;
    vao_surface_rays rays;
    const vao_part **parts; /* 1 a placement; set for those that are probed */
    void *mark;
} vao_probing;

/* Copies the layout, with nothing baked. With `all_cast`, every placement shades every other.
 * Call `vao_probing_close` afterwards, whether this succeeds or not. */
bool vao_probing_open(vao_task *task, const vao_layout *layout, bool all_cast,
                      vao_probing *probing);

/* Rays will start from this placement, and must see all within `distance` of it. */
void vao_probing_add(vao_probing *probing, size_t placement, double distance);

bool vao_probing_build(vao_task *task, const vao_options *options, vao_probing *probing);

/* Frees all that was allocated since it was opened. Returns whether the task continues. */
bool vao_probing_close(vao_task *task, vao_probing *probing);

#endif
