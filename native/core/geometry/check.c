#include "check.h"

#include "base/task.h"
#include "base/vector.h"
#include "coloring.h"

/* These limits are what the core's integers and tables can hold. The limits that users meet are
 * narrower, and stand with the settings' declarations. */
enum { MOST_DIRECTIONS = 1 << 20, LEAST_RESOLUTION = 64, MOST_RESOLUTION = 4096 };

static bool within(const char *name, double value, double low, double high, vao_outcome *outcome) {
    return (value >= low && value <= high) ||
           vao_fail(outcome, VAO_INVALID, "%s must be from %g to %g, not %g", name, low, high,
                    value);
}

static bool present(const char *name, const void *array, size_t count, vao_outcome *outcome) {
    return array || count == 0 || vao_fail(outcome, VAO_INVALID, "%s is missing", name);
}

static bool indices_below(const char *name, const uint32_t *indices, size_t count, size_t limit,
                          vao_outcome *outcome) {
    if (!present(name, indices, count, outcome)) {
        return false;
    }
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = indices[i] > largest ? indices[i] : largest;
    }
    return count == 0 || largest < limit ||
           vao_fail(outcome, VAO_INVALID, "%s holds the index %u, and there are only %.0f", name,
                    largest, (double)limit);
}

static bool all_finite(const char *name, const float *numbers, size_t count, vao_outcome *outcome) {
    if (!present(name, numbers, count, outcome)) {
        return false;
    }
    int finite = 1;
    for (size_t i = 0; i < count; i++) {
        finite &= fabsf(numbers[i]) < INFINITY;
    }
    return finite || vao_fail(outcome, VAO_INVALID, "%s holds NaN or infinity", name);
}

vao_options vao_default_options(void) {
    return (vao_options){.bounces = 2,
                         .spread = 1,
                         .min_elevation = 0.2,
                         .azimuth_rays = 8,
                         .elevation_rays = 8,
                         .cube_side = 5,
                         .resolution = 1024};
}

static bool check_rays(const vao_options *options, vao_outcome *outcome) {
    return within("distance", options->distance, 0, INFINITY, outcome) &&
           within("offset", options->offset, 0, VAO_UNLIMITED, outcome) &&
           within("falloff", options->falloff, 0, 1, outcome) &&
           within("rays", options->rays, 0, MOST_DIRECTIONS, outcome);
}

static bool check_pattern(const vao_options *options, vao_outcome *outcome) {
    double grid = (double)options->azimuth_rays * options->elevation_rays;
    double cube = 6.0 * options->cube_side * options->cube_side;
    switch (options->pattern) {
    case VAO_PATTERN_GRID:
        return within("min_elevation", options->min_elevation, 0, VAO_PI / 2, outcome) &&
               within("azimuth_rays times elevation_rays", grid, 1, MOST_DIRECTIONS, outcome);
    case VAO_PATTERN_CUBE:
        return within("the rays of cube_side", cube, 1, MOST_DIRECTIONS, outcome);
    default:
        return within("pattern", options->pattern, 0, VAO_PATTERN_CUBE, outcome);
    }
}

static bool check_views(const vao_options *options, vao_outcome *outcome) {
    return ((vao_traits_of_map(options->map).from_views && options->pack_count == 0) ||
            vao_fail(outcome, VAO_INVALID, "method VIEWPOINT bakes only ambient occlusion")) &&
           within("views", options->views, 0, MOST_DIRECTIONS, outcome) &&
           within("resolution", options->resolution, LEAST_RESOLUTION, MOST_RESOLUTION, outcome);
}

static bool check_detail(const vao_options *options, vao_outcome *outcome) {
    return within("detail", options->detail, 0, VAO_DETAIL_BUDGET, outcome) &&
           (options->detail == VAO_DETAIL_NONE || options->method == VAO_METHOD_SURFACE ||
            vao_fail(outcome, VAO_INVALID, "detail needs the method SURFACE"));
}

static bool check_image(uint32_t width, uint32_t height, const vao_wrap wraps[2],
                        vao_outcome *outcome) {
    return within("wrap", wraps[0], 0, VAO_WRAP_MIRROR, outcome) &&
           within("wrap", wraps[1], 0, VAO_WRAP_MIRROR, outcome) &&
           within("image width", width, 1, 1 << 20, outcome) &&
           within("image height", height, 1, 1 << 20, outcome);
}

static bool check_color(const vao_color *color, vao_outcome *outcome) {
    const size_t colors = color->levels ? VAO_TABLE_COLORS : (size_t)color->width * color->height;
    return check_image(color->width, color->height, color->wraps, outcome) &&
           all_finite("image", color->image, 3 * colors, outcome);
}

/* The world's image, or a lamp's profile. */
static bool check_panorama(const vao_color *color, vao_outcome *outcome) {
    return !color->image ||
           ((!color->levels || vao_fail(outcome, VAO_INVALID, "only a coloring can have levels")) &&
            check_color(color, outcome));
}

