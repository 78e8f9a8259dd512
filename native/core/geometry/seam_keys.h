/* Seams, across which corners share no value although they are at one site: see `vao_mesh`. */
#ifndef VAO_SEAM_KEYS_H
#define VAO_SEAM_KEYS_H

#include "stage.h"

/* Gives the corners on each side of a seam a site of their own, and updates the count. With
 * `whole_vertices`, no seam parts a vertex of a `per_vertex` placement. */
bool vao_part_at_seams(vao_task *task, const vao_stage *stage, bool whole_vertices,
                       uint32_t *corner_sites, size_t *site_count);

/* Whether a seam parts a corner from the edge that it lies on, at this fraction of the way. Corners
 * and edges are named as in neighbours.h. */
bool vao_seam_parts(const vao_stage *stage, uint32_t corner, uint32_t edge, float fraction);

#endif
