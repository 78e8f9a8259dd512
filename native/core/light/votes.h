/* Finds the places where light comes from that would make the probes noisy. */
#ifndef VAO_VOTES_H
#define VAO_VOTES_H

#include "probes.h"

typedef struct {
    vec3 position;
    float spread; /* the standard deviation of the region that it stands for */
    float radiance;
    /* The fraction of a probe's light that comes from there, summed over all probes; and the same
     * sum of the variance that a cosine-weighted ray gets from it, relative to that light. */
    float share, variance;
    uint32_t witness; /* a probe that lies near a spot from which it is seen */
    vec3 seen_from;   /* that spot */
} vao_vote;

/* A list that grows. Start from zeros. */
typedef struct {
    vao_vote *votes;
    size_t count;
} vao_votes;

/* Appends the openings that the probes' outliers pass, such as windows and doors. */
bool vao_vote_for_openings(vao_task *task, const vao_light *light, const vao_probes *probes,
                           vao_votes *votes);

/* Appends those of the directly lit points that outshine the spots which see them. */
bool vao_vote_for_patches(vao_task *task, const vao_light *light, const vao_probes *probes,
                          const vao_cache *lit, vao_votes *votes);

#endif
