/* Fills the cache of bounced light.
 *
 * Its points lie where rays from the baked parts land, and where rays from there land in turn. So
 * they are dense where the bake looks most, and their number does not grow with what only casts.
 * Each point is lit once and linked to the points that it sees. A bounce is then one pass over the
 * links, and casts no rays.
 */
#ifndef VAO_BOUNCES_H
#define VAO_BOUNCES_H

#include "light.h"

bool vao_cache_bounces(vao_task *task, vao_light *light, const vao_options *options);

#endif
