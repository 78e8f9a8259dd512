/* Probes stand for all that will be lit: the baked surface, and the cache's points. One fan from
 * each tells roughly how much light it gets, and which of its rays bring far more than the rest. */
#ifndef VAO_PROBES_H
#define VAO_PROBES_H

#include "sowing.h"

/* A ray stands out if its radiance is over this many times the light of its receiver. */
#define VAO_OUTLIER_RATIO 3.0F

typedef struct {
    float direct;
    float gathered; /* the mean of its fan */
    float area;     /* the surface that it stands for */
    /* Its brightest ray. */
    vec3 direction;
    float distance, radiance;
} vao_probe_light;

typedef struct {
    vao_cache sites;
    vao_probe_light *lights; /* one for each site */
    /* The sites are parted into cells, which become those of the guide. */
    size_t cell_count;
    uint64_t *cell_keys;
    uint32_t *cell_starts; /* cell_count + 1 */
    float *cell_means;     /* of `gathered` */
    float darkness;        /* light below this is too faint for its noise to matter */
} vao_probes;

/* Puts probes at the origins and at as many of the points. The cache must hold direct light. */
bool vao_probe_stage(vao_task *task, const vao_light *light, const vao_sown *origins,
                     const vao_sown *points, vao_probes *probes);

/* The light that a quarter of the lit probes lie below, and that which a tenth lie above. Both are
 * 0 if none is lit. */
bool vao_find_levels(vao_task *task, const vao_probes *probes, float *dim, float *bright);

/* The mean gathered light of the cell that a spot lies in. */
float vao_gathered_near(const vao_probes *probes, const vao_receiver *receiver);

/* The light of a probe without its outliers, given the mean of its cell. The lower of the two
 * estimates holds both for a probe that had a lucky ray, and for a dark one in a bright cell. */
static inline float vao_usual_light(const vao_probes *probes, size_t probe, float cell_mean) {
    const vao_probe_light *seen = &probes->lights[probe];
    return seen->direct + lesser(seen->gathered, cell_mean) + probes->darkness;
}

#endif
