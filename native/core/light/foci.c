/* The votes are halved again and again. Each group then gets one focus, or one for each band of
 * radiance, or those of its two halves: whichever makes its votes the most likely. The cost of a
 * focus is its share times the logarithm of the area that each unit of that share is spread over.
 */
#include "foci.h"

/* No axis of a focus has less than this fraction of the variance along all three. */
#define THINNEST 0.002
/* Each band is this many times as dim as the last. Nested foci suit the wall behind a lamp. */
#define BAND_RATIO 6.0F
/* Each further focus costs time, so it must gain this much for each unit of its group's share, */
#define GAIN_FOR_A_SHARE 0.05
/* and as much as this many votes would gain by chance. */
#define GAIN_IN_VOTES 4
/* A focus whose votes have less variance than this is not worth its rays. */
#define LEAST_VARIANCE 20.0F

enum { BANDS = 4, MOST_DEPTH = 60 };

/* Sums over votes, each weighted by its share. Positions count from the group's first vote. */
typedef struct {
    double share, squared_shares, variance;
    double first[3], second[3][3];
} moments;

static void add_vote(moments *sums, const vao_vote *vote, vec3 origin) {
    const vec3 offset = subtract(vote->position, origin);
    const double at[3] = {offset.x, offset.y, offset.z};
    sums->share += vote->share;
    sums->variance += vote->variance;
    sums->squared_shares += (double)vote->share * vote->share;
    for (int i = 0; i < 3; i++) {
        sums->first[i] += vote->share * at[i];
        for (int k = 0; k <= i; k++) {
            sums->second[i][k] += vote->share * at[i] * at[k];
        }
        sums->second[i][i] += vote->share * ((double)vote->spread * vote->spread + 1e-14);
    }
}

/* Returns the cost of the focus. */
static double fit(const moments *sums, vec3 origin, vao_fitted_focus *fitted) {
    double mean[3];
    double covariance[3][3] = {0};
    for (int i = 0; i < 3; i++) {
        mean[i] = sums->first[i] / sums->share;
        for (int k = 0; k <= i; k++) {
            covariance[i][k] = sums->second[i][k] / sums->share - mean[i] * mean[k];
        }
    }
    const double trace = covariance[0][0] + covariance[1][1] + covariance[2][2];
    double minors = 0;
    for (int i = 0; i < 3; i++) {
        covariance[i][i] += THINNEST * trace;
        for (int k = 0; k < i; k++) {
            minors += covariance[i][i] * covariance[k][k] - covariance[i][k] * covariance[i][k];
        }
    }
    const vec3 centre = add(origin, (vec3){(float)mean[0], (float)mean[1], (float)mean[2]});
    fitted->focus = vao_focus_of(centre, (const double (*)[3])covariance);
    fitted->area = (float)(4 * VAO_PI * sqrt(minors));
    fitted->share = (float)sums->share;
    fitted->variance = (float)sums->variance;
    return sums->share * log(fitted->area / sums->share);
}

static float coordinate_of(vec3 point, int axis) {
    return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
}

/* Parts the votes at the middle of their box's longest side, and returns where. */
static size_t halve(vao_vote *votes, size_t begin, size_t end) {
    vec3 low = votes[begin].position;
    vec3 high = low;
    for (size_t i = begin; i < end; i++) {
        low = lowest(low, votes[i].position);
        high = highest(high, votes[i].position);
    }
    const vec3 size = subtract(high, low);
    const int axis = size.x == largest_coordinate(size) ? 0 : size.y >= size.z ? 1 : 2;
    const float middle = coordinate_of(along(low, size, 0.5F), axis);
    for (size_t i = begin; i < end; i++) {
        if (coordinate_of(votes[i].position, axis) < middle) {
            vao_vote moved = votes[i];
            votes[i] = votes[begin];
            votes[begin++] = moved;
        }
    }
    return begin;
}

/* Up to one focus for each band. */
typedef struct {
    vao_fitted_focus items[BANDS];
    size_t count;
    double cost;
    double penalty; /* for one more focus, if it has only one */
} nest;

