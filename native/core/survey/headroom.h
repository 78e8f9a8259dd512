/* How long rays may be before the floors of a level's rooms turn dark. */
#ifndef VAO_HEADROOM_H
#define VAO_HEADROOM_H

#include "probing.h"

/* Returns the distance at which the median floor of the rooms in `box` is as dark as it may be, or
 * infinity if there are no rooms to speak of. The placements have this many triangles in all. */
double vao_measure_headroom(vao_task *task, const vao_probing *probing, vao_members placements,
                            size_t triangles, const vao_box *box);

#endif
