#include "check.h"

#include "base/task.h"
#include "base/vector.h"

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
    return (vao_options){.spread = 1,
                         .min_elevation = 0.2,
                         .azimuth_rays = 8,
                         .elevation_rays = 8,
                         .cube_side = 5,
                         .resolution = 1024};
}

bool vao_check_options(const vao_options *options, vao_outcome *outcome) {
    return within("method", options->method, 0, VAO_METHOD_VIEWPOINT, outcome) &&
           within("quality", options->quality, 0, VAO_QUALITY_HIGH, outcome) &&
           within("pattern", options->pattern, 0, VAO_PATTERN_CUBE, outcome) &&
           within("distance", options->distance, 0, INFINITY, outcome) &&
           within("offset", options->offset, 0, 1e9, outcome) &&
           within("falloff", options->falloff, 0, 1, outcome) &&
           within("spread", options->spread, 0.05, 1, outcome) &&
           within("min_elevation", options->min_elevation, 0, VAO_PI / 2, outcome) &&
           within("rays", options->rays, 0, VAO_MAX_POINT_RAYS, outcome) &&
           within("azimuth_rays", options->azimuth_rays, 1, 256, outcome) &&
           within("elevation_rays", options->elevation_rays, 1, 256, outcome) &&
           within("cube_side", options->cube_side, 1, 100, outcome) &&
           (!options->views || within("views", options->views, 16, 2048, outcome)) &&
           within("resolution", options->resolution, 256, 4096, outcome) &&
           within("simd", options->simd, 0, VAO_SIMD_AVX512, outcome) &&
           within("threads", options->threads, 0, VAO_MAX_THREADS, outcome);
}

static bool check_alpha(const vao_mesh *mesh, const vao_alpha *alpha, vao_outcome *outcome) {
    if (!within("factor", alpha->factor, 0, INFINITY, outcome)) {
        return false;
    }
    return !alpha->image || (within("wrap", alpha->wraps[0], 0, VAO_WRAP_MIRROR, outcome) &&
                             within("wrap", alpha->wraps[1], 0, VAO_WRAP_MIRROR, outcome) &&
                             within("image width", alpha->width, 1, 1 << 20, outcome) &&
                             within("image height", alpha->height, 1, 1 << 20, outcome) &&
                             present("uvs", mesh->uvs, mesh->corner_count, outcome));
}

bool vao_check_mesh(const vao_mesh *mesh, vao_outcome *outcome) {
    const size_t most_corners = 3 * (size_t)VAO_MAX_TRIANGLES;
    if (mesh->triangle_count > VAO_MAX_TRIANGLES || mesh->corner_count > most_corners ||
        mesh->vertex_count > most_corners) {
        return vao_fail(outcome, VAO_TOO_LARGE, "a mesh is over the limit of %d triangles",
                        VAO_MAX_TRIANGLES);
    }
    if (!present("alphas", mesh->alphas, mesh->alpha_count, outcome)) {
        return false;
    }
    for (size_t alpha = 0; alpha < mesh->alpha_count; alpha++) {
        if (!check_alpha(mesh, &mesh->alphas[alpha], outcome)) {
            return false;
        }
    }
    return all_finite("positions", mesh->positions, 3 * mesh->vertex_count, outcome) &&
           indices_below("corner_vertices", mesh->corner_vertices, mesh->corner_count,
                         mesh->vertex_count, outcome) &&
           indices_below("triangles", mesh->triangles, 3 * mesh->triangle_count, mesh->corner_count,
                         outcome) &&
           indices_below("triangle_alphas", mesh->triangle_alphas,
                         mesh->alpha_count ? mesh->triangle_count : 0, mesh->alpha_count, outcome);
}

static bool check_placement(const vao_scene *scene, const vao_placement *placement,
                            vao_outcome *outcome) {
    for (int entry = 0; entry < 12; entry++) {
        if (!within("matrix", placement->matrix[entry / 4][entry % 4], -1e39, 1e39, outcome)) {
            return false;
        }
    }
    const vao_mesh *mesh = placement->mesh;
    if (!mesh || mesh < scene->meshes || mesh >= scene->meshes + scene->mesh_count) {
        return vao_fail(outcome, VAO_INVALID, "a placement's mesh is not one of the scene's");
    }
    return within("casts", placement->casts, 0, VAO_CASTS_EVERYBODY, outcome) &&
           within("owner", placement->owner, 0, (double)scene->placement_count - 1, outcome) &&
           within("family", placement->family, 0, 1 << 24, outcome) &&
           present("normals", mesh->normals, placement->baked ? mesh->corner_count : 0, outcome);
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
