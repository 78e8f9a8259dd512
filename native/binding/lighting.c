/* Reads the dataclasses of lighting.py into the core's structs. */
#include "binding.h"

static vao_color read_color(PyObject *source, PyObject *keep) {
    vao_color color = {.width = read_count(source, "width")};
    read_wraps(source, color.wraps, keep);
    color.smooth = read_flag(source, "smooth");
    color.image = read_optional_array(source, "table", NPY_FLOAT, VAO_TABLE_COLORS, 3, keep);
    if (color.image) {
        color.levels = read_array(source, "texels", NPY_UINT8, ANY_LENGTH, 3, keep);
    } else {
        color.image = read_array(source, "texels", NPY_FLOAT, ANY_LENGTH, 3, keep);
    }
    color.height =
        color.width ? (uint32_t)Py_MIN(last_length(keep, 0) / color.width, INT32_MAX) : 0;
    return color;
}

vao_coloring read_coloring(PyObject *source, const vao_mesh *mesh, PyObject *keep) {
    vao_coloring coloring = {0};
    if (!source) {
        return coloring;
    }
    const npy_intp corners = (npy_intp)mesh->corner_count;
    PyObject *items = items_of(field(source, "slots", keep), &coloring.slot_count, keep);
    vao_color *slots = new_memory(keep, coloring.slot_count, sizeof *slots);
    coloring.slots = slots;
    coloring.triangle_slots = read_array(source, "triangle_slots", NPY_UINT32,
                                         (npy_intp)mesh->triangle_count, FLAT, keep);
    coloring.uvs = read_optional_array(source, "uvs", NPY_FLOAT, corners, 2, keep);
    coloring.tints = read_optional_array(source, "tints", NPY_FLOAT, corners, 3, keep);
    for (size_t i = 0; i < coloring.slot_count && !failed(); i++) {
        slots[i] = read_color(PyTuple_GetItem(items, (Py_ssize_t)i), keep);
    }
    return coloring;
}

static uint64_t read_mask(PyObject *owner, const char *name, PyObject *keep) {
    PyObject *value = field(owner, name, keep);
    uint64_t mask = value ? PyLong_AsUnsignedLongLong(value) : 0;
    if (value && failed()) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%s must be an int from 0 to 2**64 - 1", name);
        mask = 0;
    }
    return mask;
}

vao_light_links read_links(PyObject *source, PyObject *keep) {
    PyObject *given = field(source, "links", keep);
    vao_light_links links = {.excluded_receivers = read_mask(given, "excluded_receivers", keep)};
    links.excluded_blockers = read_mask(given, "excluded_blockers", keep);
    return links;
}

static void read_lamp(PyObject *source, vao_lamp *lamp, PyObject *keep) {
    read_matrix(field(source, "matrix", keep), lamp->matrix, keep);
    READ_TUPLE(source, "color", keep, "(fff);color must be three numbers", &lamp->color[0],
               &lamp->color[1], &lamp->color[2]);
    lamp->kind = (vao_lamp_kind)read_count(source, "kind");
    lamp->radius = read_number(source, "radius");
    lamp->angle = read_number(source, "angle");
    lamp->blend = read_number(source, "blend");
    lamp->solid = read_flag(source, "solid");
    lamp->shadowless = read_flag(source, "shadowless");
    lamp->links = read_links(source, keep);
    PyObject *profile = optional_field(source, "profile", keep);
    lamp->profile = profile ? read_color(profile, keep) : (vao_color){0};
    lamp->falloff = (vao_falloff)read_count(source, "falloff");
    lamp->smoothing = read_number(source, "smoothing");
    lamp->range = read_number(source, "range");
}

vao_lighting read_lighting(PyObject *source, PyObject *keep) {
    vao_lighting lighting = {0};
    if (!source) {
        return lighting;
    }
    PyObject *items = items_of(field(source, "lamps", keep), &lighting.lamp_count, keep);
    vao_lamp *lamps = new_memory(keep, lighting.lamp_count, sizeof *lamps);
    PyObject *world = optional_field(source, "world", keep);
    lighting.lamps = lamps;
    lighting.world = world ? read_color(world, keep) : (vao_color){0};
    lighting.cameras = read_array(source, "cameras", NPY_DOUBLE, ANY_LENGTH, 3, keep);
    lighting.camera_count = (size_t)last_length(keep, 0);
    for (size_t i = 0; i < lighting.lamp_count && !failed(); i++) {
        read_lamp(PyTuple_GetItem(items, (Py_ssize_t)i), &lamps[i], keep);
    }
    return lighting;
}
