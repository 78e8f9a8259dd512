/* Finds what a change would do to the error, with the values round it fitted again. */
#ifndef VAO_TRIAL_H
#define VAO_TRIAL_H

#include "base/lanes.h"
#include "refiner.h"

enum { VAO_TRIAL_SAMPLES = 256, VAO_TRIAL_UNKNOWNS = 4 * VAO_MOST_CHANGED };

/* A bundle holds four samples of one triangle. Any that it lacks have no weight. */
typedef struct {
    vao_lanes3 positions;
    vao_lanes weights;
    vao_lanes values[VAO_LANES]; /* the channels of each sample */
} vao_bundle;

/* A trial holds some triangles that may be replaced, and enough of their samples. */
typedef struct {
    const vao_refiner *refiner;
    uint32_t triangle_count, unknown_count;
    uint32_t triangles[VAO_MOST_CHANGED];
    uint32_t starts[VAO_MOST_CHANGED + 1]; /* where each triangle's bundles begin */
    vao_bundle bundles[VAO_TRIAL_SAMPLES / VAO_LANES + VAO_MOST_CHANGED];
    uint32_t unknowns[VAO_TRIAL_UNKNOWNS];
    vao_pull pulls[VAO_TRIAL_UNKNOWNS]; /* of the triangles that stay, on each unknown */
    double error;                       /* of the triangles as they are, less a constant */
    float noise; /* the error that one more unknown removes just by fitting the noise */
} vao_trial;

/* Sets up a trial of changes that replace the same triangles as this one does. */
void vao_trial_open(const vao_refiner *refiner, const vao_change *change, vao_trial *trial);

/* Returns the error that the change removes. */
float vao_trial_gain(const vao_trial *trial, const vao_change *change);

#endif
