/* Reads the dataclass of settings.py into the core's options. */
#include "binding.h"

#define CHOICE(name, ...) read_choice(settings, name, (const char *const[]){__VA_ARGS__, NULL})

static void read_maps(PyObject *settings, vao_options *options, PyObject *keep) {
    static const char *const channels[VAO_MAX_CHANNELS] = {"pack_r", "pack_g", "pack_b", "pack_a"};
    const char *maps[VAO_MAP_COUNT + 2] = {[VAO_MAP_COUNT] = "NONE"};
    for (int map = 0; map < VAO_MAP_COUNT; map++) {
        maps[map] = vao_traits_of_map((vao_map)map).name;
    }
    double distances[VAO_MAX_CHANNELS] = {0};
    READ_TUPLE(settings, "pack_distance", keep, "(dddd);pack_distance must be four numbers",
               &distances[0], &distances[1], &distances[2], &distances[3]);
    options->map = (vao_map)read_choice(settings, "map", maps);
    const bool pack = read_flag(settings, "pack");
    for (size_t channel = 0; pack && channel < VAO_MAX_CHANNELS; channel++) {
        vao_map map = (vao_map)read_choice(settings, channels[channel], maps);
        if (map != VAO_MAP_COUNT) {
            options->pack[options->pack_count++] = (vao_packed_map){map, distances[channel]};
        }
    }
}

vao_options read_options(PyObject *settings, PyObject *keep) {
    vao_options options = vao_default_options();
    read_maps(settings, &options, keep);
    options.method = (vao_method)CHOICE("method", "SURFACE", "VERTEX", "VIEWPOINT");
    options.quality = (vao_quality)CHOICE("quality", "NORMAL", "DRAFT", "HIGH");
    options.pattern = (vao_pattern)CHOICE("pattern", "COSINE", "UNIFORM", "GRID", "CUBE");
    options.sides = (vao_sides)CHOICE("sides", "AUTO", "FRONT");
    options.detail = (vao_detail_mode)CHOICE("detail", "NONE", "AUTO", "BUDGET");
    options.distance_per_owner =
        CHOICE("occluders", "SELF", "SCENE", "SELECTED", "COLLECTION") == 0 ||
        (options.pack_count == 0 && vao_traits_of_map(options.map).is_intrinsic);
    options.light_pass = (vao_light_pass)CHOICE("light_pass", "ALL", "DIRECT", "INDIRECT");
    /* What a split cannot part, such as the instances of one node, has its shade in common. */
    bool average = CHOICE("shared", "COMMON", "AVERAGE", "SPLIT") == VAO_SHARED_AVERAGE;
    options.shared = average ? VAO_SHARED_AVERAGE : VAO_SHARED_COMMON;
    options.distance = read_number(settings, "distance");
    options.offset = read_number(settings, "offset");
    options.falloff = read_number(settings, "falloff");
    options.spread = read_number(settings, "spread");
    options.min_elevation = read_number(settings, "min_elevation");
    options.exposure = read_number(settings, "exposure");
    options.bounces = read_count(settings, "bounces");
    options.rays = read_count(settings, "rays");
    options.azimuth_rays = read_count(settings, "azimuth_rays");
    options.elevation_rays = read_count(settings, "elevation_rays");
    options.cube_side = read_count(settings, "cube_side");
    options.views = read_count(settings, "views");
    options.resolution = read_count(settings, "resolution");
    options.seed = read_count(settings, "seed");
    options.threads = read_count(settings, "threads");
    options.detail_triangles = read_count(settings, "detail_triangles");
    options.ground = read_flag(settings, "ground");
    double tile[3] = {0};
    double *size = options.tile_size;
    READ_TUPLE(settings, "tile", keep, "(ddd)", &tile[0], &tile[1], &tile[2]);
    READ_TUPLE(settings, "tile_size", keep, "(ddd)", &size[0], &size[1], &size[2]);
    for (int axis = 0; axis < 3; axis++) {
        options.tile[axis] = tile[axis] != 0;
    }
    return options;
}
