#include "curve.h"

#include "morton.h"

enum { AXIS_BITS = 20, DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 24 };

typedef struct {
    uint64_t code;
    uint32_t triangle;
} key;

typedef struct {
    const vao_stage *stage;
    key *keys, *spare;
    uint32_t *ranks;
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

/* By the lowest `bits` of the codes, which are alike above those. */
/* NOLINTNEXTLINE(misc-no-recursion): ten digits deep at most */
static void radix_sort(key *keys, key *spare, size_t count, int bits) {
    if (count <= FEW_KEYS || bits == 0) {
        insertion_sort(keys, count);
        return;
    }
    bits -= DIGIT_BITS;
    uint32_t ends[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        ends[(keys[i].code >> bits) % DIGITS + 1]++;
    }
    for (int digit = 1; digit < DIGITS; digit++) {
        ends[digit] += ends[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        spare[ends[(keys[i].code >> bits) % DIGITS]++] = keys[i];
    }
    memcpy(keys, spare, count * sizeof *keys);
    for (uint32_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++]) {
        radix_sort(keys + start, spare + start, ends[digit] - start, bits);
    }
}

static void rank_part(const ranking *rank, const vao_part *part) {
    const vao_mesh *mesh = part->placement->mesh;
    key *keys = rank->keys + part->first.triangles;
    vec3 *centres = (vec3 *)(rank->spare + part->first.triangles); /* not yet in use */
    vec3 low = {INFINITY, INFINITY, INFINITY};
    vec3 high = scaled(low, -1);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        vec3 a = vao_mesh_point(mesh, i, 0);
        vec3 b = vao_mesh_point(mesh, i, 1);
        vec3 c = vao_mesh_point(mesh, i, 2);
        /* In double precision the sum is the same in any order. */
        centres[i] =
            (vec3){(float)(((double)a.x + b.x + c.x) / 8), (float)(((double)a.y + b.y + c.y) / 8),
                   (float)(((double)a.z + b.z + c.z) / 8)};
        low = lowest(low, centres[i]);
        high = highest(high, centres[i]);
    }
    float scale = 1 / largest_coordinate(subtract(high, low));
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        vec3 shares = scaled(subtract(centres[i], low), scale);
        keys[i] = (key){
            spread_bits(shares.x) | spread_bits(shares.y) << 1 | spread_bits(shares.z) << 2, i};
    }
    radix_sort(keys, rank->spare + part->first.triangles, mesh->triangle_count, 3 * AXIS_BITS);
    for (uint32_t place = 0; place < mesh->triangle_count; place++) {
        rank->ranks[part->first.triangles + keys[place].triangle] = place;
    }
}

static void rank_parts(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    for (size_t part = begin; part < end; part++) {
        rank_part(rank, &rank->stage->parts[part]);
    }
}

uint32_t *vao_curve_ranks(vao_task *task, const vao_stage *stage) {
    size_t count = stage->baked.triangles;
    ranking rank = {stage, VAO_NEW(task, key, count), VAO_NEW(task, key, count),
                    VAO_NEW(task, uint32_t, count)};
    bool ranked = vao_parallel(task, stage->baked_part_count, 1, rank_parts, &rank);
    vao_free(task, rank.keys);
    vao_free(task, rank.spare);
    return ranked ? rank.ranks : NULL;
}
