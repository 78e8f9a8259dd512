/* Regularised least squares, after Kavan, Bargteil and Sloan, "Least Squares Vertex Baking", 2011.
 *
 * Beside the priors of priors.c, the unknowns of a cluster are tied: they differ by what the tilt
 * of their normals predicts, the more surely the fewer rays they have. That lets the facets of a
 * dense flat-shaded mesh pool their rays without being blurred into one.
 */
#include "fit.h"

#include "base/grouping.h"
#include "priors.h"

#include <string.h>

/* A cluster's ties weigh as much as this many rays, and half as much at this squared tilt. */
#define TIE_RAYS 400.0F
#define TIE_HALF_TILT 0.02F
#define SETTLED 2e-3F

enum { CHUNK = 2048, MOST_SWEEPS = 60 };

/* One corner of a triangle: how the two others enter its unknown's equation. */
typedef struct {
    uint32_t unknowns[2];
    float weights[2];
} coupling;

/* value = keep * (load - couplings) + pull * (the cluster's common value + offset) */
typedef struct {
    float load, keep, pull, offset;
    float vote;    /* this unknown's share in the common value, over its diagonal */
    float inertia; /* weight of its own last value, which makes sweeping in chunks converge */
    float least, most;
} equation;

typedef struct {
    const vao_topology *topology;
    const vao_moments *moments;
    vao_groups corners; /* by unknown; a member is 3 * triangle + k */
    coupling *couplings;
    equation *equations;
    const float *means; /* 1 a cluster */
    float *values, *last_values;
    float *chunk_changes;
} solving;

typedef struct {
    float weight, ray_weight;
    vec3 slope; /* times the weight */
} neighbourhood;

/* Fills the unknown's couplings, load and inertia, and leaves its diagonal in `keep`. */
static neighbourhood gather(const solving *solve, uint32_t unknown, uint32_t first, uint32_t end) {
    neighbourhood around = {0};
    equation sums = {.most = 1};
    float brightest = INFINITY;
    float darkest = -INFINITY;
    for (uint32_t i = solve->corners.starts[unknown]; i < solve->corners.starts[unknown + 1]; i++) {
        uint32_t triangle = solve->corners.members[i] / 3;
        uint32_t k = solve->corners.members[i] % 3;
        const vao_moments *moments = &solve->moments[triangle];
        for (uint32_t side = 0; side < 2; side++) {
            uint32_t other = solve->topology->triangle_unknowns[triangle].of[(k + 1 + side) % 3];
            float weight = moments->opposite[(k + 2 - side) % 3];
            if (other == unknown) {
                sums.keep += weight;
                weight = 0;
            }
            solve->couplings[i].unknowns[side] = other;
            solve->couplings[i].weights[side] = weight;
            sums.inertia += other < first || other >= end ? fabsf(weight) / 2 : 0;
        }
        float weight = vao_moments_weight(moments);
        /* Beside a step the best fit overshoots, and then rings. So a value may pass its brightest
         * and its darkest triangle only as far as their own samples suggest. */
        if (moments->mean < brightest) {
            brightest = moments->mean;
            sums.least = greater(brightest - moments->leeway, 0);
        }
        if (moments->mean > darkest) {
            darkest = moments->mean;
            sums.most = lesser(darkest + moments->leeway, 1);
        }
        sums.keep += moments->own[k];
        sums.load += moments->load[k];
        around.weight += weight;
        around.ray_weight += weight * moments->noise;
        around.slope = along(around.slope, moments->slope, weight);
    }
    sums.keep = greater(sums.keep, 0) + sums.inertia + 1e-36F;
    sums.pull = around.ray_weight;
    solve->equations[unknown] = sums;

    return around;
}

/* Ties each unknown to the cluster's common value, and eliminates that from the system. */
static void tie_cluster(const solving *solve, size_t cluster, vec3 normal, vec3 slope) {
    const vao_topology *topology = solve->topology;
    uint32_t first = topology->cluster_starts[cluster];
    uint32_t end = topology->cluster_starts[cluster + 1];
    float votes = 1e-36F;
    float offsets = 0;
    for (uint32_t unknown = first; unknown < end; unknown++) {
        equation *own = &solve->equations[unknown];
        vec3 tilt = subtract(topology->normals[unknown], normal);
        float diagonal = own->keep;
        float tie =
            end - first > 1 ? own->pull * TIE_RAYS / (1 + dot(tilt, tilt) / TIE_HALF_TILT) : 0;
        own->keep = 1 / (diagonal + tie);
        own->pull = tie * own->keep;
        own->offset = dot(tilt, slope);
        votes += diagonal * own->pull;
        offsets += diagonal * own->pull * own->offset;
    }
    for (uint32_t unknown = first; unknown < end; unknown++) {
        solve->equations[unknown].vote = solve->equations[unknown].pull / votes;
        solve->equations[unknown].offset -= offsets / votes;
    }
}