static bool check_matrix(const char *name, const double matrix[3][4], vao_outcome *outcome) {
    bool sound = true;
    for (int entry = 0; sound && entry < 12; entry++) {
        sound = within(name, matrix[entry / 4][entry % 4], -1e39, 1e39, outcome);
    }
    return sound;
}

static bool check_lamp(const vao_lamp *lamp, vao_outcome *outcome) {
    return within("a lamp's kind", lamp->kind, 0, VAO_LAMP_ELLIPSE, outcome) &&
           all_finite("a lamp's color", lamp->color, 3, outcome) &&
           within("a lamp's radius", lamp->radius, 0, VAO_UNLIMITED, outcome) &&
           within("a lamp's angle", lamp->angle, 0, 1.000001 * VAO_PI, outcome) &&
           within("a lamp's blend", lamp->blend, 0, 1, outcome) &&
           within("a lamp's falloff", lamp->falloff, 0, VAO_FALLOFF_CONSTANT, outcome) &&
           within("a lamp's smoothing", lamp->smoothing, 0, VAO_UNLIMITED, outcome) &&
           within("a lamp's range", lamp->range, 0, VAO_UNLIMITED, outcome) &&
           check_panorama(&lamp->profile, outcome) &&
           check_matrix("a lamp's matrix", lamp->matrix, outcome);
}

static bool check_lighting(const vao_options *options, vao_outcome *outcome) {
    const vao_lighting *lighting = &options->lighting;
    bool sound = within("bounces", options->bounces, 0, VAO_MAX_BOUNCES, outcome) &&
                 within("light_pass", options->light_pass, 0, VAO_PASS_INDIRECT, outcome) &&
                 present("lamps", lighting->lamps, lighting->lamp_count, outcome) &&
                 present("cameras", lighting->cameras, lighting->camera_count, outcome) &&
                 check_panorama(&lighting->world, outcome);
    for (size_t i = 0; sound && i < lighting->lamp_count; i++) {
        sound = check_lamp(&lighting->lamps[i], outcome);
    }
    return sound;
}

static bool check_maps(const vao_options *options, vao_outcome *outcome) {
    bool sound = within("map", options->map, 0, VAO_MAP_COUNT - 1, outcome) &&
                 within("pack_count", options->pack_count, 0, VAO_MAX_CHANNELS, outcome);
    for (uint32_t i = 0; sound && i < options->pack_count; i++) {
        sound =
            (vao_traits_of_map(options->pack[i].map).packs ||
             vao_fail(outcome, VAO_INVALID, "a packed map must have one channel, from 0 to 1")) &&
            within("a packed distance", options->pack[i].distance, 0, INFINITY, outcome);
    }
    return sound && check_lighting(options, outcome);
}

bool vao_check_options(const vao_options *options, vao_outcome *outcome) {
    bool views = options->method == VAO_METHOD_VIEWPOINT;
    return check_maps(options, outcome) &&
           within("method", options->method, 0, VAO_METHOD_VIEWPOINT, outcome) &&
           within("quality", options->quality, 0, VAO_QUALITY_HIGH, outcome) &&
           within("sides", options->sides, 0, VAO_SIDES_FRONT, outcome) &&
           within("spread", options->spread, 0, 1, outcome) &&
           within("shared", options->shared, 0, VAO_SHARED_AVERAGE, outcome) &&
           check_detail(options, outcome) &&
           within("tile_size", options->tile_size[0], 0, VAO_UNLIMITED, outcome) &&
           within("tile_size", options->tile_size[1], 0, VAO_UNLIMITED, outcome) &&
           within("tile_size", options->tile_size[2], 0, VAO_UNLIMITED, outcome) &&
           within("simd", options->simd, 0, VAO_SIMD_AVX512, outcome) &&
           (views ? check_views(options, outcome) : check_rays(options, outcome)) &&
           (options->method != VAO_METHOD_VERTEX || check_pattern(options, outcome));
}

static bool check_alpha(const vao_mesh *mesh, const vao_alpha *alpha, vao_outcome *outcome) {
    return within("factor", alpha->factor, 0, INFINITY, outcome) &&
           (!alpha->image || (check_image(alpha->width, alpha->height, alpha->wraps, outcome) &&
                              present("uvs", mesh->uvs, mesh->corner_count, outcome)));
}

bool vao_check_indices(const vao_mesh *mesh, vao_outcome *outcome) {
    return present("positions", mesh->positions, mesh->vertex_count, outcome) &&
           indices_below("corner_vertices", mesh->corner_vertices, mesh->corner_count,
                         mesh->vertex_count, outcome) &&
           indices_below("triangles", mesh->triangles, 3 * mesh->triangle_count, mesh->corner_count,
                         outcome);
}

