#include "curve.h"

#include "morton.h"

enum { AXIS_BITS = 20, DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 24, CHUNK = 2048 };
enum { LOWER_BITS = 3 * AXIS_BITS - DIGIT_BITS };

typedef struct {
    uint64_t code;
    uint32_t triangle;
} key;

typedef struct {
    vec3 low;
    float scale;
    uint32_t starts[DIGITS + 1]; /* of its keys with each first digit */
} part_keys;

typedef struct {
    const vao_stage *stage;
    part_keys *parts;
    vec3 *centres;
    key *keys, *spare;
    vao_curve curve;
} ranking;

static uint64_t spread_bits(float share) {
    return vao_spread_bits((uint32_t)(clamp01(share) * ((1 << AXIS_BITS) - 1)));
}

static void insertion_sort(key *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        key own = keys[i];
        size_t place = i;
        for (; place > 0 && keys[place - 1].code > own.code; place--) {
            keys[place] = keys[place - 1];
        }
        keys[place] = own;
    }
}

/* Sorts by the one digit above the lowest `bits`. */
static void distribute(key *keys, key *spare, size_t count, int bits, uint32_t starts[DIGITS + 1]) {
    uint32_t sizes[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) {
        sizes[(keys[i].code >> bits) % DIGITS]++;
    }
    starts[0] = starts[1] = 0;
    for (int digit = 1; digit < DIGITS; digit++) {
        starts[digit + 1] = starts[digit] + sizes[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        spare[starts[(keys[i].code >> bits) % DIGITS + 1]++] = keys[i];
    }
    memcpy(keys, spare, count * sizeof *keys);
}

/* By the lowest `bits` of the codes, which are alike above those. */
/* NOLINTNEXTLINE(misc-no-recursion): ten digits deep at most */
static void radix_sort(key *keys, key *spare, size_t count, int bits) {
    if (count <= FEW_KEYS || bits == 0) {
        insertion_sort(keys, count);
        return;
    }
    uint32_t starts[DIGITS + 1];
    distribute(keys, spare, count, bits - DIGIT_BITS, starts);
    for (const uint32_t *own = starts; own < starts + DIGITS; own++) {
        radix_sort(keys + own[0], spare + own[0], own[1] - own[0], bits - DIGIT_BITS);
    }
}

static void find_centres(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    const vao_part *part = vao_part_of_triangle(rank->stage, begin);
    for (size_t i = begin; i < end; i++) {
        part = vao_part_from(part, i);
        vec3 at[3];
        vao_mesh_points(part->placement->mesh, i - part->first.triangles, at);
        /* In double precision the sum is the same in any order. */
        rank->centres[i] = (vec3){(float)(((double)at[0].x + at[1].x + at[2].x) / 8),
                                  (float)(((double)at[0].y + at[1].y + at[2].y) / 8),
                                  (float)(((double)at[0].z + at[1].z + at[2].z) / 8)};
    }
}

static void bound_parts(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    for (size_t index = begin; index < end; index++) {
        const vao_part *part = &rank->stage->parts[index];
        vec3 low = {INFINITY, INFINITY, INFINITY};
        vec3 high = scaled(low, -1);
        for (size_t i = part->first.triangles; i < vao_part_triangle_end(part); i++) {
            low = lowest(low, rank->centres[i]);
            high = highest(high, rank->centres[i]);
        }
        rank->parts[index].low = low;
        rank->parts[index].scale = 1 / largest_coordinate(subtract(high, low));
    }
}

static void make_keys(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    const vao_part *part = vao_part_of_triangle(rank->stage, begin);
    for (size_t i = begin; i < end; i++) {
        part = vao_part_from(part, i);
        const part_keys *own = &rank->parts[part - rank->stage->parts];
        vec3 shares = scaled(subtract(rank->centres[i], own->low), own->scale);
        rank->keys[i] =
            (key){spread_bits(shares.x) | spread_bits(shares.y) << 1 | spread_bits(shares.z) << 2,
                  (uint32_t)i};
    }
}

static void distribute_parts(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    for (size_t index = begin; index < end; index++) {
        const vao_part *part = &rank->stage->parts[index];
        distribute(rank->keys + part->first.triangles, rank->spare + part->first.triangles,
                   part->placement->mesh->triangle_count, LOWER_BITS, rank->parts[index].starts);
    }
}

/* An item is one first digit of one part, so that threads can share a single large part. */
static void rank_digits(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    for (size_t item = begin; item < end; item++) {
        const uint32_t *starts = &rank->parts[item / DIGITS].starts[item % DIGITS];
        size_t first = rank->stage->parts[item / DIGITS].first.triangles;
        radix_sort(rank->keys + first + starts[0], rank->spare + first + starts[0],
                   starts[1] - starts[0], LOWER_BITS);
        for (uint32_t place = starts[0]; place < starts[1]; place++) {
            uint32_t triangle = rank->keys[first + place].triangle;
            rank->curve.triangles[first + place] = triangle;
            rank->curve.ranks[triangle] = place;
        }
    }
}

bool vao_curve_build(vao_task *task, const vao_stage *stage, vao_curve *curve) {
    size_t count = stage->baked.triangles;
    size_t parts = stage->baked_part_count;
    *curve = (vao_curve){VAO_NEW(task, uint32_t, count), VAO_NEW(task, uint32_t, count)};
    ranking rank = {stage,
                    VAO_NEW(task, part_keys, parts),
                    NULL,
                    VAO_NEW(task, key, count),
                    VAO_NEW(task, key, count),
                    *curve};
    rank.centres = (vec3 *)rank.spare; /* which is not in use until the keys are made */
    bool ranked = vao_parallel(task, count, CHUNK, find_centres, &rank) &&
                  vao_parallel(task, parts, 1, bound_parts, &rank) &&
                  vao_parallel(task, count, CHUNK, make_keys, &rank) &&
                  vao_parallel(task, parts, 1, distribute_parts, &rank) &&
                  vao_parallel(task, parts * DIGITS, 2, rank_digits, &rank);
    vao_free(task, rank.parts);
    vao_free(task, rank.keys);
    vao_free(task, rank.spare);
    return ranked;
}
