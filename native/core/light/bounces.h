/* Adds the sky and the bounces to the direct light of the cache.
 *
 * Each point gathers once, and is linked to the points that it sees. A bounce is then one pass over
 * the links, and casts no rays.
 */
#ifndef VAO_BOUNCES_H
#define VAO_BOUNCES_H

#include "light.h"

bool vao_bounce_light(vao_task *task, vao_light *light, uint32_t bounces);

#endif
