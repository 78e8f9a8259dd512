/* The rays that method SURFACE casts: an endless, well-spread sequence of samples on a triangle. */
#ifndef VAO_SURFACE_RAYS_H
#define VAO_SURFACE_RAYS_H

#include "stage/stage.h"
#include "trace/patterns.h"

typedef struct {
    const vao_stage *stage;
    const vao_directions *sequence;
    uint32_t seed, sample_fans;
} vao_surface_rays;

/* How one triangle's samples are spread over it. */
typedef struct {
    uint32_t bits;
    int apex; /* the corner opposite the shortest edge */
} vao_scatter;

/* A triangle, ready to be sampled. */
typedef struct {
    vao_scatter scatter;
    vec3 points[3];
    vao_frame frame; /* round the side that is baked */
    float area, longest_edge, lift;
    bool usable; /* false with neither area nor normals */
} vao_facet;

static inline uint32_t vao_sample_fans(const vao_options *options) {
    return options->rays ? (options->rays + VAO_FAN - 1) / VAO_FAN : 1;
}

bool vao_surface_rays_open(vao_task *task, const vao_stage *stage, const vao_options *options,
                           vao_surface_rays *rays);

vao_scatter vao_scatter_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle,
                           const vec3 points[3]);
vao_facet vao_facet_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle);

/* A sample's barycentric position: a Kronecker sequence, whose golden-ratio axis runs along a thin
 * triangle. It stays a little inside, so that no origin lies in a wall that meets an edge. */
static inline void vao_sample_shares(vao_scatter scatter, uint32_t sample, float shares[3]) {
    const float margin = 0.0005F;
    float from_apex = sqrtf(fraction(scatter.bits + sample * 0x9E3779B9U));
    float across = fraction(scatter.bits * 0x2C1B3C6DU + sample * 0x6A09E667U);
    shares[scatter.apex] = margin + (1 - 3 * margin) * (1 - from_apex);
    shares[(scatter.apex + 1) % 3] = margin + (1 - 3 * margin) * from_apex * across;
    shares[(scatter.apex + 2) % 3] = margin + (1 - 3 * margin) * from_apex * (1 - across);
}

/* Sets up fan `number`, below `sample_fans`, of a sample. Returns its directions round +Z. */
const vao_directions *vao_surface_fan(const vao_surface_rays *rays, const vao_facet *facet,
                                      uint32_t sample, uint32_t number, vao_fan *fan);

#endif
