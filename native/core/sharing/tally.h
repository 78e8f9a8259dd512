/* Makes one value of the many that a corner gets from the users of its mesh, one vote at a time. */
#ifndef VAO_TALLY_H
#define VAO_TALLY_H

#include "measure/measure.h"

/* Which vote wins. The number is the direction in which it lies from the others. */
typedef enum { VAO_DARKEST = -1, VAO_MEAN, VAO_LIGHTEST } vao_winner;

typedef struct {
    vao_winner winner;
    bool bounded; /* whether values end at the scale, with no noise at either end */
    float scale;  /* that of the measure */
    float noise;  /* the standard deviation of a baked value of one half, over the scale */
} vao_tally_rule;

/* A tally starts as zeros. */
typedef struct {
    float leader; /* the vote that wins so far */
    float mean, weight;
    uint32_t votes;
} vao_tally;

/* Returns the rule for one channel, by which a mesh shows only what all its users have. That is the
 * lightest shade, and the darkest light of lamps. For other maps, only the mean makes sense. */
vao_tally_rule vao_common_rule(const vao_options *options, size_t channel);

void vao_tally_add(const vao_tally_rule *rule, vao_tally *tally, float value);

/* Votes that are all the same give exactly that value. */
float vao_tally_value(const vao_tally_rule *rule, const vao_tally *tally);

/* Returns the standard deviation of a baked value. */
float vao_noise_at(const vao_tally_rule *rule, float value);

#endif
