/* How long rays may be before the floors of a level's rooms turn dark. */
#ifndef VAO_HEADROOM_H
#define VAO_HEADROOM_H

#include "probing.h"

/* The distances at which the median floor of the rooms in `box` would read as bright as it should,
 * and as dark as it may. Both are infinite if there are no rooms to speak of. */
typedef struct {
    double best, most;
} vao_headroom;

/* It looks along `lines` upright lines, up to VAO_MOST_LINES, at what `viewer` sees. */
enum { VAO_MOST_LINES = 256 };
vao_headroom vao_measure_headroom(const vao_probing *probing, const vao_part *viewer,
                                  const vao_box *box, uint32_t lines);

#endif
