/* Reads the dataclass of settings.py into the core's options. */
#include "binding.h"

static bool read_three(PyObject *owner, const char *name, double numbers[3]) {
    PyObject *value = PyObject_GetAttrString(owner, name);
    bool read = value && PyArg_Parse(value, "(ddd)", &numbers[0], &numbers[1], &numbers[2]);
    Py_XDECREF(value);
    return read;
}

static bool read_level_options(PyObject *settings, vao_options *options) {
    static const char *const details[] = {"NONE", "AUTO", "BUDGET", NULL};
    int detail = 0;
    static const char *const names[] = {"COMMON", "AVERAGE", "SPLIT", NULL};
    int shared = 0;
    double tile[3] = {0};
    bool read = read_choice(settings, "shared", names, &shared) &&
                read_choice(settings, "detail", details, &detail) &&
                read_count(settings, "detail_triangles", &options->detail_triangles) &&
                read_three(settings, "tile", tile) &&
                read_three(settings, "tile_size", options->tile_size);
    options->detail = (vao_detail_mode)detail;
    /* What a split cannot part, such as the instances of one node, has its shade in common. */
    options->shared = shared == VAO_SHARED_AVERAGE ? VAO_SHARED_AVERAGE : VAO_SHARED_COMMON;
    for (int axis = 0; axis < 3; axis++) {
        options->tile[axis] = tile[axis] != 0;
    }
    return read;
}

static bool read_maps(PyObject *settings, vao_options *options) {
    const char *maps[VAO_MAP_COUNT + 2] = {[VAO_MAP_COUNT] = "NONE"};
    for (int map = 0; map < VAO_MAP_COUNT; map++) {
        maps[map] = vao_traits_of_map((vao_map)map).name;
    }
    static const char *const channels[VAO_MAX_CHANNELS] = {"pack_r", "pack_g", "pack_b", "pack_a"};
    int map = 0;
    bool pack = false;
    double distances[VAO_MAX_CHANNELS];
    PyObject *row = PyObject_GetAttrString(settings, "pack_distance");
    bool read = row &&
                PyArg_Parse(row, "(dddd);pack_distance must be four numbers", &distances[0],
                            &distances[1], &distances[2], &distances[3]) &&
                read_flag(settings, "pack", &pack) && read_choice(settings, "map", maps, &map) &&
                read_count(settings, "bounces", &options->bounces) &&
                read_number(settings, "exposure", &options->exposure);
    Py_XDECREF(row);
    options->map = (vao_map)map;
    for (size_t channel = 0; read && pack && channel < VAO_MAX_CHANNELS; channel++) {
        read = read_choice(settings, channels[channel], maps, &map);
        if (map != VAO_MAP_COUNT) {
            options->pack[options->pack_count++] =
                (vao_packed_map){(vao_map)map, distances[channel]};
        }
    }
    return read;
}

bool read_options(PyObject *settings, vao_options *options) {
    static const char *const methods[] = {"SURFACE", "VERTEX", "VIEWPOINT", NULL};
    static const char *const qualities[] = {"NORMAL", "DRAFT", "HIGH", NULL};
    static const char *const patterns[] = {"COSINE", "UNIFORM", "GRID", "CUBE", NULL};
    static const char *const sides[] = {"AUTO", "FRONT", NULL};
    static const char *const occluders[] = {"SELF", "SCENE", "SELECTED", "COLLECTION", NULL};
    int method = 0;
    int quality = 0;
    int pattern = 0;
    int side = 0;
    int occluder = 0;
    *options = vao_default_options();
    bool read = read_maps(settings, options) && read_choice(settings, "method", methods, &method) &&
                read_choice(settings, "quality", qualities, &quality) &&
                read_choice(settings, "pattern", patterns, &pattern) &&
                read_choice(settings, "sides", sides, &side) &&
                read_choice(settings, "occluders", occluders, &occluder) &&
                read_number(settings, "distance", &options->distance) &&
                read_number(settings, "offset", &options->offset) &&
                read_number(settings, "falloff", &options->falloff) &&
                read_number(settings, "spread", &options->spread) &&
                read_number(settings, "min_elevation", &options->min_elevation) &&
                read_count(settings, "rays", &options->rays) &&
                read_count(settings, "azimuth_rays", &options->azimuth_rays) &&
                read_count(settings, "elevation_rays", &options->elevation_rays) &&
                read_count(settings, "cube_side", &options->cube_side) &&
                read_count(settings, "views", &options->views) &&
                read_count(settings, "resolution", &options->resolution) &&
                read_count(settings, "seed", &options->seed) &&
                read_count(settings, "threads", &options->threads) &&
                read_flag(settings, "ground", &options->ground) &&
                read_level_options(settings, options);
    options->method = (vao_method)method;
    options->quality = (vao_quality)quality;
    options->pattern = (vao_pattern)pattern;
    options->sides = (vao_sides)side;
    options->distance_per_owner = occluder == 0;
    return read;
}
