/* The moments of a triangle are weighted sums over its samples. They are all that the fit needs. */
#ifndef VAO_MOMENTS_H
#define VAO_MOMENTS_H

#include "elements.h"
#include "measure/measure.h"

/* Well-spread rays have the variance of random ones, times this number over one ray's deviation. A
 * lower number leaves mottling, and lets triangles chase noise. A higher one blurs faint shade. */
#define VAO_SPREAD_DEVIATION 0.11F
/* In light, a few rays carry far more than the rest, so spreading them well keeps this fraction of
 * the variance. Less lets Add Detail chase noise over plain walls. */
#define VAO_LIGHT_NOISE 0.8F

/* A sample has four basis functions: its three barycentric coordinates, and the bump along the
 * diagonal of the triangle's quad. */
typedef struct {
    float products[10]; /* of two basis functions, times the weight; see `vao_product` */
    float weight, squared_weight;
    float variance; /* of a single ray, over all channels, times the weight */
    uint32_t count;
} vao_moments;

/* Every term of these sums is multiplied by the sample's weight. */
typedef struct {
    float loads[4]; /* the value times each basis function */
    float square;
    vec3 slope;
} vao_channel_moments;

/* The evidence holds the moments of all the baked triangles, for one layer of the measure. */
typedef struct {
    vao_moments *triangles;
    vao_channel_moments *channels; /* the stage's channels for each triangle */
    /* Laid out as `channels`: the lowest value of an exposed sample, or infinity. It is null unless
     * the measure has a display curve, under which an undershoot shows as a black corner. */
    float *lowest;
    uint32_t sample_rays;
    float least_noise; /* the floor of `vao_noise_fraction`, before it is divided by the rays */
} vao_evidence;

/* Opens empty evidence for each of the measure's layers. */
bool vao_evidence_open(vao_task *task, const vao_stage *stage, const vao_measure *measure,
                       uint32_t sample_rays, vao_evidence *layers);

/* The weighted sum of a triangle's samples, as a mean over the channels. */
float vao_level_sum(const vao_evidence *evidence, size_t channels, size_t triangle);

/* What a sample read in one channel. */
typedef struct {
    float value;
    vec3 slope; /* how the value grows as the normal tilts; may be zero */
} vao_sample_value;

/* The noise model of the fit and of Add Detail. This returns the variance of a sample's value, as a
 * fraction of the variance of one of its rays. Well-spread rays have less noise than random ones.
 * They gain the less, the fewer of them differ from the rest. */
static inline float vao_noise_fraction(const vao_evidence *evidence, float scale,
                                       float ray_variance) {
    float deviation = sqrtf(ray_variance / square(scale) + 1e-9F);
    return greater(lesser(VAO_SPREAD_DEVIATION / deviation, 1), evidence->least_noise) /
           (float)evidence->sample_rays;
}

static inline float vao_product(const vao_moments *moments, uint32_t i, uint32_t j) {
    static const uint8_t places[4][4] = {{0, 1, 2, 3}, {1, 4, 5, 6}, {2, 5, 7, 8}, {3, 6, 8, 9}};
    return moments->products[places[i][j]];
}

static inline float vao_load_sum(const vao_channel_moments *channel) {
    return channel->loads[0] + channel->loads[1] + channel->loads[2];
}

/* `barycentric` is in the stage's order of corners. `weight` is how much the sample matters, up to
 * 1. The caller counts the samples, since each stands for an equal part of the triangle. */
static inline void vao_add_sample(const vao_elements *elements, const vao_evidence *evidence,
                                  size_t triangle, const float barycentric[3],
                                  const vao_sample_value *values, float variance, float weight) {
    uint32_t k = elements->diagonals[triangle];
    float bump = k == VAO_NO_DIAGONAL ? 0 : barycentric[(k + 1) % 3] * barycentric[(k + 2) % 3];
    const float basis[4] = {barycentric[0], barycentric[1], barycentric[2], bump};
    vao_moments *moments = &evidence->triangles[triangle];
    float *product = moments->products;
    for (int i = 0; i < 4; i++) {
        for (int j = i; j < 4; j++) {
            *product++ += weight * basis[i] * basis[j];
        }
    }
    moments->weight += weight;
    moments->squared_weight += square(weight);
    moments->variance += weight * variance;
    size_t channels = elements->stage->channels;
    for (size_t channel = 0; channel < channels; channel++) {
        vao_channel_moments *sums = &evidence->channels[channels * triangle + channel];
        float load = weight * values[channel].value;
        for (int i = 0; i < 4; i++) {
            sums->loads[i] += load * basis[i];
        }
        sums->square += load * values[channel].value;
        sums->slope = along(sums->slope, values[channel].slope, weight);
    }
    for (size_t channel = 0; evidence->lowest && weight > 0.5F && channel < channels; channel++) {
        float *lowest = &evidence->lowest[channels * triangle + channel];
        *lowest = lesser(values[channel].value, *lowest);
    }
}

#endif
