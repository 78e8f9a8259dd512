/* Makes one value of the many that a corner gets from the users of its mesh, one vote at a time. */
#ifndef VAO_TALLY_H
#define VAO_TALLY_H

#include "measure/measure.h"

typedef struct {
    bool lightest; /* whether the lightest vote wins, and not the mean */
    bool bounded;  /* whether values end at the scale, with no noise at either end */
    float scale;   /* that of the measure */
    float noise;   /* the standard deviation of a baked value of one half, over the scale */
} vao_tally_rule;

/* A tally starts as zeros. */
typedef struct {
    float lightest, mean, weight;
    uint32_t votes;
} vao_tally;

/* Returns the rule for one channel. The lightest vote wins in a channel of light and shade. In any
 * other, only the mean makes sense. */
vao_tally_rule vao_common_rule(const vao_options *options, size_t channel);

void vao_tally_add(const vao_tally_rule *rule, vao_tally *tally, float value);

/* Votes that are all the same give exactly that value. */
float vao_tally_value(const vao_tally_rule *rule, const vao_tally *tally);

/* Returns the standard deviation of a baked value. */
float vao_noise_at(const vao_tally_rule *rule, float value);

#endif
