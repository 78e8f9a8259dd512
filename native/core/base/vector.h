/* Small arithmetic that every algorithm shares. */
#ifndef VAO_VECTOR_H
#define VAO_VECTOR_H

#include <math.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VAO_PI 3.14159265358979323846

typedef struct {
    float x, y, z;
} vec3;

/* Sixteen vectors, laid out for vector instructions. */
typedef struct {
    alignas(64) float x[16];
    float y[16], z[16];
} vao_vectors;

static inline vec3 vao_vector_at(const float *vectors, size_t index) {
    return (vec3){vectors[3 * index], vectors[3 * index + 1], vectors[3 * index + 2]};
}

/* Unlike fminf and fmaxf these are one instruction; a NaN in `a` gives `b`. */
static inline float lesser(float a, float b) {
    return a < b ? a : b;
}
static inline float greater(float a, float b) {
    return a > b ? a : b;
}
static inline float clamp01(float a) {
    return lesser(greater(a, 0), 1);
}
static inline float square(float a) {
    return a * a;
}
static inline size_t fewer(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline vec3 add(vec3 a, vec3 b) {
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}
static inline vec3 subtract(vec3 a, vec3 b) {
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline vec3 scaled(vec3 a, float s) {
    return (vec3){a.x * s, a.y * s, a.z * s};
}
static inline vec3 along(vec3 from, vec3 step, float s) {
    return add(from, scaled(step, s));
}
static inline float dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline float length(vec3 a) {
    return sqrtf(dot(a, a));
}

static inline vec3 cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline vec3 lowest(vec3 a, vec3 b) {
    return (vec3){lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

static inline vec3 highest(vec3 a, vec3 b) {
    return (vec3){greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

static inline float largest_coordinate(vec3 a) {
    return greater(fabsf(a.x), greater(fabsf(a.y), fabsf(a.z)));
}

static inline float distance_to_box(vec3 point, vec3 low, vec3 high) {
    return length(subtract(highest(lowest(point, high), low), point));
}

/* `a` at unit length, or `fallback` if it has no direction. */
static inline vec3 unit_or(vec3 a, vec3 fallback) {
    float squared = dot(a, a);
    return squared > 1e-36F && squared < INFINITY ? scaled(a, 1 / sqrtf(squared)) : fallback;
}

static inline uint32_t bits_of(float number) {
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Scatters its two arguments over 32 bits. */
static inline uint32_t mix_bits(uint32_t a, uint32_t b) {
    uint64_t bits = ((uint64_t)a << 32 | b) + 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return (uint32_t)(bits >> 32);
}

/* The same for a point. Both zeros count as one number. */
static inline uint32_t hash_point(vec3 point) {
    point = add(point, (vec3){0});
    return mix_bits(bits_of(point.x) + bits_of(point.z) * 0x9E3779B1U, bits_of(point.y));
}

/* Bits as a fraction in [0, 1). */
static inline float fraction(uint32_t bits) {
    return (float)(bits >> 8) * 0x1p-24F;
}

#endif
