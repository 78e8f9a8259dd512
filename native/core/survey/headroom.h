/* How long rays may be before the floors of a level's rooms turn dark. */
#ifndef VAO_HEADROOM_H
#define VAO_HEADROOM_H

#include "probing.h"

/* The distances at which the median floor of the rooms in `box` would read as bright as it should,
 * and as dark as it may. Both are infinite if there are no rooms to speak of. */
typedef struct {
    double best, most;
} vao_headroom;

/* It tries the floors of these placements, which have this many triangles in all. */
vao_headroom vao_measure_headroom(const vao_probing *probing, vao_members placements,
                                  size_t triangles, const vao_box *box);

#endif
