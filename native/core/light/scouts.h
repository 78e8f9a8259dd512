/* Rays from the lamps, which find the small patches that they light. The landings only show where
 * to look: they carry no light of their own, so their distribution need not be exact. A missed
 * patch leaves noise, and loses its bounce only if it is too small to hold a point of the cache. */
#ifndef VAO_SCOUTS_H
#define VAO_SCOUTS_H

#include "votes.h"

/* Appends about `count` points that the local emitters shine on, and some that the suns reach
 * through the openings. */
bool vao_sow_scouts(vao_task *task, const vao_light *light, const vao_probes *probes,
                    const vao_votes *openings, size_t count, vao_sown *sown);

#endif
