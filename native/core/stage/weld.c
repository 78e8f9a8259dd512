#include "weld.h"

#include "base/grouping.h"

#include <string.h>

#define MOST_TOLERANCE 1e-5F
#define LEAST_TOLERANCE 5e-7F /* a few roundings */
#define PART_TOLERANCE 1e-3F
#define NONE UINT32_MAX

/* Bounds the search where a tiny, dense part crowds into one cell. */
enum { MOST_CANDIDATES = 64, CANCEL_INTERVAL = 1 << 16 };

/* A hash table of vertices, chained through `next`. */
typedef struct {
    uint32_t *heads, *next;
    uint32_t mask;
    float tolerance; /* between parts; a cell is 16 times as wide */
} table;

static uint32_t slots_for(size_t count) {
    uint32_t slots = 1;
    while (slots < count) {
        slots *= 2;
    }
    return slots;
}

static void clear(table *vertices, size_t count) {
    vertices->mask = slots_for(count) - 1;
    memset(vertices->heads, 0xFF, ((size_t)vertices->mask + 1) * sizeof(uint32_t));
}

static uint32_t *chain(const table *vertices, const uint32_t key[3]) {
    return &vertices->heads[mix_bits(key[0] + key[2] * 0x9E3779B1U, key[1]) & vertices->mask];
}

static void insert(table *vertices, uint32_t *head, uint32_t vertex) {
    vertices->next[vertex] = *head;
    *head = vertex;
}

static void join_equal(vao_task *task, const vao_stage *stage, const vao_part *part,
                       table *vertices, uint32_t *sets) {
    size_t count = part->placement->mesh->vertex_count;
    clear(vertices, count);
    for (size_t vertex = part->first.vertices; vertex < part->first.vertices + count; vertex++) {
        if (vertex % CANCEL_INTERVAL == 0 && !vao_task_continues(task)) {
            return;
        }
        vec3 point = add(stage->positions[vertex], (vec3){0}); /* makes -0 into 0 */
        uint32_t key[3];
        memcpy(key, &point, sizeof key);
        uint32_t *head = chain(vertices, key);
        uint32_t other = *head;
        while (other != NONE && largest_coordinate(subtract(stage->positions[other], point)) > 0) {
            other = vertices->next[other];
        }
        if (other == NONE) {
            insert(vertices, head, (uint32_t)vertex);
        } else {
            sets[vertex] = other;
        }
    }
}

/* The odd shift keeps round coordinates away from the cells' walls. */
static void cell_of(const table *vertices, vec3 point, float shift, uint32_t cell[3]) {
    const float axes[3] = {point.x, point.y, point.z};
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] =
            (uint32_t)((clamp01(axes[axis] + 0.5F) + 0.0137F + shift) / (16 * vertices->tolerance));
    }
}

static uint32_t nearest(const vao_stage *stage, const table *vertices, vec3 point, float limit) {
    uint32_t low[3];
    uint32_t high[3];
    cell_of(vertices, point, -limit, low);
    cell_of(vertices, point, limit, high);
    uint32_t found = NONE;
    float least = square(limit);
    uint32_t cell[3];
    for (cell[0] = low[0]; cell[0] <= high[0]; cell[0]++) {
        for (cell[1] = low[1]; cell[1] <= high[1]; cell[1]++) {
            for (cell[2] = low[2]; cell[2] <= high[2]; cell[2]++) {
                uint32_t other = *chain(vertices, cell);
                for (int tried = 0; other != NONE && tried < MOST_CANDIDATES; tried++) {
                    vec3 gap = subtract(stage->positions[other], point);
                    if (dot(gap, gap) <= least) {
                        least = dot(gap, gap);
                        found = other;
                    }
                    other = vertices->next[other];
                }
            }
        }
    }
    return found;
}

/* Joins the part's sites to those of earlier parts, then offers the rest to later ones. */
static void join_near(vao_task *task, const vao_stage *stage, const vao_part *part, table *vertices,
                      uint32_t *sets) {
    size_t end = part->first.vertices + part->placement->mesh->vertex_count;
    float limit = lesser(vertices->tolerance, PART_TOLERANCE * part->diagonal);
    for (size_t vertex = part->first.vertices; vertex < end; vertex++) {
        if (vertex % CANCEL_INTERVAL == 0 && !vao_task_continues(task)) {
            return;
        }
        if (sets[vertex] == vertex) {
            uint32_t other = nearest(stage, vertices, stage->positions[vertex], limit);
            sets[vertex] = other == NONE ? (uint32_t)vertex : other;
        }
    }
    for (size_t vertex = part->first.vertices; vertex < end; vertex++) {
        if (sets[vertex] == vertex) {
            uint32_t cell[3];
            cell_of(vertices, stage->positions[vertex], 0, cell);
            insert(vertices, chain(vertices, cell), (uint32_t)vertex);
        }
    }
}

/* A part that sees another scene than its neighbours do must not share their values. */
static bool stands_alone(const vao_placement *placement) {
    return placement->casts == VAO_CASTS_OWNER ||
           (placement->family != 0 && placement->casts != VAO_CASTS_EVERYBODY);
}

uint32_t *vao_weld(vao_task *task, const vao_stage *stage, size_t *site_count) {
    size_t count = stage->baked.vertices;
    uint32_t *sets = vao_sets_new(task, count);
    table vertices = {.heads = VAO_NEW(task, uint32_t, slots_for(count)),
                      .next = VAO_NEW(task, uint32_t, count),
                      .tolerance = MOST_TOLERANCE};
    if (!sets || !vertices.heads || !vertices.next) {
        return NULL;
    }
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        join_equal(task, stage, &stage->parts[part], &vertices, sets);
        float wanted = greater(PART_TOLERANCE * stage->parts[part].diagonal, LEAST_TOLERANCE);
        vertices.tolerance = lesser(vertices.tolerance, wanted);
    }
    clear(&vertices, count);
    for (size_t part = 0; stage->baked_part_count > 1 && part < stage->baked_part_count; part++) {
        if (!stands_alone(stage->parts[part].placement)) {
            join_near(task, stage, &stage->parts[part], &vertices, sets);
        }
    }
    vao_free(task, vertices.heads);
    vao_free(task, vertices.next);
    *site_count = vao_sets_number(sets, count);
    return vao_task_continues(task) ? sets : NULL;
}
