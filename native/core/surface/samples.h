/* Traces surface samples and keeps what each saw, in a few bytes. */
#ifndef VAO_SAMPLES_H
#define VAO_SAMPLES_H

#include "burial.h"
#include "surface_rays.h"

#define VAO_SLOPE_STEPS 100.0F

typedef struct {
    uint16_t occlusion; /* in 65535ths */
    uint8_t buried;     /* share of its rays, in 255ths */
    uint8_t cut;        /* how likely what buries it cuts the surface nearby, in 255ths */
    bool shallow;       /* all that buries it is close above it */
    int8_t slope[3];    /* in VAO_SLOPE_STEPS to the unit */
} vao_sample;

/* Samples of a run of triangles. Those of its i-th are from starts[i] up to starts[i + 1]. */
typedef struct {
    size_t first_triangle, triangle_count;
    uint32_t *starts;
    vao_sample *samples;
} vao_round;

typedef struct {
    const vao_tracer *tracer;
    vao_surface_rays rays;
    vao_round pilot; /* covers every baked triangle */
    bool *indoors;   /* 1 a triangle: it is in a room whose faces look outward */
} vao_sampling;

/* Pilot samples of a triangle that later rounds build on. Those indoors judged burial wrongly. */
static inline uint32_t vao_kept_samples(const vao_sampling *sampling, size_t triangle) {
    const uint32_t *starts = sampling->pilot.starts;
    return sampling->indoors[triangle] ? 0 : starts[triangle + 1] - starts[triangle];
}

static inline float vao_sample_occlusion(vao_sample sample) {
    return (float)sample.occlusion / UINT16_MAX;
}

static inline float vao_sample_buried(vao_sample sample) {
    return (float)sample.buried / UINT8_MAX;
}

/* Its weight in the fit. Only near the cut can a buried sample darken anything that shows. */
static inline float vao_sample_weight(vao_sample sample) {
    return vao_exposure(vao_sample_buried(sample) * (float)sample.cut / UINT8_MAX);
}

/* Allocates and fills the round's samples. A round after the pilot goes on from the kept ones. */
bool vao_trace_round(vao_task *task, const vao_sampling *sampling, vao_round *round);

/* Steps to the part that holds `triangle`, from one at or before it. */
static inline const vao_part *vao_part_from(const vao_part *part, size_t triangle) {
    while (triangle >= vao_part_triangle_end(part)) {
        part++;
    }
    return part;
}

#endif
