/* Toon outline shells: inside out, culled, and wrapped closely round another surface.
 *
 * A shell would black out the model inside it, so it casts nothing. A room with inward normals is
 * inside out and culled too; what tells them apart is that a shell's rays hit something at once.
 */
#ifndef VAO_OUTLINES_H
#define VAO_OUTLINES_H

#include "geometry/layout.h"

/* Flags the triangles of shells as VAO_OUTLINE, and notes them in the findings. What a shell wraps
 * may be any placement, even one that casts nothing. */
bool vao_find_outlines(vao_task *task, vao_layout *layout, const vao_options *options);

#endif
