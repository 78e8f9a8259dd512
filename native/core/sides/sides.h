/* Finds the side of each face that can be seen, where the winding does not give it.
 *
 * Faces that disagree with their piece follow it. A piece is turned if only its back can be seen. A
 * card has no inside, and is baked on its lighter side. What is culled stays as it is.
 * Cameras are no evidence: one is often left inside a model, and moving it should outdate no bake.
 */
#ifndef VAO_SIDES_H
#define VAO_SIDES_H

#include "geometry/layout.h"

/* Flags triangles as VAO_TURNED and VAO_THIN, and notes it in the findings. It judges the meshes
 * that have pieces, and one placement of a mesh decides for all. No ray of the bake is longer than
 * `distance`, and `lighting` is null unless the bake uses it. A light that is brighter than `world`
 * stands out from the world's. */
bool vao_choose_sides(vao_task *task, vao_layout *layout, double distance,
                      const vao_lighting *lighting, float world, const vao_options *options);

#endif