static bool check_coloring(const vao_mesh *mesh, const vao_coloring *coloring,
                           vao_outcome *outcome) {
    bool sound = present("colors", coloring->slots, coloring->slot_count, outcome);
    for (size_t i = 0; sound && i < coloring->slot_count; i++) {
        const vao_color *color = &coloring->slots[i];
        sound = check_color(color, outcome) &&
                (vao_is_plain_color(color) ||
                 present("uvs", coloring->uvs, mesh->corner_count, outcome));
    }
    return sound && (coloring->slot_count == 0 ||
                     (indices_below("triangle_slots", coloring->triangle_slots,
                                    mesh->triangle_count, coloring->slot_count, outcome) &&
                      all_finite("tints", coloring->tints,
                                 coloring->tints ? 3 * mesh->corner_count : 0, outcome)));
}

bool vao_check_mesh(const vao_mesh *mesh, vao_outcome *outcome) {
    const size_t most_corners = 3 * (size_t)VAO_MAX_TRIANGLES;
    if (mesh->triangle_count > VAO_MAX_TRIANGLES || mesh->corner_count > most_corners ||
        mesh->vertex_count > most_corners) {
        return vao_fail(outcome, VAO_TOO_LARGE, "a mesh is over the limit of %d triangles",
                        VAO_MAX_TRIANGLES);
    }
    if (!present("materials", mesh->materials, mesh->material_count, outcome)) {
        return false;
    }
    for (size_t i = 0; i < mesh->material_count; i++) {
        if (!check_alpha(mesh, &mesh->materials[i].alpha, outcome)) {
            return false;
        }
    }
    return vao_check_indices(mesh, outcome) && check_coloring(mesh, &mesh->base_color, outcome) &&
           check_coloring(mesh, &mesh->emission, outcome) &&
           check_coloring(mesh, &mesh->translucency, outcome) &&
           check_coloring(mesh, &mesh->transmittance, outcome) &&
           all_finite("seam_keys", mesh->seam_keys, mesh->seam_keys ? 3 * mesh->corner_count : 0,
                      outcome) &&
           all_finite("positions", mesh->positions, 3 * mesh->vertex_count, outcome) &&
           indices_below("triangle_slots", mesh->triangle_slots,
                         mesh->material_count ? mesh->triangle_count : 0, mesh->material_count,
                         outcome);
}

static bool faces_match_triangles(const vao_origin *origin) {
    const vao_mesh *source = origin->source;
    const uint32_t *starts = origin->face_starts;
    bool valid = starts && starts[0] == 0 && starts[origin->face_count] == source->corner_count &&
                 source->triangle_count + 2 * origin->face_count == source->corner_count;
    for (size_t face = 0; valid && face < origin->face_count; face++) {
        valid = starts[face + 1] >= (uint64_t)starts[face] + 3;
    }
    for (size_t face = 0; valid && face < origin->face_count; face++) {
        size_t end = 3 * vao_first_triangle(origin, face + 1);
        for (size_t i = 3 * vao_first_triangle(origin, face); valid && i < end; i++) {
            valid = source->triangles[i] >= starts[face] && source->triangles[i] < starts[face + 1];
        }
    }
    return valid;
}

static bool check_origin(const vao_origin *origin, vao_outcome *outcome) {
    return present("source", origin->source, 1, outcome) &&
           vao_check_mesh(origin->source, outcome) &&
           (faces_match_triangles(origin) ||
            vao_fail(outcome, VAO_INVALID, "face_starts does not match the triangles")) &&
           (!origin->faces == !origin->rest ||
            vao_fail(outcome, VAO_INVALID, "faces and rest must be given together"));
}

static bool check_placement(const vao_scene *scene, const vao_placement *placement,
                            vao_outcome *outcome) {
    const vao_mesh *mesh = placement->mesh;
    if (!mesh || mesh < scene->meshes || mesh >= scene->meshes + scene->mesh_count) {
        return vao_fail(outcome, VAO_INVALID, "a placement's mesh is not one of the scene's");
    }
    if (placement->baked && placement->detail && placement->origin) {
        return vao_fail(outcome, VAO_INVALID, "a placement with detail can have no origin");
    }
    return check_matrix("matrix", placement->matrix, outcome) &&
           within("casts", placement->casts, 0, VAO_CASTS_EVERYBODY, outcome) &&
           within("owner", placement->owner, 0, (double)scene->placement_count - 1, outcome) &&
           within("result_id", placement->result_id, 0, (double)scene->placement_count, outcome) &&
           within("family", placement->family, 0, 1 << 24, outcome) &&
           within("receiver_set", placement->receiver_set, 0, VAO_MAX_LINK_SETS - 1, outcome) &&
           within("blocker_set", placement->blocker_set, 0, VAO_MAX_LINK_SETS - 1, outcome) &&
           (!placement->baked || !placement->origin || check_origin(placement->origin, outcome));
}

bool vao_check_scene(const vao_scene *scene, vao_outcome *outcome) {
    for (size_t mesh = 0; mesh < scene->mesh_count; mesh++) {
        if (!vao_check_mesh(&scene->meshes[mesh], outcome)) {
            return false;
        }
    }
    for (size_t placement = 0; placement < scene->placement_count; placement++) {
        if (!check_placement(scene, &scene->placements[placement], outcome)) {
            return false;
        }
    }
    return true;
}
