/* Base colour: that of the material at the spot. It casts no rays. */
#include "geometry/opacity.h"
#include "light/colors.h"
#include "spots.h"

/* A vertex's UV may lie just on the border of a palette's cell. So a spot is taken this fraction of
 * the way to the middle of its triangle. */
#define INSET 1e-3F

static void add_base_color(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    (void)measure;
    float barycentric[3];
    vao_locate_probe(probe, barycentric);
    float total = 0;
    for (int k = 0; k < 3; k++) {
        total += barycentric[k] = greater(barycentric[k], INSET / 3);
    }
    for (int k = 0; k < 3; k++) {
        barycentric[k] /= total;
    }
    const vao_mesh_spot at = vao_mesh_spot_of(probe, barycentric);
    const vec3 color = vao_base_color(at.mesh, at.triangle, at.u, at.v);
    vao_add_to_all(probe, color.x, 0, sums);
    vao_add_to_all(probe, color.y, 1, sums);
    vao_add_to_all(probe, color.z, 2, sums);
    /* The colour of a clear texel, such as the black round a leaf, never shows. */
    sums->moot += (float)vao_ray_count(probe->fan->live) *
                  (1 - vao_opacity(at.mesh, at.triangle, at.u, at.v));
}

const vao_measure vao_surface_color = {.name = "BASE_COLOR",
                                       .channels = 3,
                                       .most = 1,
                                       .scale = 1,
                                       .neutral = 1,
                                       .unseen = {VAO_PLAIN_GRAY, VAO_PLAIN_GRAY, VAO_PLAIN_GRAY},
                                       .distance_factor = 1,
                                       .is_intrinsic = true,
                                       .has_sharp_edges = true,
                                       .add = add_base_color};
