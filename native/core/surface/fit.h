/* Finds the values at the unknowns whose interpolation comes closest to weighted samples. */
#ifndef VAO_FIT_H
#define VAO_FIT_H

#include "stage/topology.h"

/* All that the fit needs to know of one triangle's samples. Start from zeros. */
typedef struct {
    float own[3];       /* sum of weight * share[k]^2 */
    float opposite[3];  /* sum of weight * the two other shares */
    float load[3];      /* sum of weight * share[k] * occlusion */
    float noise;        /* 1 / the number of rays behind the samples; 0 if they are exact */
    float shallow;      /* share of the samples that lie just under another surface */
    vec3 slope;         /* how the mean occlusion grows as the normal tilts; may be zero */
    float mean, leeway; /* set by the fit: how far from their mean the samples put a corner */
} vao_moments;

/* `shares` are barycentric, in the stage's corner order. `weight` is the area, in stage space,
 * that the sample stands for, times how much it matters. `occlusion` is 1 minus the value. */
static inline void vao_moments_add(vao_moments *moments, const float shares[3], float occlusion,
                                   float weight) {
    for (int k = 0; k < 3; k++) {
        moments->own[k] += weight * shares[k] * shares[k];
        moments->opposite[k] += weight * shares[(k + 1) % 3] * shares[(k + 2) % 3];
        moments->load[k] += weight * shares[k] * occlusion;
    }
}

static inline float vao_corner_weight(const vao_moments *moments, int k) {
    return moments->own[k] + moments->opposite[(k + 1) % 3] + moments->opposite[(k + 2) % 3];
}

/* The sum of the samples' weights. Priors do not change it. */
static inline float vao_moments_weight(const vao_moments *moments) {
    return moments->own[0] + moments->own[1] + moments->own[2] +
           2 * (moments->opposite[0] + moments->opposite[1] + moments->opposite[2]);
}

/* Takes the moments of each baked triangle, frees them, and fills the placements' values. An
 * unknown that no sample reaches reads 1. */
bool vao_fit(vao_task *task, const vao_stage *stage, const vao_topology *topology,
             vao_moments *moments);

#endif
