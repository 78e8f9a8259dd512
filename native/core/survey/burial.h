/* Tells a spot inside other geometry from one in the open, by the back faces that it sees. */
#ifndef VAO_BURIAL_H
#define VAO_BURIAL_H

#include "trace/tracer.h"

/* Four rays that are well spread in any fan of the sequence. They alone look past the reach. */
enum { VAO_FAR_RAYS = 1 << 2 | 1 << 5 | 1 << 10 | 1 << 15 };

/* The live rays that end on a back face, at any distance. A part that comes nowhere within reach
 * cannot bury the origin, and does not count. */
uint32_t vao_rays_to_backs(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan);

/* The share of a fan's rays that tell of a solid round its origin. `near` is what the fan saw
 * within its reach. Back faces overhead count only if they close in at the sides too, so a
 * one-sided roof buries nothing.
 *
 * From `indoors`, a room whose faces look outward, everything sees back faces. There a ray counts
 * only if it leaves two solids: the one that buries it, and the room. */
float vao_buried_share(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                       const vao_sight *near, bool indoors);

/* Whether the surface under a fan's origin, which is `lift` above it, lies flush against another
 * that faces it, as the foot of a column does on a floor. The lift would hide that. */
bool vao_is_covered(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                    float lift);

/* How much a sample matters, from its buried share. It falls smoothly, since a one-sided wall shows
 * its back to open spots too. */
static inline float vao_exposure(float buried_share) {
    return square(square(1 - buried_share));
}

#endif
