#include "morton.h"

#include "base/lanes.h"

enum { DIGIT_BITS = 6, FEW_KEYS = 24 };

/* Puts two zeros between each of ten bits and the next, and merges the first three lanes. */
static uint64_t interleaved(vao_lane_bits bits) {
    bits = (bits | bits << 16) & 0x030000FF;
    bits = (bits | bits << 8) & 0x0300F00F;
    bits = (bits | bits << 4) & 0x030C30C3;
    bits = (bits | bits << 2) & 0x09249249;
    return (uint64_t)(bits[0] | bits[1] << 1 | bits[2] << 2);
}

static inline uint64_t key_of(vao_lanes point) {
    const vao_lanes none = {0};
    point = vao_lanes_lesser(vao_lanes_greater(point, none), none + 1);
    const vao_lane_bits steps =
        __builtin_convertvector(point * (float)((1 << VAO_MORTON_BITS / 3) - 1), vao_lane_bits);
    return interleaved(steps >> 10) << 30 | interleaved(steps & 1023);
}

uint64_t vao_key_in_cube(vec3 point) {
    return key_of((vao_lanes){point.x, point.y, point.z});
}

uint64_t vao_morton_key(vec3 point) {
    const vao_lanes at = {point.z, point.y, point.x};
    return key_of(0.5F + 0.5F * at / (1 + vao_lanes_greater(at, -at)));
}

uint64_t vao_facing_key(vec3 point, vec3 normal) {
    float most = largest_coordinate(normal);
    const size_t axis = (size_t)(fabsf(normal.x) != most) << (fabsf(normal.y) != most);
    const uint64_t side = 2 * axis + ((const float[]){normal.x, normal.y, normal.z}[axis] > 0);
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

static void insertion_sort(vao_keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        vao_keyed moved = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > moved.key; place--) {
            items[place] = items[place - 1];
        }
        items[place] = moved;
    }
}

void vao_sort_by_digit(vao_keyed *items, vao_keyed *spare, size_t count, int digit,
                       uint32_t starts[VAO_DIGIT_VALUES + 1]) {
    const int shift = DIGIT_BITS * digit;
    uint32_t sizes[VAO_DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++) {
        sizes[(items[i].key >> shift) % VAO_DIGIT_VALUES]++;
    }
    starts[0] = starts[1] = 0;
    for (int value = 1; value < VAO_DIGIT_VALUES; value++) {
        starts[value + 1] = starts[value] + sizes[value - 1];
    }
    for (size_t i = 0; i < count; i++) {
        spare[starts[(items[i].key >> shift) % VAO_DIGIT_VALUES + 1]++] = items[i];
    }
    memcpy(items, spare, count * sizeof *items);
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each digit */
void vao_radix_sort(vao_keyed *items, vao_keyed *spare, size_t count, int digits) {
    if (count <= FEW_KEYS || digits == 0) {
        insertion_sort(items, count);
        return;
    }
    uint32_t starts[VAO_DIGIT_VALUES + 1];
    vao_sort_by_digit(items, spare, count, digits - 1, starts);
    for (const uint32_t *run = starts; run < starts + VAO_DIGIT_VALUES; run++) {
        vao_radix_sort(items + run[0], spare + run[0], run[1] - run[0], digits - 1);
    }
}

uint32_t *vao_sort_keys(vao_task *task, uint64_t *keys, size_t count) {
    uint32_t *places = VAO_NEW(task, uint32_t, count);
    vao_keyed *items = VAO_NEW(task, vao_keyed, 2 * count);
    if (!vao_task_continues(task)) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        items[i] = (vao_keyed){keys[i], (uint32_t)i};
    }
    vao_radix_sort(items, items + count, count, VAO_MORTON_DIGITS + 1);
    for (size_t i = 0; i < count; i++) {
        keys[i] = items[i].key;
        places[i] = items[i].item;
    }
    vao_free(task, items);
    return places;
}
