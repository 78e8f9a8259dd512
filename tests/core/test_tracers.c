/* Our tree, at each level of vector instructions, and Embree, against a brute-force ray test. */
#include "fixtures.h"

#include <math.h>
#include <stdlib.h>

#define MARGIN 2e-5 /* a ray this close to an edge may count as on either side */

enum { SIDE = 3, RAYS = 6 * SIDE * SIDE, VIEWERS = 9, TRACERS = 4 };

static world all;

typedef struct {
    double x, y, z;
} triple;

static triple minus(triple a, triple b) {
    return (triple){a.x - b.x, a.y - b.y, a.z - b.z};
}
static double dot(triple a, triple b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static triple cross(triple a, triple b) {
    return (triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static triple widened(const float *xyz) {
    return (triple){xyz[0], xyz[1], xyz[2]};
}

/* A correct length is no less than the nearest possible hit, nor more than the nearest sure one. */
typedef struct {
    double possible, sure;
} span;

static void meet(const float *corners, triple origin, triple way, span *hits) {
    triple points[3];
    double nearest = INFINITY;
    for (int k = 0; k < 3; k++) {
        points[k] = minus(widened(corners + 3 * k), origin);
        nearest = fmin(nearest, dot(points[k], way));
    }
    triple normal = cross(minus(points[1], points[0]), minus(points[2], points[0]));
    double facing = dot(normal, way);
    double inside = INFINITY; /* how far the ray passes within the edges, seen along it */
    for (int k = 0; k < 3 && inside > -MARGIN; k++) {
        triple across = cross(minus(points[(k + 1) % 3], points[k]), way);
        double gap = dot(across, points[k]) / (sqrt(dot(across, across)) + 1e-300);
        inside = fmin(inside, facing > 0 ? gap : -gap);
    }
    double distance = facing != 0 ? dot(normal, points[0]) / facing : fmax(nearest, 0);
    double slack = facing != 0 ? MARGIN * sqrt(dot(normal, normal)) / fabs(facing) : 0;
    if (inside > -MARGIN && distance + slack > 0) {
        hits->possible = fmin(hits->possible, distance - slack);
    }
    if (inside > MARGIN && distance - slack > 0) {
        hits->sure = fmin(hits->sure, distance + slack);
    }
}

typedef struct {
    float normal[3], directions[3 * RAYS], lengths[RAYS];
    double origins[3 * RAYS];
    uint32_t surfaces[2 * RAYS];
} sight;

static span brute_force(const vao_mesh *mesh, const sight *seen, int ray, double reach) {
    const double *origin = &seen->origins[3 * ray];
    span hits = {INFINITY, INFINITY};
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        meet(mesh->positions + 9 * triangle, (triple){origin[0], origin[1], origin[2]},
             widened(&seen->directions[3 * ray]), &hits);
    }
    return (span){hits.possible < reach ? hits.possible : INFINITY,
                  hits.sure < reach ? hits.sure : INFINITY};
}

/* The triangle that a hit names must itself be met there. */
static void check_named_triangle(const char *name, int tracer, const sight *seen, int ray) {
    const uint32_t *surface = &seen->surfaces[2 * ray];
    const double *origin = &seen->origins[3 * ray];
    span hits = {INFINITY, INFINITY};
    if (surface[0] == 1) {
        meet(all.meshes[1].positions + 9 * (size_t)surface[1],
             (triple){origin[0], origin[1], origin[2]}, widened(&seen->directions[3 * ray]), &hits);
    }
    double length = seen->lengths[ray];
    CHECK(isinf(length) ? surface[0] == UINT32_MAX
                        : fabs(hits.possible - length) < 1e-3 ||
                              (hits.possible <= length && length <= hits.sure),
          "%s, tracer %d, ray %d: it names triangle %u of %u, which is not at %g", name, tracer,
          ray, surface[1], surface[0], length);
}

/* Picks take the nearest hit, and a bake takes any: the two walks must agree. */
static int check_tracers(const char *name, vao_options options, int rays) {
    static sight sights[VIEWERS];
    static span spans[VIEWERS][RAYS];
    vao_pick picks[VIEWERS];
    for (uint32_t i = 0; i < VIEWERS; i++) {
        sight *seen = &sights[i];
        picks[i] = (vao_pick){
            0, i, seen->normal, seen->origins, seen->directions, seen->lengths, seen->surfaces};
    }
    int hits = 0;
    for (int tracer = 0; tracer < TRACERS; tracer++) {
        options.simd = (vao_simd)tracer;
        options.embree_only = tracer == 0;
        CHECK(vao_trace_picks(&all.scene, &options, picks, VIEWERS).status == VAO_OK &&
                  bake(&all, &options).status == VAO_OK,
              "%s, tracer %d: failed", name, tracer);
        for (int viewer = 0; viewer < VIEWERS; viewer++) {
            int misses = 0;
            for (int ray = 0; ray < rays; ray++) {
                span *right = &spans[viewer][ray];
                if (tracer == 0) {
                    *right = brute_force(&all.meshes[1], &sights[viewer], ray, options.distance);
                }
                double length = sights[viewer].lengths[ray];
                misses += isinf(length) != 0;
                CHECK(length >= right->possible && length <= right->sure,
                      "%s, tracer %d, viewer %d, ray %d: %g, not from %g to %g", name, tracer,
                      viewer, ray, length, right->possible, right->sure);
            }
            for (int ray = 0; ray < rays; ray++) {
                check_named_triangle(name, tracer, &sights[viewer], ray);
            }
            float value = all.placements[0].shading.values[viewer];
            CHECK(fabsf(value * (float)rays - (float)misses) < 0.01F,
                  "%s, tracer %d, viewer %d: %g rays miss in a bake, and %d in a pick", name,
                  tracer, viewer, value * (float)rays, misses);
            hits += rays - misses;
        }
    }
    return hits;
}

/* Returns the fraction of endless rays that hit. With an odd side, six of them run along the axes.
 */
static double check_shape(const char *name, soup *shape) {
    soup viewers = {0};
    add_triangle(&viewers, (point){0, 0, 0}, (point){0.5F, 0, 0}, (point){0, 0.25F, 0});
    add_triangle(&viewers, (point){0.25F, 0.25F, 0.25F}, (point){0.25F, -0.5F, 0.25F},
                 (point){0.25F, 0.25F, -0.75F});
    add_triangle(&viewers, (point){-0.7F, 0.1F, 0.3F}, (point){0.6F, 0.8F, -0.2F},
                 (point){-0.3F, -0.9F, 0.6F});
    place(&all, add_mesh(&all, &viewers), true)->casts = VAO_CASTS_NOBODY;
    place(&all, add_mesh(&all, shape), false);
    vao_options options = quick_options(VAO_METHOD_VERTEX);
    options.cube_side = SIDE;
    options.azimuth_rays = RAYS / 6;
    options.elevation_rays = 6;
    options.pattern = VAO_PATTERN_GRID;
    options.distance = 0.9;
    check_tracers(name, options, RAYS);
    options.distance = INFINITY;
    /* The tree is walked in another way for so few rays. */
    options.azimuth_rays = 3;
    options.elevation_rays = 1;
    options.min_elevation = 0.5;
    check_tracers(name, options, 3);
    options.pattern = VAO_PATTERN_CUBE;
    int hits = check_tracers(name, options, RAYS);
    clear_world(&all);
    return (double)hits / (TRACERS * VIEWERS * RAYS);
}

static void check_some_hit(const char *name, soup *shape) {
    CHECK(check_shape(name, shape) > 0.01, "%s is hardly ever hit", name);
}

static point on_circle(double turn, float radius, float height) {
    double angle = 6.283185307179586 * turn;
    return (point){radius * (float)cos(angle), radius * (float)sin(angle), height};
}

static void check_crowds(void) {
    soup shape = {0};
    for (int copy = 0; copy < 2000; copy++) {
        add_triangle(&shape, (point){-2, -1, 0.5F}, (point){2, -1, 0.5F}, (point){0, 2, 0.7F});
    }
    check_some_hit("coincident triangles", &shape);

    for (int i = 0; i < 2000; i++) {
        add_triangle(&shape, (point){0, 0, 0.4F}, on_circle(i / 2000.0, 2, -0.3F),
                     on_circle((i + 1) / 2000.0, 2, -0.3F));
    }
    check_some_hit("a fan round one vertex", &shape);

    /* Each is a little smaller than the last, which makes the tree as deep as it can be. */
    float size = 8;
    for (int i = 0; i < 2000; i++) {
        add_triangle(&shape, (point){size, 0, 0}, (point){0, size, 0}, (point){0, 0, size});
        size *= 0.98F;
    }
    check_some_hit("nested triangles", &shape);
}

static void check_slivers(void) {
    soup shape = {0};
    uint32_t seed = 3;
    for (int i = 0; i < 1000; i++) {
        point a = on_circle(random_number(&seed), 2, -1);
        point b = on_circle(random_number(&seed), 2, 1);
        add_triangle(&shape, a, b, (point){b.x, b.y, b.z + (i % 2 ? 0.02F : 1e-6F)});
    }
    check_some_hit("slivers", &shape);

    for (int i = 0; i < 100; i++) {
        point a = on_circle(i / 8.0, 1, 0.25F);
        point b = on_circle(i / 10.0, 1, 0.25F);
        add_triangle(&shape, a, i % 2 ? a : b, i % 3 ? a : b);
    }
    CHECK(check_shape("triangles without area", &shape) == 0, "a triangle without area is hit");
}

static point tilted(point p) {
    point once = {p.x, 0.8F * p.y - 0.6F * p.z, 0.6F * p.y + 0.8F * p.z};
    return (point){0.8F * once.x + 0.6F * once.z, once.y, 0.8F * once.z - 0.6F * once.x};
}

/* Upright boxes fit these so badly that the tree turns its own. */
static void check_tilted_can(void) {
    enum { SIDES = 1000 };
    soup shape = {0};
    for (int i = 0; i < SIDES; i++) {
        double turns[2] = {(double)i / SIDES, (double)((i + 1) % SIDES) / SIDES};
        point low[2];
        point high[2];
        for (int k = 0; k < 2; k++) {
            low[k] = tilted(on_circle(turns[k], 1.5F, -3));
            high[k] = tilted(on_circle(turns[k], 1.5F, 3));
        }
        add_triangle(&shape, low[0], low[1], high[1]);
        add_triangle(&shape, low[0], high[1], high[0]);
        add_triangle(&shape, low[1], low[0], tilted((point){0, 0, -3}));
        add_triangle(&shape, high[0], high[1], tilted((point){0, 0, 3}));
    }
    CHECK(check_shape("a tilted can", &shape) == 1, "a ray slips out of a tilted can");
}

int main(void) {
    soup shape = {0};
    CHECK(check_shape("an empty mesh", &shape) == 0, "an empty mesh is hit");
    static const size_t counts[] = {15, 16, 17, 257, 5000};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        add_scatter(&shape, counts[i], counts[i] < 100 ? 1 : 0.15F, (uint32_t)i);
        check_some_hit("scattered triangles", &shape);
    }
    for (int cuts = 1; cuts <= 8; cuts *= 2) {
        add_cube(&shape, -1, cuts);
        CHECK(check_shape("a room", &shape) == 1, "a ray slips out of a room of %d cuts", cuts);
    }
    check_crowds();
    check_slivers();
    check_tilted_can();
    return verdict();
}
