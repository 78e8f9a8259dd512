/* Single precision cannot hold both the detail of a prop and a place a million times as far away.
 * So baked placements that lie that far apart are staged one group after another. */
#ifndef VAO_GROUPS_H
#define VAO_GROUPS_H

#include "base/grouping.h"
#include "geometry/layout.h"

/* The members are the baked placements' numbers. Placements that touch are in one group. */
bool vao_group_nearby(vao_task *task, const vao_layout *layout, vao_groups *groups, size_t *count);

/* Reorders a group's members into batches that bound the memory, and fills the start of each and
 * the end of the last. Only those that are marked `apart` may be baked without their neighbours.
 * Returns the number of batches, or 0 on failure. */
size_t vao_split_batches(vao_task *task, const vao_layout *layout, const bool *apart,
                         uint32_t *members, uint32_t count, uint32_t *starts);

#endif
