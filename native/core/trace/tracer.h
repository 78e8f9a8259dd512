/* What the rays of a fan see: the casting parts, through their transparency, and the ground. */
#ifndef VAO_TRACER_H
#define VAO_TRACER_H

#include "embree_scene.h"
#include "tree.h"

typedef struct vao_tracer {
    const vao_stage *stage;
    vao_tree tree;      /* has no nodes if Embree traces */
    vao_embree *embree; /* null if the tree traces */
    vao_walks walks;
    float falloff;
    bool ground;
    bool has_shadowless, has_hidden; /* some part is `shadowless`, or `hidden_from_diffuse` */
    struct vao_tracer *solids;       /* null until `vao_tracer_add_solids` */
} vao_tracer;

typedef enum {
    VAO_LOOK_DISTANCES,
    VAO_LOOK_SURFACES,      /* slower, and names what stops each ray */
    VAO_LOOK_FIRST_SURFACES /* the same, with all that is not clear taken as opaque */
} vao_looking;

bool vao_tracer_build(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer);
/* Gives it a tracer of solids, in which each baked owner is alone and opaque. */
bool vao_tracer_add_solids(vao_task *task, const vao_options *options, vao_tracer *tracer);
/* Frees it early, to lower the peak of memory. */
void vao_tracer_release(vao_task *task, vao_tracer *tracer);

void vao_look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
              vao_looking looking, vao_sight *sight);

/* Fills only the sight's `occlusion`, which is faster where any opaque hit will do. */
void vao_look_for_occlusion(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                            vao_sight *sight);

/* The same for rays of light, which each end where `ends` says. With null for that, it looks as
 * VAO_LOOK_FIRST_SURFACES does. */
void vao_look_for_light(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                        const float ends[VAO_FAN], vao_light_filter *filter, vao_sight *sight);

/* Where a ray goes on from after a hit at `distance`, clear of all that coincides with it. */
float vao_just_past(const vao_part *viewer, const vao_fan *fan, float distance);

#endif
