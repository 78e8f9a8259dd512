#include "morton.h"

enum { DIGIT_BITS = 6, FEW_KEYS = 24 };

/* Turns 0 to 1 into a whole number, and puts two zeros between each of its bits and the next. */
static uint64_t spread_bits(float coordinate) {
    uint64_t bits = (uint32_t)(clamp01(coordinate) * ((1 << VAO_MORTON_BITS / 3) - 1));
    bits = (bits | bits << 32) & 0x001F00000000FFFFU;
    bits = (bits | bits << 16) & 0x001F0000FF0000FFU;
    bits = (bits | bits << 8) & 0x100F00F00F00F00FU;
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

uint64_t vao_key_in_cube(vec3 point) {
    return spread_bits(point.x) | spread_bits(point.y) << 1 | spread_bits(point.z) << 2;
}

static float squeezed(float coordinate) {
    return 0.5F + 0.5F * coordinate / (1 + fabsf(coordinate));
}

uint64_t vao_morton_key(vec3 point) {
    return vao_key_in_cube((vec3){squeezed(point.z), squeezed(point.y), squeezed(point.x)});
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
