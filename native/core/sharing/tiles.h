/* A tile is baked as if it repeated along its local axes. */
#ifndef VAO_TILES_H
#define VAO_TILES_H

#include "fit/borders.h"

/* Sorts the baked placements into tiles, each of which repeats as a whole. A tile is the largest
 * placement that is left, with whatever touches it or lies over it within reach. */
bool vao_group_tiles(vao_task *task, const vao_layout *layout, const vao_options *options,
                     vao_groups *tiles, size_t *count);

/* Takes the placements that are baked now for one tile, and appends its repeats to the layout, in
 * new arrays. It also sets the layout's `links`. Returns, for each placement, the one that it
 * repeats, or itself. Null on failure. */
uint32_t *vao_add_repeats(vao_task *task, vao_layout *layout, const vao_options *options);

#endif