static void assemble(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    const uint32_t *starts = solve->topology->cluster_starts;
    solve->chunk_changes[begin / CHUNK] = INFINITY;
    for (size_t cluster = begin; cluster < end; cluster++) {
        float weight = 1e-36F;
        vec3 normal = {0};
        vec3 slope = {0};
        for (uint32_t unknown = starts[cluster]; unknown < starts[cluster + 1]; unknown++) {
            neighbourhood around = gather(solve, unknown, starts[begin], starts[end]);
            weight += around.weight;
            normal = along(normal, solve->topology->normals[unknown], around.weight);
            slope = add(slope, around.slope);
            solve->values[unknown] = solve->means[cluster];
        }
        tie_cluster(solve, cluster, scaled(normal, 1 / weight), scaled(slope, 1 / weight));
    }
}

/* Projected Gauss-Seidel within a chunk. Other chunks are read as the last sweep left them, so
 * the order in which threads take chunks does not matter. */
static void sweep(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const solving *solve = context;
    const uint32_t *starts = solve->topology->cluster_starts;
    const uint32_t first = starts[begin];
    const uint32_t count = starts[end] - first;
    const float *last = solve->last_values;
    float *values = solve->values;
    memcpy(values + first, last + first, count * sizeof(float));
    if (solve->chunk_changes[begin / CHUNK] <= SETTLED) {
        return;
    }
    float change = 0;
    for (size_t cluster = begin; cluster < end; cluster++) {
        float common = 0;
        for (uint32_t unknown = starts[cluster]; unknown < starts[cluster + 1]; unknown++) {
            const equation *own = &solve->equations[unknown];
            float rest = own->load + own->inertia * last[unknown];
            for (uint32_t i = solve->corners.starts[unknown];
                 i < solve->corners.starts[unknown + 1]; i++) {
                const coupling *to = &solve->couplings[i];
                const float *a = to->unknowns[0] - first < count ? values : last;
                const float *b = to->unknowns[1] - first < count ? values : last;
                rest -= to->weights[0] * a[to->unknowns[0]] + to->weights[1] * b[to->unknowns[1]];
            }
            common += own->vote * rest;
            values[unknown] = own->keep * rest;
        }
        for (uint32_t unknown = starts[cluster]; unknown < starts[cluster + 1]; unknown++) {
            const equation *own = &solve->equations[unknown];
            float value = values[unknown] + own->pull * (common + own->offset);
            values[unknown] = lesser(greater(value, own->least), own->most);
            change = greater(fabsf(values[unknown] - last[unknown]), change);
        }
    }
    solve->chunk_changes[begin / CHUNK] = change;
}

static bool relax(vao_task *task, solving *solve) {
    size_t clusters = solve->topology->cluster_count;
    float change = 1;
    for (int sweeps = 0; sweeps < MOST_SWEEPS && change > SETTLED; sweeps++) {
        float *last = solve->values;
        solve->values = solve->last_values;
        solve->last_values = last;
        if (!vao_parallel(task, clusters, CHUNK, sweep, solve)) {
            return false;
        }
        change = 0;
        for (size_t chunk = 0; chunk * CHUNK < clusters; chunk++) {
            change = greater(solve->chunk_changes[chunk], change);
        }
    }
    return true;
}

bool vao_fit(vao_task *task, const vao_stage *stage, const vao_topology *topology,
             vao_moments *moments) {
    size_t triangles = stage->baked.triangles;
    size_t unknowns = topology->unknown_count;
    solving solve = {.topology = topology, .moments = moments};
    solve.means = vao_add_priors(task, stage, topology, moments);
    if (!solve.means || !vao_group_by_key(task, (const uint32_t *)topology->triangle_unknowns,
                                          3 * triangles, unknowns, &solve.corners)) {
        return false;
    }
    solve.couplings = VAO_NEW(task, coupling, 3 * triangles);
    solve.equations = VAO_NEW(task, equation, unknowns);
    solve.values = VAO_NEW(task, float, unknowns);
    solve.last_values = VAO_NEW(task, float, unknowns);
    solve.chunk_changes = VAO_NEW(task, float, topology->cluster_count / CHUNK + 1);
    if (!vao_parallel(task, topology->cluster_count, CHUNK, assemble, &solve)) {
        return false;
    }
    vao_free(task, moments);
    if (!relax(task, &solve)) {
        return false;
    }
    for (size_t unknown = 0; unknown < unknowns; unknown++) {
        solve.values[unknown] = 1 - solve.values[unknown];
    }
    vao_stage_deliver(stage, solve.values, topology->corner_unknowns);
    return true;
}
