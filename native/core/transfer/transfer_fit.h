/* A least-squares fit in which a sample may depend on all corners of a face.
 *
 * That is how modifiers interpolate: a subdivided quad is bilinear, and not two flat triangles as
 * in fit/. A patch is a face, or one triangle of a face with more than VAO_PATCH_CORNERS corners.
 */
#ifndef VAO_TRANSFER_FIT_H
#define VAO_TRANSFER_FIT_H

#include "geometry/topology.h"

enum { VAO_PATCH_CORNERS = 64 };

typedef struct {
    uint32_t size;
    bool sampled;
    uint32_t *unknowns;
    double *products; /* size by size: its part of the normal equations */
} vao_patch;

/* Sums over the samples that one unknown has a share in. */
typedef struct {
    double mass, target;
    double guess, guess_weight;
    float lowest, highest;
    bool seen; /* by a sample that is not sealed */
} vao_patch_evidence;

typedef struct {
    vao_topology topology;
    size_t patch_count;
    vao_patch *patches;
    uint32_t *triangle_patches;
    vao_patch_evidence *evidence; /* 1 an unknown */
    float *values; /* likewise; set by the solver, and `unseen` where there is no mass */
} vao_patch_fit;

typedef struct {
    double weight;
    float value;
    bool sealed;
} vao_observation;

bool vao_patch_fit_open(vao_task *task, const vao_stage *source, const vao_origin *origin,
                        vao_patch_fit *fit);

/* `shares` has one entry for each corner of the patch. None is negative, and they sum to 1. */
void vao_patch_fit_add(vao_patch_fit *fit, vao_patch *patch, const float *shares,
                       vao_observation sample);
/* The same for a point of one of the source's triangles. */
void vao_patch_fit_add_point(vao_patch_fit *fit, size_t triangle, const float weights[3],
                             vao_observation sample);

bool vao_patch_fit_solve(vao_task *task, vao_patch_fit *fit, float unseen);

#endif
