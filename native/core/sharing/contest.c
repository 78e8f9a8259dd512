#include "contest.h"

#include "results.h"
#include "surface/one_sample.h"

enum { FANS = 8 };

/* The sums of a user's scores over its first fan, its first two, and so on. */
typedef struct {
    float sums[FANS];
} record;

/* The samples fall in the quarter of the triangle that lies at the corner, since a large triangle
 * may be light at one corner and dark at another. */
static vao_target target_at(const vao_sampling *sampling, const vao_part *part, uint32_t corner) {
    vao_target on = {.facet = vao_mesh_facet(&sampling->rays, part, corner / 3, false),
                     .traced = true,
                     .may_be_covered = true};
    on.edge = vao_longest_edge(on.facet.points);
    on.burial.large = on.facet.area > VAO_LARGE_AREA * square(part->reach);
    const vec3 tip = vao_transformed(&part->transform,
                                     vao_mesh_point(part->placement->mesh, corner / 3, corner % 3));
    for (int k = 0; k < 3; k++) {
        on.facet.points[k] = scaled(add(on.facet.points[k], tip), 0.5F);
    }
    return on;
}

/* Returns whether the user stays ahead of the rival after every fan, and stops once it does not.
 * The rival may be null. */
static bool race(const vao_sampling *sampling, const vao_part *part, vao_contest *contest,
                 const record *rival, record *own) {
    vao_target on = target_at(sampling, part, contest->corner);
    float sum = 0;
    for (uint32_t fan = 0; fan < FANS; fan++) {
        vao_sample sample;
        vao_sample_value value;
        vao_place_sample(on.facet.scatter, fan, sample.barycentric);
        vao_trace_sample(sampling, &on, fan, 1, &sample, &value);
        sum += value.value - (sample.exposure < VAO_OPEN_EXPOSURE ? 1.0F : 0.0F);
        own->sums[fan] = sum;
        contest->rays += VAO_FAN;
        if (rival && sum <= rival->sums[fan]) {
            return false;
        }
    }
    return true;
}

static float score_of(const record *whole) {
    return whole->sums[FANS - 1] / FANS;
}

static float full_score(const vao_sampling *sampling, const vao_part *part, vao_contest *contest) {
    record own;
    race(sampling, part, contest, NULL, &own);
    return score_of(&own);
}

void vao_score_listed(const vao_sampling *sampling, const vao_entrant *entrant,
                      vao_contest *contest) {
    contest->best_listed =
        greater(full_score(sampling, entrant->part, contest), contest->best_listed);
}

void vao_hold_contest(const vao_sampling *sampling, const vao_entrant *entrants, size_t count,
                      vao_contest *contest) {
    record best = {0};
    record own;
    const vao_part *darkest = NULL;
    float least = INFINITY;
    contest->best = -INFINITY;
    for (int listed = 1; listed >= 0; listed--) {
        contest->best_listed = contest->best;
        for (uint32_t i = 0; i < count; i++) {
            if (entrants[i].listed != listed) {
                continue;
            }
            if (race(sampling, entrants[i].part, contest, listed ? NULL : &best, &own) &&
                score_of(&own) > contest->best) {
                best = own;
                contest->best = score_of(&own);
                contest->winner = i;
            }
            if (own.sums[0] > 0 && own.sums[0] < least) {
                least = own.sums[0];
                darkest = entrants[i].part;
            }
        }
    }
    const float score = darkest ? full_score(sampling, darkest, contest) : -1;
    contest->darkest = score >= 0 ? lesser(score, contest->best) : contest->best;
}
