#include "patterns.h"

#include <stdlib.h>

#define GOLDEN_TURN 0.6180339887498949

/* Of all generators for a base-2 lattice sequence, this one had the least error on spherical caps
 * from 16 to 512 rays. */
enum { LATTICE_GENERATOR = 217, SEQUENCE_RAYS = VAO_SEQUENCE_FANS * VAO_FAN };

vao_frame vao_frame_of(vec3 normal) {
    float sideways = square(normal.x) + square(normal.y);
    if (normal.z < 0 && sideways < 1e-30F) {
        return (vao_frame){{1, 0, 0}, {0, -1, 0}, normal};
    }
    /* Both are 1 / (1 + z); the second keeps its precision near -Z. */
    float bend = normal.z >= 0 ? 1 / (1 + normal.z) : (1 - normal.z) / sideways;
    float skew = -normal.x * normal.y * bend;
    return (vao_frame){{1 - square(normal.x) * bend, skew, -normal.x},
                       {skew, 1 - square(normal.y) * bend, -normal.y},
                       normal};
}

vao_frame vao_frame_spun(vao_frame frame, uint32_t bits) {
    /* Squaring a point on a circle twice spreads a quarter turn over the whole one. */
    float half_tangent = (2 * fraction(bits) - 1) * 0.41421356F;
    float c = (1 - square(half_tangent)) / (1 + square(half_tangent));
    float s = 2 * half_tangent / (1 + square(half_tangent));
    for (int doubling = 0; doubling < 2; doubling++) {
        float sine = 2 * s * c;
        c = square(c) - square(s);
        s = sine;
    }
    return (vao_frame){along(scaled(frame.x, c), frame.y, s),
                       along(scaled(frame.y, c), frame.x, -s), frame.z};
}

static vec3 from_polar(double height, double turn) {
    float radius = (float)sqrt(1 - height * height);
    float angle = (float)(2 * VAO_PI * (turn - floor(turn)));
    /* In double precision, since C libraries differ in the last bit of cosf and sinf. */
    return (vec3){radius * (float)cos((double)angle), radius * (float)sin((double)angle),
                  (float)height};
}

/* Heights within a cone whose rim is at `rim`, for a `quantile` from 0 to 1. */
static double cosine_height(double quantile, double rim) {
    return sqrt(1 - quantile * (1 - rim * rim));
}
static double uniform_height(double quantile, double rim) {
    return 1 - quantile * (1 - rim);
}

static vec3 hemisphere_ray(const vao_options *options, size_t ray, size_t count) {
    double quantile = ((double)ray + 0.5) / (double)count;
    double rim = cos(options->spread * VAO_PI / 2);
    double height = options->pattern == VAO_PATTERN_COSINE ? cosine_height(quantile, rim)
                                                           : uniform_height(quantile, rim);
    return from_polar(height, (double)ray * GOLDEN_TURN);
}

static vec3 grid_ray(const vao_options *options, size_t ray) {
    size_t azimuth = ray % options->azimuth_rays + 1;
    size_t ring = ray / options->azimuth_rays + 1;
    double widest = (VAO_PI / 2 - options->min_elevation) * options->spread;
    return from_polar(cos(widest * (double)ring / options->elevation_rays),
                      (double)azimuth / options->azimuth_rays);
}

static vec3 cube_ray(size_t side, size_t ray) {
    const size_t cell[2] = {ray % side, ray / side % side};
    size_t face = ray / (side * side);
    float axes[3];
    axes[face % 3] = face < 3 ? 1 : -1;
    for (size_t k = 0; k < 2; k++) {
        axes[(face + 1 + k) % 3] =
            (float)asin(0.841 * ((double)(2 * cell[k] + 1) / (double)side - 1));
    }
    return unit_or((vec3){axes[0], axes[1], axes[2]}, (vec3){0});
}

size_t vao_pattern_size(const vao_options *options) {
    static const size_t by_quality[] = {
        [VAO_QUALITY_DRAFT] = 64, [VAO_QUALITY_NORMAL] = 256, [VAO_QUALITY_HIGH] = 1024};
    switch (options->pattern) {
    case VAO_PATTERN_GRID:
        return (size_t)options->azimuth_rays * options->elevation_rays;
    case VAO_PATTERN_CUBE:
        return 6 * (size_t)options->cube_side * options->cube_side;
    default:
        return options->rays ? options->rays : by_quality[options->quality];
    }
}

