#include "weld.h"

#include "base/grouping.h"

#define NONE UINT32_MAX

enum {
    MOST_CANDIDATES = 64, /* bounds the search where a dense patch crowds into one cell */
    CANCEL_INTERVAL = 1 << 16,
    LEVELS = 12 /* of the grid; each has cells 8 times as wide as the next */
};

/* A hash table of vertices, chained through `next`. */
typedef struct {
    uint32_t *heads, *next;
    uint32_t mask;
} table;

static uint32_t slots_for(size_t count) {
    uint32_t slots = 1;
    while (slots < count) {
        slots *= 2;
    }
    return slots;
}

static table new_table(vao_task *task, size_t count) {
    return (table){VAO_NEW(task, uint32_t, slots_for(count)), VAO_NEW(task, uint32_t, count), 0};
}

static void clear(table *vertices, size_t count) {
    vertices->mask = slots_for(count) - 1;
    memset(vertices->heads, 0xFF, ((size_t)vertices->mask + 1) * sizeof(uint32_t));
}

static void insert(table *vertices, uint32_t *head, uint32_t vertex) {
    vertices->next[vertex] = *head;
    *head = vertex;
}

/* The mesh's vertex i is entry `first` + i of the sets. */
static void join_equal(vao_task *task, const vao_mesh *mesh, uint32_t first, table *vertices,
                       uint32_t *sets) {
    clear(vertices, mesh->vertex_count);
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        if (vertex % CANCEL_INTERVAL == 0 && !vao_task_continues(task)) {
            return;
        }
        vec3 point = vao_vector_at(mesh->positions, vertex);
        uint32_t *head = &vertices->heads[hash_point(point) & vertices->mask];
        uint32_t other = *head;
        while (other != NONE &&
               largest_coordinate(subtract(vao_vector_at(mesh->positions, other), point)) > 0) {
            other = vertices->next[other];
        }
        if (other == NONE) {
            insert(vertices, head, vertex);
        } else {
            sets[first + vertex] = first + other;
        }
    }
}

uint32_t *vao_weld_mesh(vao_task *task, const vao_mesh *mesh) {
    uint32_t *sets = vao_sets_new(task, mesh->vertex_count);
    table vertices = new_table(task, mesh->vertex_count);
    if (vao_task_continues(task)) {
        join_equal(task, mesh, 0, &vertices, sets);
    }
    vao_free(task, vertices.heads);
    vao_free(task, vertices.next);
    return vao_task_continues(task) ? sets : NULL;
}

float vao_weld_tolerance(const vao_stage *stage, const vao_part *part) {
    /* Callers keep their transforms in single precision, which rounds by the distance from the
     * world's origin. */
    double world =
        fmax(fabs(stage->centre[0]), fmax(fabs(stage->centre[1]), fabs(stage->centre[2])));
    float coordinate = greater(largest_coordinate(part->low), largest_coordinate(part->high));
    float rounding = 3e-7F * ((float)(world * stage->scale) + coordinate);
    return lesser(greater(1e-4F * vao_part_scale(part), rounding), 1e-3F * part->diagonal);
}

/* The parts are entered from the largest tolerance to the least, each in the level of the grid that
 * suits it. So a search need only look at the cells that its own tolerance touches. */
typedef struct {
    const vao_stage *stage;
    table vertices;
    uint32_t used_levels; /* one bit each */
    float *tolerances;    /* 1 a vertex that is entered */
} grid;

/* A level's cells are at least 16 times as wide as the tolerance of its parts. */
static uint32_t level_of(float tolerance) {
    uint32_t level = 0;
    while (level + 1 < LEVELS && ldexpf(tolerance, 4 + 3 * (int)(level + 1)) < 1) {
        level++;
    }
    return level;
}

/* The odd shift keeps round coordinates away from the cells' walls. */
static void cell_of(vec3 point, float shift, uint32_t level, int64_t cell[3]) {
    const float axes[3] = {point.x, point.y, point.z};
    for (int axis = 0; axis < 3; axis++) {
        double inside =
            lesser(greater(axes[axis], -2), 2) + 2.0137137137137; /* a loose vertex may not be */
        cell[axis] = (int64_t)((inside + shift) * (double)((int64_t)1 << 3 * level));
    }
}

