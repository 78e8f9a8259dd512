/* Which way the triangles of a culled material face, from the sign of the volume that they enclose.
 */
#ifndef VAO_FACING_H
#define VAO_FACING_H

#include "mesh.h"

/* Sums over a material's triangles. */
typedef struct {
    double area, centre[3], normal[3];
    double volume, unsigned_volume;
} vao_facing;

/* Fills one facing for each material. That of a two-sided material stays empty. */
void vao_measure_facings(const vao_mesh *mesh, vao_facing *facings);

/* False only where the triangles are flat, or clearly face outward. */
bool vao_may_face_inward(const vao_facing *facing);
/* Whether they clearly face inward, closed or not. */
bool vao_faces_inward(const vao_facing *facing);

#endif