typedef struct {
    float key;
    vec3 direction;
} keyed_ray;

static int by_key(const void *a, const void *b) {
    float difference = ((const keyed_ray *)a)->key - ((const keyed_ray *)b)->key;
    return (difference > 0) - (difference < 0);
}

/* Halves the rays along their widest axis, down to half fans: close rays trace faster together. */
static void bundle(keyed_ray *rays, size_t count) { /* NOLINT(misc-no-recursion): log2 deep */
    if (count <= VAO_FAN / 2) {
        return;
    }
    vec3 low = rays[0].direction;
    vec3 high = low;
    for (size_t ray = 1; ray < count; ray++) {
        low = lowest(low, rays[ray].direction);
        high = highest(high, rays[ray].direction);
    }
    vec3 sides = subtract(high, low);
    float widest = largest_coordinate(sides);
    vec3 axis = {(float)(sides.x == widest), (float)(sides.y == widest),
                 (float)(sides.z == widest)};
    for (size_t ray = 0; ray < count; ray++) {
        rays[ray].key = dot(rays[ray].direction, axis);
    }
    qsort(rays, count, sizeof *rays, by_key);
    size_t half = VAO_FAN / 2;
    while (2 * half < count) {
        half *= 2;
    }
    bundle(rays, half);
    bundle(rays + half, count - half);
}

vao_directions *vao_pattern_fans(vao_task *task, const vao_options *options) {
    size_t count = vao_pattern_size(options);
    size_t fan_count = (count + VAO_FAN - 1) / VAO_FAN;
    keyed_ray *rays = VAO_NEW(task, keyed_ray, count);
    vao_directions *fans = VAO_NEW(task, vao_directions, fan_count);
    if (!rays || !fans) {
        return NULL;
    }
    for (size_t ray = 0; ray < count; ray++) {
        rays[ray].direction = options->pattern == VAO_PATTERN_GRID ? grid_ray(options, ray)
                              : options->pattern == VAO_PATTERN_CUBE
                                  ? cube_ray(options->cube_side, ray)
                                  : hemisphere_ray(options, ray, count);
    }
    bundle(rays, count);
    for (size_t ray = 0; ray < fan_count * VAO_FAN; ray++) {
        vao_set_direction(&fans[ray / VAO_FAN], (int)(ray % VAO_FAN),
                          rays[fewer(ray, count - 1)].direction);
    }
    return fans;
}

static uint32_t reversed(uint32_t index, uint32_t count) {
    uint32_t result = 0;
    for (uint32_t bit = 1; bit < count; bit *= 2) {
        result = 2 * result + ((index & bit) != 0);
    }
    return result;
}

vao_directions *vao_fan_sequence(vao_task *task, double spread) {
    vao_directions *fans = VAO_NEW(task, vao_directions, VAO_SEQUENCE_FANS);
    double rim = cos(spread * VAO_PI / 2);
    /* Each step of the lattice turns by one angle, so a product stands in for a sine and a cosine.
     */
    double angle = 2 * VAO_PI * LATTICE_GENERATOR / SEQUENCE_RAYS;
    const double turn[2] = {cos(angle), sin(angle)};
    double x = 1;
    double y = 0;
    for (uint32_t step = 0; fans && step < SEQUENCE_RAYS; step++) {
        double height = cosine_height((step + 0.5) / SEQUENCE_RAYS, rim);
        double radius = sqrt(1 - height * height);
        vao_set_direction(&fans[reversed(step % VAO_SEQUENCE_FANS, VAO_SEQUENCE_FANS)],
                          (int)(step / VAO_SEQUENCE_FANS),
                          (vec3){(float)(radius * x), (float)(radius * y), (float)height});
        double last_x = x;
        x = last_x * turn[0] - y * turn[1];
        y = last_x * turn[1] + y * turn[0];
    }
    return fans;
}
