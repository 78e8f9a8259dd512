/* How far the rays of each baked placement go. */
#ifndef VAO_DISTANCE_H
#define VAO_DISTANCE_H

#include "geometry/layout.h"

static inline bool vao_distance_is_automatic(const vao_options *options) {
    return options->method != VAO_METHOD_VIEWPOINT && options->distance == 0;
}

/* Sets the automatic distance in the findings of each baked placement. Their meshes need pieces,
 * and their distances must be the longest so far. */
bool vao_choose_distances(vao_task *task, vao_layout *layout, const vao_options *options);

/* Returns a distance that no baked placement's exceeds, without casting any rays. */
double vao_longest_distance(const vao_layout *layout, const vao_options *options);

#endif
