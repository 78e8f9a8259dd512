/* Curvature: 0.5 + 0.5 * the distance * the mean curvature within it. It casts no rays.
 *
 * A mesh has all its curvature in its folds: each adds half its angle times its length, as in
 * Cohen-Steiner and Morvan, "Restricted Delaunay Triangulations and Normal Cycle", 2003. That sum
 * is the same however the surface is cut up, and whatever its normals say.
 */
#include "geometry/folds.h"
#include "measure.h"

static bool prepare_curvature(vao_task *task, vao_tracer *tracer, const vao_options *options,
                              vao_measure *measure) {
    (void)options;
    measure->context = vao_find_folds(task, tracer->stage);
    return measure->context != NULL;
}

static void add_curvature(const vao_measure *measure, const vao_probe *probe, vao_reading *sums) {
    float radius = lesser(probe->part->reach, 1e6F);
    float folds = vao_sum_folds(measure->context, probe->triangle, probe->position,
                                probe->fan->facing, radius);
    /* The weight sums to a third of the disc's area, on a plane and on any ball. */
    float curvature = folds / 2 / ((float)VAO_PI / 3 * square(radius));
    vao_add_to_all(probe, clamp01(0.5F + 0.5F * radius * curvature), 0, sums);
}

/* Its automatic distance is short, because worn edges are much narrower than shade. */
const vao_measure vao_curvature = {.name = "CURVATURE",
                                   .channels = 1,
                                   .most = 1,
                                   .scale = 1,
                                   .neutral = 0.5F,
                                   .unseen = {0.5F},
                                   .uses_distance = true,
                                   .distance_factor = 0.125F,
                                   .prepare = prepare_curvature,
                                   .add = add_curvature};
