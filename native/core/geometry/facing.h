/* Which way some triangles face, from the sign of the volume that they enclose. */
#ifndef VAO_FACING_H
#define VAO_FACING_H

#include "mesh.h"

/* Sums over triangles, each times its area. They take two passes from zeros: the first finds the
 * centre, and the second the volumes round it. */
typedef struct {
    double area, centre[3], normal[3];
    double volume, unsigned_volume;
} vao_facing;

void vao_facing_add(vao_facing *facing, const vao_mesh *mesh, size_t triangle, bool reversed,
                    bool second_pass);
/* Adds the sums of a facing that has had both its passes. */
void vao_facing_include(vao_facing *facing, const vao_facing *more, bool second_pass);

/* Fills one facing for each material. That of a two-sided material stays empty. */
void vao_measure_facings(const vao_mesh *mesh, vao_facing *facings);

vec3 vao_centre_of(const vao_facing *facing);
/* The height of the mean normal at unit length, once these rows have transformed it. */
float vao_rise(const vao_facing *facing, const vec3 normal_rows[3]);

/* The length of the mean normal: 1 for a flat sheet, and 0 for a closed surface. */
double vao_flatness(const vao_facing *facing);
bool vao_is_mostly_closed(const vao_facing *facing);
/* Whether all the triangles face their centre, or all face away from it. */
bool vao_is_convex(const vao_facing *facing);

/* False only where the triangles are flat, or clearly face outward. */
bool vao_may_face_inward(const vao_facing *facing);
/* Whether the triangles clearly face that way, be they closed or not. */
bool vao_faces_inward(const vao_facing *facing);
bool vao_faces_outward(const vao_facing *facing);

#endif
