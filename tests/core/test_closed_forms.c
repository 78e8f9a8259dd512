/* Scenes whose occlusion is known, and input that is refused. */
#include "fixtures.h"

#include <math.h>
#include <string.h>

static world all;

static void expect(const char *name, const vao_options *options, float value, float tolerance) {
    vao_outcome outcome = bake(&all, options);
    CHECK(outcome.status == VAO_OK, "%s: %s", name, outcome.message);
    float worst = value;
    for (size_t corner = 0; corner < all.placements[0].mesh->corner_count; corner++) {
        float found = all.placements[0].shading.values[corner];
        worst = isnan(found) || fabsf(found - value) > fabsf(worst - value) ? found : worst;
    }
    CHECK(fabsf(worst - value) <= tolerance, "%s, method %d, Embree %d: %g, not %g", name,
          options->method, options->embree_only, worst, value);
}

static void check_cubes(vao_options options) {
    soup shape = {0};
    options.distance = 4;
    add_cube(&shape, 1, 2);
    place(&all, add_mesh(&all, &shape), true);
    expect("a cube", &options, 1, 0.02F);
    clear_world(&all);

    add_cube(&shape, -1, 2);
    place(&all, add_mesh(&all, &shape), true);
    expect("a cube that is inside out", &options, options.method == VAO_METHOD_SURFACE, 0.02F);
    options.sides = VAO_SIDES_FRONT;
    expect("a closed room", &options, 0, 0.02F);
    clear_world(&all);
}

static void check_ceiling(vao_options options) {
    static const vao_material half = {.alpha.factor = 0.5F};
    soup shape = {0};
    add_level(&shape, 0.1F, 0, 1);
    place(&all, add_mesh(&all, &shape), true);
    add_level(&shape, -10, 0.2F, 3);
    vao_mesh *ceiling = add_mesh(&all, &shape);
    place(&all, ceiling, false);
    options.distance = 0.3;
    expect("a ceiling", &options, 4.0F / 9, 0.02F);

    vao_options changed = options;
    changed.falloff = 1;
    expect("falloff", &changed, 8.0F / 9, 0.02F);
    changed = options;
    changed.spread = 0.5;
    expect("spread", &changed, 0, 0.02F);
    if (options.method == VAO_METHOD_VERTEX) {
        changed = options;
        changed.pattern = VAO_PATTERN_GRID;
        expect("the grid", &changed, 0.5F, 0);
    }
    give_material(ceiling, &half);
    expect("half alpha", &options, 13.0F / 18, 0.02F);
    clear_world(&all);
}

static void check_ground(vao_options options) {
    soup shape = {0};
    add_grid(&shape, (point){0, 0, 0}, (point){1, 0, 0}, (point){0, 0, 1}, 1);
    place(&all, add_mesh(&all, &shape), true);
    options.ground = true;
    options.distance = INFINITY;
    expect("a wall on the ground", &options, 0.5F, 0.02F);
    clear_world(&all);
}

/* Three channels through the fit. Beside an endless wall, the mean of
 * the open cosine-weighted directions is (2 / 3 pi, 0, 1 / 3). */
static void check_bent_normal(vao_options options) {
    soup shape = {0};
    add_level(&shape, 1, 0, 1);
    const float *values = place(&all, add_mesh(&all, &shape), true)->shading.values;
    add_grid(&shape, (point){-1.1F, -1000, -1}, (point){0, 2000, 0}, (point){0, 0, 1000}, 1);
    place(&all, add_mesh(&all, &shape), false);
    options.map = VAO_MAP_BENT_NORMAL;
    options.distance = INFINITY;
    const float expected[3] = {0.5F + 0.5F * 0.537F, 0.5F, 0.5F + 0.5F * 0.844F};
    CHECK(vao_channel_count(&options) == 3 && bake(&all, &options).status == VAO_OK, "no bake");
    for (size_t i = 0; i < 3 * all.meshes[0].corner_count; i++) {
        CHECK(fabsf(values[i] - expected[i % 3]) < 0.02F, "bent normal, method %d, value %zu: %g",
              options.method, i, values[i]);
    }
    clear_world(&all);
}

static void expect_refusal(const vao_options *options, vao_status status, const char *cause) {
    vao_outcome outcome = bake(&all, options);
    CHECK(outcome.status == status && strstr(outcome.message, cause), "%s: status %d, \"%s\"",
          cause, outcome.status, outcome.message);
}

static void check_refusals(void) {
    soup shape = {0};
    add_level(&shape, 1, 0, 1);
    vao_mesh *mesh = add_mesh(&all, &shape);
    vao_placement *placement = place(&all, mesh, true);
    const vao_mesh good_mesh = *mesh;
    const vao_placement good_placement = *placement;
    vao_options options = vao_default_options();

    mesh->triangle_count = (size_t)VAO_MAX_TRIANGLES + 1;
    expect_refusal(&options, VAO_TOO_LARGE, "200000000 triangles");
    *mesh = good_mesh;
    mesh->vertex_count--;
    expect_refusal(&options, VAO_INVALID, "corner_vertices");
    *mesh = good_mesh;
    mesh->positions = NULL;
    expect_refusal(&options, VAO_INVALID, "positions");
    *mesh = good_mesh;

    placement->mesh = mesh + 1;
    expect_refusal(&options, VAO_INVALID, "mesh");
    *placement = good_placement;
    placement->shading.exposure = NULL;
    expect_refusal(&options, VAO_INVALID, "shading");
    *placement = good_placement;

    expect_refusal(&(vao_options){.spread = 2}, VAO_INVALID, "spread");
    options.distance = NAN;
    expect_refusal(&options, VAO_INVALID, "distance");
    CHECK(vao_pick_ray_count(&options) == 0, "options that are not valid have rays");
    clear_world(&all);
}

int main(void) {
    for (int variant = 0; variant < 4; variant++) {
        vao_options options = vao_default_options();
        options.method = variant % 2 ? VAO_METHOD_VERTEX : VAO_METHOD_SURFACE;
        options.quality = variant % 2 ? VAO_QUALITY_NORMAL : VAO_QUALITY_DRAFT;
        options.embree_only = variant >= 2;
        check_cubes(options);
        check_ceiling(options);
        check_ground(options);
    }
    check_bent_normal(vao_default_options());
    check_refusals();
    return verdict();
}
