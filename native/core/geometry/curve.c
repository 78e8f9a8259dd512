#include "curve.h"

#include "morton.h"

enum { CHUNK = 2048 };

typedef struct {
    vec3 low;
    float scale;
    uint32_t starts[VAO_DIGIT_VALUES + 1]; /* where its keys with each first digit start */
} part_keys;

typedef struct {
    const vao_stage *stage;
    part_keys *parts;
    vec3 *centres;
    vao_keyed *keys, *spare;
    vao_curve curve;
} ranking;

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

static void bound_part(void *context, size_t index) {
    const ranking *rank = context;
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

static void make_keys(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const ranking *rank = context;
    const vao_part *part = vao_part_of_triangle(rank->stage, begin);
    for (size_t i = begin; i < end; i++) {
        part = vao_part_from(part, i);
        const part_keys *of_part = &rank->parts[part - rank->stage->parts];
        vec3 in_cube = scaled(subtract(rank->centres[i], of_part->low), of_part->scale);
        rank->keys[i] = (vao_keyed){vao_key_in_cube(in_cube), (uint32_t)i};
    }
}

static void distribute_part(void *context, size_t index) {
    const ranking *rank = context;
    const vao_part *part = &rank->stage->parts[index];
    vao_sort_by_digit(rank->keys + part->first.triangles, rank->spare + part->first.triangles,
                      part->placement->mesh->triangle_count, VAO_MORTON_DIGITS - 1,
                      rank->parts[index].starts);
}

/* An item is one first digit of one part, so that threads can share a single large part. */
static void rank_digit(void *context, size_t item) {
    const ranking *rank = context;
    const uint32_t *starts = &rank->parts[item / VAO_DIGIT_VALUES].starts[item % VAO_DIGIT_VALUES];
    size_t first = rank->stage->parts[item / VAO_DIGIT_VALUES].first.triangles;
    vao_radix_sort(rank->keys + first + starts[0], rank->spare + first + starts[0],
                   starts[1] - starts[0], VAO_MORTON_DIGITS - 1);
    for (uint32_t place = starts[0]; place < starts[1]; place++) {
        uint32_t triangle = rank->keys[first + place].item;
        rank->curve.triangles[first + place] = triangle;
        rank->curve.ranks[triangle] = place;
    }
}

bool vao_curve_build(vao_task *task, const vao_stage *stage, vao_curve *curve) {
    size_t count = stage->baked.triangles;
    size_t parts = stage->baked_part_count;
    *curve = (vao_curve){VAO_NEW(task, uint32_t, count), VAO_NEW(task, uint32_t, count)};
    ranking rank = {stage,
                    VAO_NEW(task, part_keys, parts),
                    NULL,
                    VAO_NEW(task, vao_keyed, count),
                    VAO_NEW(task, vao_keyed, count),
                    *curve};
    /* The centres borrow the spare keys, which are not in use until the keys are made. */
    rank.centres = (vec3 *)rank.spare;
    bool ranked = vao_parallel(task, count, CHUNK, find_centres, &rank) &&
                  vao_for_each(task, parts, 1, bound_part, &rank) &&
                  vao_parallel(task, count, CHUNK, make_keys, &rank) &&
                  vao_for_each(task, parts, 1, distribute_part, &rank) &&
                  vao_for_each(task, parts * VAO_DIGIT_VALUES, 2, rank_digit, &rank);
    vao_free(task, rank.parts);
    vao_free(task, rank.keys);
    vao_free(task, rank.spare);
    return ranked;
}
