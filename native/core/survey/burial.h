/* Tells a spot inside other geometry from one in the open, by the back faces that it sees. */
#ifndef VAO_BURIAL_H
#define VAO_BURIAL_H

#include "exposure.h"

/* Four rays that are well spread in any fan of the sequence. They alone look past the reach. */
enum { VAO_FAR_RAYS = 1 << 2 | 1 << 5 | 1 << 10 | 1 << 15 };

/* The live rays that end on a back face, at any distance. A part that comes nowhere within reach
 * cannot bury the origin, and does not count. */
uint32_t vao_rays_to_backs(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan);

/* The live rays that, from their `start` on, leave a solid which they have not entered. */
uint32_t vao_rays_out_of_solids(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan);

/* What is known of one triangle, which spares its samples rays. */
typedef struct {
    /* It may lie both in the open and so deep in a solid that no back face is within reach. */
    bool large;
    /* It is in a room whose faces look outward, so everything sees back faces. There a ray counts
     * only if it leaves two solids: the one that buries it, and the room. */
    bool indoors;
    bool closed_in;     /* back faces close in on it at the sides */
    uint8_t open_backs; /* the most back faces that a spot has seen without that being so */
} vao_burial;

/* The fraction of a fan's rays that tell of a solid round its origin. `near` is what the fan saw
 * within its reach. Back faces overhead count only if they close in at the sides too, so a
 * one-sided roof buries nothing. */
float vao_buried_fraction(const vao_tracer *tracer, const vao_facet *facet, const vao_fan *fan,
                          const vao_sight *near, vao_burial *known);

/* How well a spot in a slit can be seen, from 0 to 1. `edge` is its triangle's longest. */
float vao_slit_exposure(const vao_fan *fan, const vao_sight *near, float edge);

/* Whether a piece stands in a room whose faces look outward. Such a room looks just like a solid
 * that buries all that is in it. But nearly all the piece's spots see backs from afar, while a
 * partly buried piece has some in the open. */
bool vao_is_indoors(const vao_tracer *tracer, const vao_surface_rays *rays, vao_part_piece piece);

/* Whether the surface under a fan's origin, which is `lift` above it, lies flush against another
 * that faces it, as the foot of a column does on a floor. The lift would hide that. */
bool vao_is_covered(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                    float lift);

#endif
