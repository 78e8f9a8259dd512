/* This is a least-squares fit in which a sample may depend on all the corners of a face.
 *
 * Modifiers interpolate in that way: a subdivided quad is bilinear, and not two flat triangles. A
 * polygon is a face, or one triangle of a face with more than VAO_POLYGON_CORNERS corners.
 */
#ifndef VAO_TRANSFER_FIT_H
#define VAO_TRANSFER_FIT_H

#include "fit/solver.h"
#include "geometry/topology.h"
#include "measure/measure.h"

enum { VAO_POLYGON_CORNERS = 64 };

typedef struct {
    uint32_t size;
    bool sampled;
    const uint32_t *unknowns;
    double *products; /* size by size: its part of the normal equations */
} vao_polygon;

/* These sums run over the samples that depend on one unknown. */
typedef struct {
    double mass, guess_weight;
    bool seen; /* whether any of those is not sealed */
} vao_polygon_evidence;

typedef struct {
    double load, guess;
} vao_polygon_loads;

typedef struct {
    const vao_measure *measure;
    vao_topology topology;
    size_t polygon_count;
    vao_polygon *polygons;
    uint32_t *triangle_polygons;
    vao_polygon_evidence *evidence; /* one for each unknown */
    /* These have the channels of each unknown. */
    vao_polygon_loads *loads;
    vao_range *ranges; /* of its samples. Keeping a value within that rules out ringing. */
    float *values;     /* the solver sets them, to the measure's `unseen` where there is no mass */
} vao_polygon_fit;

typedef struct {
    double weight;
    float values[VAO_MAX_CHANNELS];
    bool sealed;
} vao_observation;

bool vao_polygon_fit_open(vao_task *task, const vao_stage *source, const vao_origin *origin,
                          const vao_measure *measure, vao_polygon_fit *fit);

/* The polygon's corners have these `coordinates`. None is negative, and they sum to 1. */
void vao_polygon_fit_add(vao_polygon_fit *fit, vao_polygon *polygon, const float *coordinates,
                         const vao_observation *sample);
/* Adds a sample at a point of one of the source's triangles. */
void vao_polygon_fit_add_point(vao_polygon_fit *fit, size_t triangle, const float weights[3],
                               const vao_observation *sample);

bool vao_polygon_fit_solve(vao_task *task, vao_polygon_fit *fit);

#endif
