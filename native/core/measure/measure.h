/* A measure turns what a fan of rays sees into one to four numbers.
 *
 * The methods, the fit and the carry-back serve any measure without knowing which. To add one,
 * write its file here, and list it in `vao_map` and in measure.c.
 */
#ifndef VAO_MEASURE_H
#define VAO_MEASURE_H

#include "trace/tracer.h"

/* One fan from one point of a baked part. */
typedef struct {
    const vao_tracer *tracer;
    const vao_part *part;
    const vao_fan *fan;
    /* What the fan sees, if the method has looked already. Use `vao_occlusion_at` to get either. */
    const vao_sight *sight;
    /* Each ray's cosine with the normal, if the rays are cosine-weighted over a whole hemisphere
     * and the method has a use for slopes. */
    const float *cosines;
} vao_probe;

/* Sums over the live rays of one fan or more. Start from zeros. */
typedef struct {
    float values[VAO_MAX_CHANNELS];
    float squares[VAO_MAX_CHANNELS]; /* of each ray's value, which tells the fit the noise */
    /* How a value changes as the normal tilts, which sets the step at a fold. It may stay zero. */
    vec3 slopes[VAO_MAX_CHANNELS];
} vao_reading;

typedef struct {
    uint32_t channels;
    float most;                     /* values lie from 0 to this, which may be infinite */
    float unseen[VAO_MAX_CHANNELS]; /* those of a corner that has no surface to measure from */
    vao_looking looking;            /* what the measure needs to know of each ray */
    bool dark_if_enclosed;          /* its first channel tells how much light gets to a spot */
    void (*add)(const vao_probe *probe, vao_reading *sums);
} vao_measure;

extern const vao_measure vao_ambient_occlusion, vao_bent_normal;

/* The options must have passed their checks. */
const vao_measure *vao_measure_of(const vao_options *options);

/* The occlusion of each of the probe's rays. `room` may be used to hold it. */
const float *vao_occlusion_at(const vao_probe *probe, vao_sight *room);

/* Adds one value for each ray to a channel. It must be 0 for a ray that is not live. */
void vao_add_rays(const vao_probe *probe, const float values[VAO_FAN], uint32_t channel,
                  vao_reading *sums);

#endif