static uint32_t *chain(const grid *cells, uint32_t level, const int64_t cell[3]) {
    uint32_t hash = mix_bits((uint32_t)cell[0] + (uint32_t)cell[2] * 0x9E3779B1U,
                             (uint32_t)cell[1] * LEVELS + level);
    return &cells->vertices.heads[hash & cells->vertices.mask];
}

typedef struct {
    vec3 point;
    float distance; /* to the vertex, or the tolerance while there is none */
    uint32_t vertex;
} search;

static void search_chain(const grid *cells, uint32_t other, search *nearest) {
    for (int tried = 0; other != NONE && tried < MOST_CANDIDATES; tried++) {
        float distance = length(subtract(cells->stage->positions[other], nearest->point));
        if (distance <= lesser(nearest->distance, cells->tolerances[other])) {
            nearest->distance = distance;
            nearest->vertex = other;
        }
        other = cells->vertices.next[other];
    }
}

static uint32_t nearest_entered(const grid *cells, vec3 point, float tolerance) {
    search nearest = {point, tolerance, NONE};
    for (uint32_t levels = cells->used_levels; levels; levels &= levels - 1) {
        uint32_t level = (uint32_t)__builtin_ctz(levels);
        int64_t low[3];
        int64_t high[3];
        cell_of(point, -tolerance, level, low);
        cell_of(point, tolerance, level, high);
        int64_t cell[3];
        for (cell[0] = low[0]; cell[0] <= high[0]; cell[0]++) {
            for (cell[1] = low[1]; cell[1] <= high[1]; cell[1]++) {
                for (cell[2] = low[2]; cell[2] <= high[2]; cell[2]++) {
                    search_chain(cells, *chain(cells, level, cell), &nearest);
                }
            }
        }
    }
    return nearest.vertex;
}

/* Joins the part's sites to those that are entered, and then enters the rest. */
static void join_near(vao_task *task, const vao_part *part, grid *cells, uint32_t *sets) {
    const vec3 *positions = cells->stage->positions;
    float tolerance = vao_weld_tolerance(cells->stage, part);
    uint32_t level = level_of(tolerance);
    uint32_t first = (uint32_t)part->first.vertices;
    uint32_t end = first + (uint32_t)part->placement->mesh->vertex_count;
    for (uint32_t vertex = first; vertex < end; vertex++) {
        if (vertex % CANCEL_INTERVAL == 0 && !vao_task_continues(task)) {
            return;
        }
        bool leads = sets[vertex] == vertex;
        uint32_t other = leads ? nearest_entered(cells, positions[vertex], tolerance) : NONE;
        cells->tolerances[vertex] = leads && other == NONE ? tolerance : -1;
        if (other != NONE) {
            vao_sets_join(sets, vertex, other);
        }
    }
    for (uint32_t vertex = first; vertex < end; vertex++) {
        if (cells->tolerances[vertex] >= 0) {
            int64_t cell[3];
            cell_of(positions[vertex], 0, level, cell);
            insert(&cells->vertices, chain(cells, level, cell), vertex);
        }
    }
    cells->used_levels |= 1U << level;
}

static void join_parts(vao_task *task, grid *cells, uint32_t *sets) {
    const vao_stage *stage = cells->stage;
    clear(&cells->vertices, stage->baked.vertices);
    for (uint32_t level = 0; level < LEVELS; level++) {
        for (size_t i = 0; i < stage->baked_part_count; i++) {
            const vao_part *part = &stage->parts[i];
            if (!vao_stands_alone(part) && level_of(vao_weld_tolerance(stage, part)) == level) {
                join_near(task, part, cells, sets);
            }
        }
    }
}

uint32_t *vao_weld(vao_task *task, const vao_stage *stage, size_t *site_count) {
    size_t count = stage->baked.vertices;
    uint32_t *sets = vao_sets_new(task, count);
    grid cells = {stage, new_table(task, count), 0, VAO_NEW(task, float, count)};
    if (!vao_task_continues(task)) {
        return NULL;
    }
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        const vao_part *part = &stage->parts[i];
        join_equal(task, part->placement->mesh, (uint32_t)part->first.vertices, &cells.vertices,
                   sets);
    }
    if (stage->baked_part_count > 1) {
        join_parts(task, &cells, sets);
    }
    vao_free(task, cells.vertices.heads);
    vao_free(task, cells.vertices.next);
    vao_free(task, cells.tolerances);
    *site_count = vao_sets_number(sets, count);
    return vao_task_continues(task) ? sets : NULL;
}
