/* The lightest of many noisy values is too light, and more so with each further vote. So the votes
 * are averaged, with a weight that falls steeply below the lightest. Thousands of dark votes could
 * still outweigh one light one, so the result is also kept as near to it as noise can explain. The
 * same holds for the darkest, the other way round. */
#include "tally.h"

#include "trace/patterns.h"

/* A vote that is this many standard deviations behind has 1/e of the weight. Votes that differ only
 * by noise then are biased by at most one deviation over this number. */
#define SOFTNESS 2.0F

/* Returns the standard deviation of a finished value of one half. The figures were measured between
 * two seeds on the benchmark's models. */
static float noise_of(const vao_options *options) {
    static const float by_quality[] = {
        [VAO_QUALITY_DRAFT] = 0.03F, [VAO_QUALITY_NORMAL] = 0.02F, [VAO_QUALITY_HIGH] = 0.008F};
    /* Well-spread rays have about half the deviation of random ones. */
    return options->method == VAO_METHOD_VERTEX ? 0.25F / sqrtf((float)vao_pattern_size(options))
                                                : by_quality[options->quality];
}

vao_tally_rule vao_common_rule(const vao_options *options, size_t channel) {
    const vao_measure measure = vao_measure_of(options);
    const vao_winner winner = measure.is_light                ? VAO_DARKEST
                              : measure.shades >> channel & 1 ? VAO_LIGHTEST
                                                              : VAO_MEAN;
    return (vao_tally_rule){winner, measure.most == measure.scale, measure.scale,
                            noise_of(options)};
}

float vao_noise_at(const vao_tally_rule *rule, float value) {
    value /= rule->scale;
    return 2 * rule->scale * rule->noise *
           sqrtf(greater(value * (rule->bounded ? 1 - value : 0.5F), 0));
}

/* Maps a value to a scale on which the noise is about 1 everywhere. */
static float in_deviations(const vao_tally_rule *rule, float value) {
    value /= rule->scale;
    float root = sqrtf(greater(value, 0));
    return 0.75F * (rule->bounded ? root - sqrtf(greater(1 - value, 0)) : 2 * root) / rule->noise;
}

void vao_tally_add(const vao_tally_rule *rule, vao_tally *tally, float value) {
    const bool leads = tally->votes == 0 || (float)rule->winner * (value - tally->leader) > 0;
    float weight = 1;
    if (rule->winner != VAO_MEAN && tally->votes > 0 && value != tally->leader) {
        float apart = in_deviations(rule, value) - in_deviations(rule, tally->leader);
        *(leads ? &tally->weight : &weight) *= expf(-fabsf(apart) / SOFTNESS);
    }
    tally->leader = leads ? value : tally->leader;
    tally->weight += weight;
    tally->mean += (value - tally->mean) * (weight / tally->weight);
    tally->votes++;
}

float vao_tally_value(const vao_tally_rule *rule, const vao_tally *tally) {
    if (rule->winner == VAO_MEAN || tally->votes < 2) {
        return tally->mean;
    }
    /* The largest of so many normal deviates is expected to stray this far at most. */
    const float stray = sqrtf(2 * logf((float)tally->votes));
    const float farthest =
        tally->leader - (float)rule->winner * stray * vao_noise_at(rule, tally->leader);
    return lesser(greater(tally->mean, lesser(farthest, tally->leader)),
                  greater(farthest, tally->leader));
}