static nest nest_of(const vao_vote *votes, size_t begin, size_t end, int bands) {
    float brightest = 0;
    for (size_t i = begin; i < end; i++) {
        brightest = greater(votes[i].radiance, brightest);
    }
    moments sums[BANDS] = {0};
    for (size_t i = begin; i < end; i++) {
        int band = 0;
        for (float raised = votes[i].radiance * BAND_RATIO; band + 1 < bands && raised < brightest;
             band++) {
            raised *= BAND_RATIO;
        }
        add_vote(&sums[band], &votes[i], votes[begin].position);
    }
    nest made = {0};
    for (int band = 0; band < bands; band++) {
        if (sums[band].share > 0) {
            vao_fitted_focus *fitted = &made.items[made.count++];
            *fitted = (vao_fitted_focus){.begin = begin, .end = end};
            made.cost += fit(&sums[band], votes[begin].position, fitted);
            made.penalty = GAIN_FOR_A_SHARE * sums[band].share +
                           GAIN_IN_VOTES * sums[band].squared_shares / sums[band].share;
        }
    }
    return made;
}

/* Appends the best foci for a group, and returns their cost.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static double add_foci(vao_vote *votes, size_t begin, size_t end, int depth, vao_foci *foci) {
    nest best = nest_of(votes, begin, end, 1);
    const size_t first = foci->count;
    if (best.items[0].variance >= LEAST_VARIANCE && depth < MOST_DEPTH) {
        const double penalty = best.penalty;
        nest nested = nest_of(votes, begin, end, BANDS);
        nested.cost += penalty * (double)(nested.count - 1);
        best = nested.cost < best.cost ? nested : best;
        const size_t middle = halve(votes, begin, end);
        if (middle > begin && middle < end) {
            double cost = penalty + add_foci(votes, begin, middle, depth + 1, foci);
            cost += add_foci(votes, middle, end, depth + 1, foci);
            if (cost < best.cost) {
                return cost;
            }
        }
    }
    memcpy(&foci->items[first], best.items, best.count * sizeof *best.items);
    foci->count = first + best.count;
    return best.cost;
}

bool vao_fit_foci(vao_task *task, vao_votes *votes, size_t openings, vao_foci *foci) {
    vao_foci all = {VAO_NEW(task, vao_fitted_focus, votes->count), 0};
    if (all.items && openings > 0) {
        add_foci(votes->votes, 0, openings, 0, &all);
    }
    if (all.items && votes->count > openings) {
        add_foci(votes->votes, openings, votes->count, 0, &all);
    }
    *foci = (vao_foci){all.items, 0};
    for (size_t i = 0; i < all.count; i++) {
        foci->items[foci->count] = all.items[i];
        foci->count += all.items[i].variance >= LEAST_VARIANCE;
    }
    return vao_task_continues(task);
}

typedef struct {
    const vao_light *light;
    const vao_probes *probes;
    const vao_votes *votes;
    const vao_fitted_focus **targets; /* one for each fan */
} aiming;

static void fan_at_focus(const void *context, size_t number, uint32_t bits, vao_receiver *from,
                         vao_fan *fan) {
    const aiming *work = context;
    const vao_fitted_focus *target = work->targets[number];
    const vao_vote *vote =
        &work->votes->votes[target->begin + bits % (target->end - target->begin)];
    *from = vao_receiver_of(work->light->tracer->stage, &work->probes->sites.points[vote->witness]);
    from->origin = vote->seen_from;
    from->facing = unit_or(subtract(target->focus.centre, from->origin), from->facing);
    const vao_guide_cell cell = {VAO_FAN, 1, {&target->focus}, {1}};
    vao_aim aim;
    vao_take_aim(&cell, from, &aim);
    vao_aim_fan(&aim, from, 0, mix_bits(bits, 0), fan);
}

/* Each focus gets points by the root of its share. */
bool vao_sow_foci(vao_task *task, const vao_light *light, const vao_probes *probes,
                  const vao_votes *votes, const vao_foci *foci, size_t count, vao_sown *sown) {
    const size_t most = count / VAO_FAN;
    aiming work = {light, probes, votes, VAO_NEW(task, const vao_fitted_focus *, most)};
    if (!work.targets) {
        return false;
    }
    /* Foci that give the probes little of their light leave some of the points unused. */
    double total = 0;
    for (size_t i = 0; i < foci->count; i++) {
        total += sqrtf(foci->items[i].share);
    }
    total = fmax(total, 2 * sqrt((double)probes->sites.count));
    size_t fans = 0;
    double due = 0;
    for (size_t i = 0; i < foci->count; i++) {
        for (due += sqrtf(foci->items[i].share) / total * (double)most;
             (double)fans < due && fans < most; fans++) {
            work.targets[fans] = &foci->items[i];
        }
    }
    bool sowed = vao_sow(task, light, (vao_sower){fan_at_focus, &work, fans, VAO_FAN, false}, sown);
    vao_free(task, work.targets);
    return sowed;
}
