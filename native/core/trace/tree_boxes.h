/* The boxes that a tree is built from, one for each triangle. */
#ifndef VAO_TREE_BOXES_H
#define VAO_TREE_BOXES_H

#include "geometry/stage.h"
#include "tree_split.h"

/* Fills `boxes` for these parts of the stage in order, without gaps. `ranges` gets one for each. */
bool vao_box_parts(vao_task *task, const vao_stage *stage, const uint32_t *parts, size_t count,
                   bool skips_clear, box *boxes, range *ranges);

#endif
