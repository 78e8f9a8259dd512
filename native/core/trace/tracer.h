/* What the rays of a fan see: the casting parts, through their transparency, and the ground. */
#ifndef VAO_TRACER_H
#define VAO_TRACER_H

#include "embree_scene.h"
#include "tree.h"

typedef struct {
    const vao_stage *stage;
    vao_tree tree; /* has no nodes if Embree traces */
    vao_embree embree;
    float falloff;
    bool ground;
} vao_tracer;

/* A ray is stopped by an opaque surface, or once next to no light is left. */
typedef struct {
    alignas(64) float occlusion[VAO_FAN]; /* 0 to 1, and 0 for a ray that is not live */
    float distance[VAO_FAN];              /* for a stopped ray */
    vao_surface surfaces[VAO_FAN];        /* likewise, and only if they were asked for */
    uint32_t stopped;
    uint32_t back;    /* stopped by the back of an opaque surface */
    uint32_t crossed; /* met a surface that lets light through */
} vao_sight;

typedef enum {
    VAO_LOOK_DISTANCES,
    VAO_LOOK_SURFACES,      /* slower, and names what stops each ray */
    VAO_LOOK_FIRST_SURFACES /* the same, with all that is not clear taken as opaque */
} vao_looking;

/* Call `vao_tracer_release` afterwards, whether this succeeds or not. */
bool vao_tracer_build(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer);
void vao_tracer_release(vao_task *task, vao_tracer *tracer);

void vao_look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
              vao_looking looking, vao_sight *sight);

/* Fills only the sight's `occlusion`, which is faster where any opaque hit will do. */
void vao_look_for_occlusion(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                            vao_sight *sight);

/* Where a ray goes on from after a hit at `distance`, clear of all that coincides with it. */
float vao_just_past(const vao_part *viewer, const vao_fan *fan, float distance);

#endif
