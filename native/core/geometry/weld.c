#include "weld.h"

#include "base/grouping.h"

#define NONE UINT32_MAX

enum {
    MOST_CANDIDATES = 64, /* bounds the search where a dense patch crowds into one cell */
    CANCEL_INTERVAL = 1 << 16,
    /* The grid has this many levels, each with cells 8 times as wide as the next. */
    LEVELS = 12
};

/* A hash table of vertices, chained through `next`. */
typedef struct {
    uint32_t *heads, *next;
    uint32_t mask;
} table;

static table new_table(vao_task *task, size_t count) {
    uint32_t slots = 1;
    while (slots < count) {
        slots *= 2;
    }
    table vertices = {VAO_NEW(task, uint32_t, slots), VAO_NEW(task, uint32_t, count), slots - 1};
    if (vertices.heads) {
        memset(vertices.heads, 0xFF, slots * sizeof(uint32_t));
    }
    return vertices;
}

static void insert(table *vertices, uint32_t *head, uint32_t vertex) {
    vertices->next[vertex] = *head;
    *head = vertex;
}

uint32_t *vao_weld_mesh(vao_task *task, const vao_mesh *mesh) {
    uint32_t *sites = VAO_NEW(task, uint32_t, mesh->vertex_count);
    table vertices = new_table(task, mesh->vertex_count);
    task->statistics.welds++;
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        if (vertex % CANCEL_INTERVAL == 0 && !vao_task_continues(task)) {
            return NULL;
        }
        vec3 point = vao_vector_at(mesh->positions, vertex);
        uint32_t *head = &vertices.heads[hash_point(point) & vertices.mask];
        uint32_t other = *head;
        while (other != NONE &&
               largest_coordinate(subtract(vao_vector_at(mesh->positions, other), point)) > 0) {
            other = vertices.next[other];
        }
        sites[vertex] = other == NONE ? vertex : other;
        if (other == NONE) {
            insert(&vertices, head, vertex);
        }
    }
    vao_free(task, vertices.heads);
    vao_free(task, vertices.next);
    return vao_task_continues(task) ? sites : NULL;
}

uint32_t *vao_weld_within_parts(vao_task *task, const vao_stage *stage) {
    uint32_t *sets = VAO_NEW(task, uint32_t, stage->baked.vertices);
    for (size_t i = 0; sets && i < stage->baked_part_count; i++) {
        const vao_part *part = &stage->parts[i];
        const vao_mesh *mesh = part->placement->mesh;
        const uint32_t *sites = part->shape->sites ? part->shape->sites : vao_weld_mesh(task, mesh);
        for (size_t vertex = 0; sites && vertex < mesh->vertex_count; vertex++) {
            sets[part->first.vertices + vertex] = (uint32_t)part->first.vertices + sites[vertex];
        }
    }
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
    uint32_t used_levels; /* one bit per level */
    float *tolerances;    /* one per vertex that is entered */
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
        /* The grid spans -2 to 2, which a loose vertex may leave. */
        double inside = lesser(greater(axes[axis], -2), 2) + 2.0137137137137;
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
    float distance; /* the distance to that vertex, or the tolerance while there is none */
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

static bool join_parts(vao_task *task, const vao_stage *stage, uint32_t *sets) {
    size_t count = stage->baked.vertices;
    grid cells = {stage, new_table(task, count), 0, VAO_NEW(task, float, count)};
    for (uint32_t level = 0; level < LEVELS && vao_task_continues(task); level++) {
        for (size_t i = 0; i < stage->baked_part_count && vao_task_continues(task); i++) {
            const vao_part *part = &stage->parts[i];
            if (!vao_stands_alone(part) && level_of(vao_weld_tolerance(stage, part)) == level) {
                join_near(task, part, &cells, sets);
            }
        }
    }
    vao_free(task, cells.vertices.heads);
    vao_free(task, cells.vertices.next);
    vao_free(task, cells.tolerances);
    return vao_task_continues(task);
}

uint32_t *vao_weld(vao_task *task, const vao_stage *stage, size_t *site_count) {
    uint32_t *sets = vao_weld_within_parts(task, stage);
    if (!sets || (stage->baked_part_count > 1 && !join_parts(task, stage, sets))) {
        return NULL;
    }
    *site_count = vao_sets_number(sets, stage->baked.vertices);
    return sets;
}
