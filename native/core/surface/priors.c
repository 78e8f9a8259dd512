/* Stiffnesses are shares of the triangle's weight, so none depends on its size. */
#include "priors.h"

/* A twelfth would lump the mass matrix, which blurs. A little keeps the system well posed. */
#define EDGE_STIFFNESS 0.002F
#define EDGE_STIFFNESS_BY_NOISE 250.0F /* times the noise squared */
#define EDGE_STEP 0.05F                /* a step this clear halves that */
/* Where the shade barely changes, the eye finds the least mottling, and blur costs nothing. */
#define CALM_STIFFNESS 20.0F /* times the noise */
#define CALM_STEP 0.03F

/* Leeway, as a share of the relief that a triangle's samples show, and a little more. */
#define LEEWAY_BY_RELIEF 1.1F
#define LEAST_LEEWAY 0.002F
#define FEW_RAYS (1.0F / 60)

#define THIN 4.0F /* length over height */
#define SLIVER_BLUR 0.05F
#define MOST_SLIVER_STIFFNESS 2.0F
#define SLIVER_STEP 0.04F
#define BEVEL_TURN 0.07F

#define BORROWED_STIFFNESS 0.02F
#define BURIED 0.05F /* weight, as a share of what the triangle would have in the open */

enum { CHUNK = 2048 };

typedef struct {
    const vao_stage *stage;
    const vao_topology *topology;
    vao_moments *moments;
    float *means, *weights; /* 1 a cluster */
} stiffening;

typedef struct {
    vec3 points[3];
    float means[3];
    float weight, area;
    float best_known; /* the greatest weight round one of its corners */
} patch;

static void find_means(const stiffening *all) {
    for (size_t triangle = 0; triangle < all->stage->baked.triangles; triangle++) {
        const vao_moments *moments = &all->moments[triangle];
        for (int k = 0; k < 3; k++) {
            uint32_t cluster = vao_cluster_of(all->topology, triangle, k);
            all->means[cluster] += moments->load[k];
            all->weights[cluster] += vao_corner_weight(moments, k);
        }
    }
    for (size_t cluster = 0; cluster < all->topology->cluster_count; cluster++) {
        all->means[cluster] = clamp01(all->means[cluster] / (all->weights[cluster] + 1e-36F));
    }
}

/* Adds stiffness * (the sum of shares[k] * value[k])^2 to what the fit makes least. */
static void add_prior(vao_moments *moments, const float shares[3], float stiffness) {
    vao_moments_add(moments, shares, 0, stiffness);
}

static void find_leeway(vao_moments *moments, float weight, float area) {
    moments->mean = (moments->load[0] + moments->load[1] + moments->load[2]) / weight;
    float relief = 0;
    for (int k = 0; k < 3; k++) {
        /* The mean weighted toward a corner moves a quarter of the way to that corner's value. */
        float toward = moments->load[k] / vao_corner_weight(moments, k);
        relief = greater(4 * fabsf(toward - moments->mean), relief);
    }
    bool unsure = moments->noise > FEW_RAYS || weight < BURIED * area;
    moments->leeway = unsure ? 1 : LEEWAY_BY_RELIEF * relief + LEAST_LEEWAY;
}

/* Smooths away noise and spares clear steps. A triangle just under another surface, beside an
 * exposed one, takes that one's values in place of its black, since a hair of it often shows. */
static void stiffen_edges(const patch *own, vao_moments *moments) {
    static const float edges[3][3] = {{0, 1, -1}, {-1, 0, 1}, {1, -1, 0}};
    float by_noise = EDGE_STIFFNESS_BY_NOISE * square(moments->noise);
    float borrowed = moments->shallow *
                     greater(lesser(own->area, 4 * own->best_known) - own->weight / BURIED, 0);
    for (int k = 0; k < 3; k++) {
        float step = own->means[(k + 1) % 3] - own->means[(k + 2) % 3];
        float stiffness = EDGE_STIFFNESS + by_noise / (1 + square(step / EDGE_STEP)) +
                          CALM_STIFFNESS * moments->noise / (1 + square(square(step / CALM_STEP)));
        add_prior(moments, edges[k], own->weight * stiffness + borrowed * BORROWED_STIFFNESS);
    }
}

/* Blurs across a thin triangle by a share of its length, as the fit must along it anyway. Otherwise
 * a fan of them shows streaks. A bevel is spared: the values on its two sides truly differ. */
static void stiffen_sliver(const stiffening *all, size_t triangle, const patch *own) {
    const vec3 *points = own->points;
    int apex = 0;
    float longest = 1e-30F; /* squared */
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(points[(k + 1) % 3], points[(k + 2) % 3]);
        apex = dot(edge, edge) > longest ? k : apex;
        longest = greater(dot(edge, edge), longest);
    }
    if (longest < THIN * 2 * own->area) {
        return;
    }
    float thinness = longest / (2 * own->area + 1e-4F * longest);
    int from = (apex + 1) % 3;
    int to = (apex + 2) % 3;
    float foot =
        dot(subtract(points[apex], points[from]), subtract(points[to], points[from])) / longest;
    float shares[3];
    shares[apex] = 1;
    shares[from] = foot - 1;
    shares[to] = -foot;
    vec3 turn = {0};
    float step = 0;
    for (int k = 0; k < 3; k++) {
        uint32_t unknown = all->topology->triangle_unknowns[triangle].of[k];
        turn = along(turn, all->topology->normals[unknown], shares[k]);
        step += own->means[k] * shares[k];
    }
    float stiffness = lesser(square(SLIVER_BLUR * (thinness - THIN)), MOST_SLIVER_STIFFNESS);
    float slack = 1 + dot(turn, turn) / square(BEVEL_TURN) + square(step / SLIVER_STEP);
    add_prior(&all->moments[triangle], shares, own->weight * stiffness / slack);
}

static void stiffen_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const stiffening *all = context;
    for (size_t triangle = begin; triangle < end; triangle++) {
        patch own = {.weight = vao_moments_weight(&all->moments[triangle])};
        vao_triangle_points(all->stage, triangle, own.points);
        own.area = length(vao_area_normal(own.points)) / 2;
        for (int k = 0; k < 3; k++) {
            uint32_t cluster = vao_cluster_of(all->topology, triangle, k);
            own.means[k] = all->means[cluster];
            own.best_known = greater(own.best_known, all->weights[cluster]);
        }
        find_leeway(&all->moments[triangle], own.weight, own.area);
        stiffen_edges(&own, &all->moments[triangle]);
        stiffen_sliver(all, triangle, &own);
    }
}

float *vao_add_priors(vao_task *task, const vao_stage *stage, const vao_topology *topology,
                      vao_moments *moments) {
    stiffening all = {stage, topology, moments, VAO_ZEROS(task, float, topology->cluster_count),
                      VAO_ZEROS(task, float, topology->cluster_count)};
    if (!all.means || !all.weights) {
        return NULL;
    }
    find_means(&all);
    bool added = vao_parallel(task, stage->baked.triangles, CHUNK, stiffen_triangles, &all);
    vao_free(task, all.weights);
    return added ? all.means : NULL;
}
