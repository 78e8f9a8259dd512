/* Decides where a new vertex on a source edge needs a partner, so that no seam opens.
 *
 * 1. An edge that some triangle cannot follow into a split is locked.
 * 2. An edge on a tile's border is split together with its images on the opposite borders.
 * 3. A locked edge must still get the vertices that a pinned neighbour or a repeat has on it.
 */
#ifndef VAO_SEAMS_H
#define VAO_SEAMS_H

#include "triangulation.h"

/* Fills the source's `locked_edges`, the images of its sites, and its junctions. */
bool vao_find_seams(vao_task *task, const vao_elements *elements, vao_triangulation *mesh);

#endif
