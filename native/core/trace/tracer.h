/* What the rays of a fan see: the casting parts, through their transparency, and the ground. */
#ifndef VAO_TRACER_H
#define VAO_TRACER_H

#include "embree_scene.h"
#include "tree.h"

typedef struct {
    const vao_stage *stage;
    vao_tree tree; /* has no nodes if Embree traces */
    vao_embree embree;
    float fading; /* weight that a hit loses for each unit of distance */
    bool ground, opaque;
} vao_tracer;

/* A ray is stopped by an opaque surface, or once next to no light is left. */
typedef struct {
    alignas(64) float occlusion[VAO_FAN]; /* 0 to 1, and 0 for a ray that is not live */
    float distance[VAO_FAN];              /* for a stopped ray */
    uint32_t stopped;
    uint32_t back; /* stopped by the back of an opaque surface */

} vao_sight;

/* Call `vao_tracer_release` afterwards, whether this succeeds or not. */
bool vao_tracer_build(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer);
void vao_tracer_release(vao_task *task, vao_tracer *tracer);

void vao_look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
              vao_sight *sight);

/* The sum of the occlusion that `vao_look` finds, and faster where any hit will do. */
float vao_occlusion(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan);

/* Where a ray goes on from after a hit at `distance`, clear of that surface and of its doubles. */
static inline float vao_just_past(const vao_fan *fan, float distance) {
    return distance + 4e-6F * (distance + largest_coordinate(fan->origin)) + 1e-12F;
}

/* How far an origin on these points must be lifted to clear the surface. */
float vao_automatic_lift(const vec3 points[3]);

#endif
