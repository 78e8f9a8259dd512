/* Boxes that are turned to lie along slivers.
 *
 * Upright boxes round long, thin triangles that run askew all overlap, so a ray would have to test
 * a fixed fraction of them however many there are. Woop and others, "Exploiting Local Orientation
 * Similarity for Efficient Ray Traversal of Hair and Fur", 2014. Embree has no such boxes, so a
 * scene that it traces is slow on such slivers.
 */
#ifndef VAO_TREE_TURNS_H
#define VAO_TREE_TURNS_H

#include "tree.h"
#include "tree_split.h"

/* Where it makes the node's boxes much smaller, replaces them, fills `turns` and returns true. */
bool vao_turn_boxes(const vao_stage *stage, const box *boxes, const range *children, int count,
                    vao_node *node, vao_turns *turns);

#endif
