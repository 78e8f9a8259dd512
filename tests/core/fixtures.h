/* What the C tests share: checks, small meshes and scenes that own their arrays. */
#ifndef VAO_TEST_FIXTURES_H
#define VAO_TEST_FIXTURES_H

#include "vertex_ao.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* A failed check prints its message and fails the test, which goes on. */
#define CHECK(condition, ...) check_that(condition, __FILE__, __LINE__, __VA_ARGS__)
__attribute__((format(printf, 4, 5))) bool check_that(bool holds, const char *file, int line,
                                                      const char *format, ...);
/* For `main` to return. */
int verdict(void);

void *zeroed(size_t count, size_t size);
/* From -1 to 1, and the same on every platform. */
float random_number(uint32_t *state);

typedef struct {
    float x, y, z;
} point;

/* Flat-shaded triangles with three vertices each. Starts as zeros. */
typedef struct {
    point *points;
    size_t count, room; /* in points */
} soup;

void add_triangle(soup *shape, point a, point b, point c);
/* The parallelogram from `corner` along `u` and `v`. It faces along their cross product. */
void add_grid(soup *shape, point corner, point u, point v, int cuts);
/* A square round the z axis, facing up, or down if `half_width` is negative. */
void add_level(soup *shape, float half_width, float height, int cuts);
/* A cube round the origin, facing out, or in if `half_width` is negative. */
void add_cube(soup *shape, float half_width, int cuts);
void add_scatter(soup *shape, size_t triangles, float size, uint32_t seed);

enum { MOST_PLACEMENTS = 64 };

/* Starts as zeros, and must stay where it is. */
typedef struct {
    vao_scene scene;
    vao_mesh meshes[MOST_PLACEMENTS];
    vao_placement placements[MOST_PLACEMENTS];
    vao_findings findings[MOST_PLACEMENTS];
} world;

/* Takes the soup's points and leaves it empty. */
vao_mesh *add_mesh(world *all, soup *shape);
/* Gives every triangle the one material, which must outlive the world. */
void give_material(vao_mesh *mesh, const vao_material *material);
/* With an owner of its own, casting on everybody. */
vao_placement *place(world *all, const vao_mesh *mesh, bool baked);
void clear_world(world *all);

vao_outcome bake(const world *all, const vao_options *options);
/* A copy of a baked placement's values, for the caller to free. */
float *kept_values(const vao_placement *placement);
bool has_values(const vao_placement *placement, const float *values);

/* Options that keep a bake short under a sanitizer or an emulator. */
vao_options quick_options(vao_method method);

#endif
