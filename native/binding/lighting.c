/* Reads the dataclasses of lighting.py into the core's structs. */
#include "binding.h"

static bool read_color(PyObject *source, vao_color *color, PyObject *keep) {
    if (!read_count(source, "width", &color->width) || !read_wraps(source, color->wraps)) {
        return false;
    }
    npy_intp texels = ANY_LENGTH;
    const void *image = NULL;
    bool read = array_attribute(source, "texels", NPY_FLOAT, &texels, 3, false, keep, &image);
    color->image = image;
    color->height = read && color->width ? (uint32_t)Py_MIN(texels / color->width, INT32_MAX) : 0;
    return read;
}

static PyObject *items_in(PyObject *owner, const char *name, PyObject *keep) {
    PyObject *sequence = PyObject_GetAttrString(owner, name);
    PyObject *items = items_of(sequence, keep);
    Py_XDECREF(sequence);
    return items;
}

static bool read_slots(PyObject *source, const vao_mesh *mesh, vao_coloring *coloring,
                       PyObject *keep) {
    npy_intp triangles = (npy_intp)mesh->triangle_count;
    npy_intp corners = (npy_intp)mesh->corner_count;
    const void *memory[3] = {0};
    PyObject *items = items_in(source, "slots", keep);
    size_t count = items ? (size_t)PyTuple_Size(items) : 0;
    vao_color *slots = items ? new_memory(keep, count, sizeof *slots) : NULL;
    bool read = slots &&
                array_attribute(source, "triangle_slots", NPY_UINT32, &triangles, FLAT, false, keep,
                                &memory[0]) &&
                array_attribute(source, "uvs", NPY_FLOAT, &corners, 2, true, keep, &memory[1]) &&
                array_attribute(source, "tints", NPY_FLOAT, &corners, 3, true, keep, &memory[2]);
    *coloring = (vao_coloring){count, slots, memory[0], memory[1], memory[2]};
    for (size_t i = 0; read && i < count; i++) {
        read = read_color(PyTuple_GetItem(items, (Py_ssize_t)i), &slots[i], keep);
    }
    return read;
}

bool read_coloring(PyObject *owner, const char *name, const vao_mesh *mesh, vao_coloring *coloring,
                   PyObject *keep) {
    PyObject *source = PyObject_GetAttrString(owner, name);
    bool read = source && (source == Py_None || read_slots(source, mesh, coloring, keep));
    Py_XDECREF(source);
    return read;
}

static bool read_lamp(PyObject *source, vao_lamp *lamp, PyObject *keep) {
    uint32_t kind = 0;
    PyObject *matrix = PyObject_GetAttrString(source, "matrix");
    PyObject *color = matrix ? PyObject_GetAttrString(source, "color") : NULL;
    bool read = color && read_matrix(matrix, lamp->matrix, keep) &&
                PyArg_Parse(color, "(fff);color must be three numbers", &lamp->color[0],
                            &lamp->color[1], &lamp->color[2]) &&
                read_count(source, "kind", &kind) && read_number(source, "radius", &lamp->radius) &&
                read_number(source, "angle", &lamp->angle) &&
                read_number(source, "blend", &lamp->blend) &&
                read_flag(source, "solid", &lamp->solid) &&
                read_flag(source, "shadowless", &lamp->shadowless);
    Py_XDECREF(matrix);
    Py_XDECREF(color);
    lamp->kind = (vao_lamp_kind)kind;
    return read;
}

bool read_lighting(PyObject *source, vao_lighting *lighting, PyObject *keep) {
    PyObject *items = items_in(source, "lamps", keep);
    size_t count = items ? (size_t)PyTuple_Size(items) : 0;
    vao_lamp *lamps = items ? new_memory(keep, count, sizeof *lamps) : NULL;
    PyObject *world = lamps ? PyObject_GetAttrString(source, "world") : NULL;
    *lighting = (vao_lighting){.lamps = lamps, .lamp_count = count};
    bool read = world && (world == Py_None || read_color(world, &lighting->world, keep));
    Py_XDECREF(world);
    for (size_t i = 0; read && i < count; i++) {
        read = read_lamp(PyTuple_GetItem(items, (Py_ssize_t)i), &lamps[i], keep);
    }
    return read;
}

static bool average_colors(PyObject *source, PyObject *keep) {
    vao_mesh mesh;
    float *colors = read_mesh(source, &mesh, keep)
                        ? new_array(keep, NPY_FLOAT, (npy_intp)mesh.corner_count, 3)
                        : NULL;
    if (!colors) {
        return false;
    }
    vao_outcome outcome = vao_corner_colors(&mesh, colors);
    return succeeded(&outcome);
}

PyObject *corner_colors(PyObject *Py_UNUSED(module), PyObject *mesh) {
    PyObject *keep = PyList_New(0);
    PyObject *colors = keep && average_colors(mesh, keep) ? PySequence_GetItem(keep, -1) : NULL;
    Py_XDECREF(keep);
    return colors;
}
