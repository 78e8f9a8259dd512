#include "fixtures.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MESSAGES = 40 };

static int failures;

bool check_that(bool holds, const char *file, int line, const char *format, ...) {
    if (!holds && failures++ < MOST_MESSAGES) {
        va_list arguments;
        va_start(arguments, format);
        printf("%s:%d: ", file, line);
        vprintf(format, arguments);
        printf("\n");
        va_end(arguments);
    }
    return holds;
}

int verdict(void) {
    printf("%d checks failed\n", failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

float random_number(uint32_t *state) {
    *state = *state * 1664525U + 1013904223U;
    return (float)(*state >> 8) / (1 << 23) - 1;
}

static point stepped(point from, point way, float fraction) {
    return (point){from.x + fraction * way.x, from.y + fraction * way.y, from.z + fraction * way.z};
}

void add_triangle(soup *shape, point a, point b, point c) {
    if (shape->count == shape->room) {
        shape->room = 2 * shape->room + 3;
        shape->points = realloc(shape->points, shape->room * sizeof(point));
    }
    shape->points[shape->count++] = a;
    shape->points[shape->count++] = b;
    shape->points[shape->count++] = c;
}

void add_grid(soup *shape, point corner, point u, point v, int cuts) {
    for (int cell = 0; cell < cuts * cuts; cell++) {
        point ends[4];
        for (int k = 0; k < 4; k++) {
            int column = cell % cuts + k % 2;
            int row = cell / cuts + k / 2;
            ends[k] = stepped(stepped(corner, u, (float)column / (float)cuts), v,
                              (float)row / (float)cuts);
        }
        add_triangle(shape, ends[0], ends[1], ends[3]);
        add_triangle(shape, ends[0], ends[3], ends[2]);
    }
}

void add_level(soup *shape, float half_width, float height, int cuts) {
    float size = fabsf(half_width);
    add_grid(shape, (point){-half_width, -size, height}, (point){2 * half_width, 0, 0},
             (point){0, 2 * size, 0}, cuts);
}

void add_cube(soup *shape, float half_width, int cuts) {
    const point low = {-half_width, -half_width, -half_width};
    const point edges[3] = {{2 * half_width, 0, 0}, {0, 2 * half_width, 0}, {0, 0, 2 * half_width}};
    for (int axis = 0; axis < 3; axis++) {
        point u = edges[(axis + 1) % 3];
        point v = edges[(axis + 2) % 3];
        add_grid(shape, low, v, u, cuts);
        add_grid(shape, stepped(low, edges[axis], 1), u, v, cuts);
    }
}

static point random_point(uint32_t *state) {
    point found;
    found.x = random_number(state);
    found.y = random_number(state);
    found.z = random_number(state);
    return found;
}

void add_scatter(soup *shape, size_t triangles, float size, uint32_t seed) {
    for (size_t triangle = 0; triangle < triangles; triangle++) {
        point a = random_point(&seed);
        point b = stepped(a, random_point(&seed), size);
        point c = stepped(a, random_point(&seed), size);
        add_triangle(shape, a, b, c);
    }
}

static point face_normal(const point corners[3]) {
    point u = stepped(corners[1], corners[0], -1);
    point v = stepped(corners[2], corners[0], -1);
    point normal = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
    float size = sqrtf(normal.x * normal.x + normal.y * normal.y + normal.z * normal.z);
    return stepped((point){0}, normal, size > 0 ? 1 / size : 0);
}

vao_mesh *add_mesh(world *all, soup *shape) {
    uint32_t *counting = zeroed(shape->count, sizeof *counting);
    point *normals = zeroed(shape->count, sizeof *normals);
    for (uint32_t corner = 0; corner < shape->count; corner++) {
        counting[corner] = corner;
        normals[corner] = face_normal(shape->points + corner - corner % 3);
    }
    all->scene.meshes = all->meshes;
    vao_mesh *mesh = &all->meshes[all->scene.mesh_count++];
    *mesh = (vao_mesh){.vertex_count = shape->count,
                       .corner_count = shape->count,
                       .triangle_count = shape->count / 3,
                       .positions = (const float *)shape->points,
                       .corner_vertices = counting,
                       .triangles = counting,
                       .normals = (const float *)normals};
    *shape = (soup){0};
    return mesh;
}

void give_material(vao_mesh *mesh, const vao_material *material) {
    mesh->materials = material;
    mesh->material_count = 1;
    mesh->triangle_slots = zeroed(mesh->triangle_count, sizeof(uint32_t));
    mesh->uvs = mesh->positions; /* any numbers will do */
}

vao_placement *place(world *all, const vao_mesh *mesh, bool baked) {
    all->scene.placements = all->placements;
    uint32_t number = (uint32_t)all->scene.placement_count++;
    vao_placement *placement = &all->placements[number];
    *placement = (vao_placement){.mesh = mesh,
                                 .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                                 .casts = VAO_CASTS_EVERYBODY,
                                 .owner = number,
                                 .findings = &all->findings[number],
                                 .baked = baked};
    if (baked) {
        placement->shading =
            (vao_shading){zeroed(VAO_MAX_CHANNELS * mesh->corner_count, sizeof(float)),
                          zeroed(mesh->triangle_count, sizeof(float)),
                          zeroed(mesh->triangle_count, sizeof(float)),
                          zeroed(mesh->triangle_count, sizeof(float))};
    }
    return placement;
}

void clear_world(world *all) {
    for (const vao_mesh *mesh = all->meshes; mesh < all->meshes + all->scene.mesh_count; mesh++) {
        free((void *)mesh->positions);
        free((void *)mesh->triangles);
        free((void *)mesh->normals);
        free((void *)mesh->triangle_slots);
    }
    for (size_t i = 0; i < all->scene.placement_count; i++) {
        const vao_shading *shading = &all->placements[i].shading;
        free(shading->values);
        free(shading->exposure);
        free(shading->escape);
        free(shading->errors);
    }
    all->scene = (vao_scene){0};
}

vao_outcome bake(const world *all, const vao_options *options) {
    vao_job *job = NULL;
    vao_outcome outcome = vao_job_start(&all->scene, options, &job);
    if (job) {
        outcome = vao_job_wait(job, NULL);
    }
    vao_job_release(job);
    return outcome;
}

float *kept_values(const vao_placement *placement) {
    size_t count = placement->mesh->corner_count;
    return memcpy(zeroed(count, sizeof(float)), placement->shading.values, count * sizeof(float));
}

bool has_values(const vao_placement *placement, const float *values) {
    size_t bytes = placement->mesh->corner_count * sizeof(float);
    return memcmp(placement->shading.values, values, bytes) == 0;
}

vao_options quick_options(vao_method method) {
    vao_options options = vao_default_options();
    options.method = method;
    options.quality = VAO_QUALITY_DRAFT;
    options.rays = 16;
    options.views = 16;
    options.resolution = 256;
    options.threads = 3;
    return options;
}
