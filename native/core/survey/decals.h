/* A decal is part of the surface that it hugs, and must not darken it. */
#ifndef VAO_DECALS_H
#define VAO_DECALS_H

#include "base/tuning.h"
#include "trace/tracer.h"

/* The most that a decal stands off a baked part. */
static inline float vao_decal_gap(const vao_part *part) {
    return VAO_DECAL_GAP * vao_part_scale(part);
}

/* Whether what a fan saw makes a decal worth looking for. Its first ray must be the steepest. */
static inline bool vao_may_see_decal(const vao_part *part, const vao_fan *fan,
                                     const vao_sight *sight) {
    float rise = dot(vao_direction(&fan->directions, 0), fan->facing);
    return (sight->back & 1 ? lesser(sight->distance[0], sight->first_crossing)
                            : sight->first_crossing) *
               rise <
           2 * vao_decal_gap(part);
}

/* Moves a fan's origin along its `facing` to `lift` above any decals, and tells whether it moved.
 *
 * A decal is parallel to the surface, much wider than the gap, and either lets light through or,
 * with `opaque_too`, shows its back. The underside of a solid is neither, and still shades. */
bool vao_step_over_decals(const vao_tracer *tracer, const vao_part *viewer, float lift,
                          bool opaque_too, vao_fan *fan);

#endif
