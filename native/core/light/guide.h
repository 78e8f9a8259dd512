/* Tells each receiver which foci to aim at, and weighs those rays against the cosine-weighted ones
 * by the balance heuristic: Veach and Guibas, "Optimally Combining Sampling Techniques for Monte
 * Carlo Rendering", 1995. So a guide changes the noise, and never the mean.
 */
#ifndef VAO_GUIDE_H
#define VAO_GUIDE_H

#include "focus.h"
#include "receiver.h"

enum { VAO_MOST_FOCI = 64, VAO_MOST_AIMED_FANS = 2 };

/* The advice for receivers that lie close together and face the same way. */
typedef struct {
    uint32_t rays; /* up to VAO_MOST_AIMED_FANS fans */
    uint32_t count;
    const vao_focus *foci[VAO_MOST_FOCI];
    float chances[VAO_MOST_FOCI]; /* with a sum of 1 */
} vao_guide_cell;

typedef struct {
    vao_guide_cell *cells;
    uint64_t *keys; /* where each cell starts, in the order of `vao_facing_key` */
    size_t count;
} vao_guide;

/* Null where no rays are aimed. */
const vao_guide_cell *vao_guide_cell_at(const vao_guide *guide, const vao_receiver *receiver);

/* A cell as one receiver sees it. */
typedef struct {
    const vao_guide_cell *cell;
    vao_lobe lobes[VAO_MOST_FOCI];
} vao_aim;

void vao_take_aim(const vao_guide_cell *cell, const vao_receiver *receiver, vao_aim *aim);

/* Fills a fan with the cell's rays from number `first` on, as far as they go above the horizon. All
 * the fans of one receiver need the same random `bits`. */
void vao_aim_fan(const vao_aim *aim, const vao_receiver *receiver, uint32_t first, uint32_t bits,
                 vao_fan *fan);

/* The weight of each ray of an aimed fan, or of a whole cosine-weighted one. The light is the sum
 * over all of weight times radiance, divided by the size of a fan. */
void vao_balance_weights(const vao_aim *aim, const vao_fan *fan, float weights[VAO_FAN]);

#endif
