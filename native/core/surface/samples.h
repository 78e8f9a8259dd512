/* Traces samples on the baked triangles, and sums up what they read for the fit. */
#ifndef VAO_SAMPLES_H
#define VAO_SAMPLES_H

#include "fit/moments.h"
#include "measure/measure.h"
#include "survey/burial.h"
#include "viewers.h"

/* What a triangle's samples have seen, whatever the measure. */
typedef struct {
    bool buried;         /* some sample is buried, at least in part */
    bool may_be_covered; /* a surface may lie flush against it */
    vao_burial burial;
    float exposure; /* the sum over the samples */
} vao_surroundings;

typedef struct {
    float barycentric[3];
    float exposure;
    float weight;     /* the exposure, or less where the value will not show */
    float prominence; /* see viewers.h. It is 1, except for light that gets detail. */
    float variances[VAO_MAX_LAYERS]; /* of a single ray */
    bool buried, may_be_covered;
    vao_burial burial;
} vao_sample;

/* The new samples of one triangle. */
typedef struct {
    size_t triangle, count;
    double in_all; /* the samples of all triangles in this call */
    bool is_first; /* any earlier samples of the triangle are void */
    const vao_sample *samples;
    const vao_sample_value *values; /* `vao_values_per_sample` for each */
} vao_traced;

typedef struct {
    const vao_tracer *tracer;
    const vao_elements *elements;
    const vao_measure *measure;
    vao_surface_rays rays;
    vao_viewers viewers;
    bool measures_slopes;                  /* slopes are valid only for a whole hemisphere */
    vao_evidence evidence[VAO_MAX_LAYERS]; /* the weights and counts are the same in each */
    vao_surroundings *surroundings;        /* one per triangle */
    /* If this is not null it gets the samples before they are dropped. It returns false on
     * failure. */
    bool (*keep)(void *keeper, const vao_traced *traced);
    void *keeper;
} vao_sampling;

/* A sample has the channels of each layer in turn. */
enum { VAO_MAX_SAMPLE_VALUES = VAO_MAX_LAYERS * VAO_MAX_CHANNELS };
static inline size_t vao_values_per_sample(const vao_measure *measure) {
    return (size_t)vao_layer_count(measure) * measure->channels;
}

bool vao_sampling_open(vao_task *task, const vao_tracer *tracer, const vao_elements *elements,
                       const vao_measure *measure, const vao_options *options,
                       vao_sampling *sampling);

/* Adds `counts[i]` samples to triangle i, going on in its sequence, and takes the task's progress
 * to `progress`. */
bool vao_trace_samples(vao_task *task, vao_sampling *sampling, const uint32_t *counts,
                       float progress);

/* Traces samples `first` and on of a series, between points in the plane of a sampled triangle. It
 * adds nothing to the evidence, and any thread may call it. */
void vao_trace_within(const vao_sampling *sampling, size_t triangle, const vec3 points[3],
                      uint32_t series, uint32_t first, uint32_t count, vao_sample *samples,
                      vao_sample_value *values);

/* A triangle that is all but buried may show at a corner, where no sample fell. This looks there.
 */
bool vao_trace_tips(vao_task *task, vao_sampling *sampling);

#endif
