/* How far the rays of each baked placement go. */
#ifndef VAO_DISTANCE_H
#define VAO_DISTANCE_H

#include "geometry/layout.h"

/* Sets the distance in the findings of each baked placement. */
bool vao_choose_distances(vao_task *task, vao_layout *layout, const vao_options *options);

/* A distance that none of those exceeds, found without any rays. */
double vao_longest_distance(const vao_layout *layout, const vao_options *options);

#endif
