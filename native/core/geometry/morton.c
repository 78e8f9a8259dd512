#include "morton.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

uint64_t vao_spread_bits(uint32_t number) {
    uint64_t bits = number;
    bits = (bits | bits << 32) & 0x001F00000000FFFFU;
    bits = (bits | bits << 16) & 0x001F0000FF0000FFU;
    bits = (bits | bits << 8) & 0x100F00F00F00F00FU;
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

static uint64_t spaced_bits(float coordinate) {
    float squeezed = clamp01(0.5F + 0.5F * coordinate / (1 + fabsf(coordinate)));
    return vao_spread_bits((uint32_t)(squeezed * ((1 << VAO_MORTON_BITS / 3) - 1)));
}

uint64_t vao_morton_key(vec3 point) {
    return spaced_bits(point.x) << 2 | spaced_bits(point.y) << 1 | spaced_bits(point.z);
}

uint64_t vao_facing_key(vec3 point, vec3 normal) {
    float most = largest_coordinate(normal);
    uint64_t side = fabsf(normal.x) == most   ? normal.x > 0
                    : fabsf(normal.y) == most ? 2 + (normal.y > 0)
                                              : 4 + (normal.z > 0);
    return side << VAO_MORTON_BITS | vao_morton_key(point);
}

size_t vao_split_keys(const uint64_t *keys, size_t begin, size_t end) {
    uint64_t differing = keys[begin] ^ keys[end - 1];
    if (!differing) {
        return (begin + end) / 2;
    }
    uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(differing));
    while (!(keys[begin] & bit)) {
        begin++;
    }
    return begin;
}

typedef struct {
    uint64_t *keys;
    uint32_t *places;
} keyed_list;

static void sort_by_digit(keyed_list from, keyed_list to, size_t count, int shift) {
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(from.keys[i] >> shift) % DIGITS + 1]++;
    }
    for (size_t digit = 0; digit < DIGITS; digit++) {
        starts[digit + 1] += starts[digit];
    }
    for (size_t i = 0; i < count; i++) {
        size_t place = starts[(from.keys[i] >> shift) % DIGITS]++;
        to.keys[place] = from.keys[i];
        to.places[place] = from.places[i];
    }
}

uint32_t *vao_sort_keys(vao_task *task, uint64_t *keys, size_t count) {
    keyed_list list = {NULL, VAO_NEW(task, uint32_t, count)};
    list.keys = keys;
    keyed_list spare = {VAO_NEW(task, uint64_t, count), VAO_NEW(task, uint32_t, count)};
    for (size_t i = 0; list.places && i < count; i++) {
        list.places[i] = (uint32_t)i;
    }
    for (int shift = 0; shift < 64 && vao_task_continues(task); shift += 2 * DIGIT_BITS) {
        sort_by_digit(list, spare, count, shift);
        sort_by_digit(spare, list, count, shift + DIGIT_BITS);
    }
    vao_free(task, spare.keys);
    vao_free(task, spare.places);
    return vao_task_continues(task) ? list.places : NULL;
}
