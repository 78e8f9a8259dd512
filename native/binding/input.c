/* Reads the dataclasses of geometry.py into the core's structs. */
#include "binding.h"

#include <string.h>

static bool read_alpha(PyObject *source, vao_alpha *alpha, PyObject *keep) {
    double factor = 0;

    npy_intp height = ANY_LENGTH;
    const void *image = NULL;
    if (!read_number(source, "factor", &factor) || !read_wraps(source, alpha->wraps) ||
        !array_attribute(source, "image", NPY_UINT8, &height, ANY_LENGTH, true, keep, &image)) {
        return false;
    }
    alpha->factor = (float)factor;
    if (image) {
        PyArrayObject *kept = (PyArrayObject *)PyList_GetItem(keep, PyList_Size(keep) - 1);
        alpha->image = image;
        alpha->width = (uint32_t)Py_MIN(PyArray_DIM(kept, 1), INT32_MAX);
        alpha->height = (uint32_t)Py_MIN(height, INT32_MAX);
    }
    return true;
}

static bool read_material(PyObject *source, vao_material *material, PyObject *keep) {
    PyObject *alpha = PyObject_GetAttrString(source, "alpha");
    bool read = alpha && read_alpha(alpha, &material->alpha, keep) &&
                read_flag(source, "culled", &material->culled);
    Py_XDECREF(alpha);
    return read;
}

static bool read_materials(PyObject *source, vao_mesh *mesh, PyObject *keep) {
    npy_intp triangles = (npy_intp)mesh->triangle_count;
    npy_intp corners = (npy_intp)mesh->corner_count;
    const void *triangle_slots = NULL;
    const void *uvs = NULL;
    PyObject *sequence = PyObject_GetAttrString(source, "slots");
    PyObject *items = items_of(sequence, keep);
    Py_XDECREF(sequence);
    vao_material *materials =
        items ? new_memory(keep, (size_t)PyTuple_Size(items), sizeof *materials) : NULL;
    if (!materials ||
        !array_attribute(source, "triangle_slots", NPY_UINT32, &triangles, FLAT, false, keep,
                         &triangle_slots) ||
        !array_attribute(source, "uvs", NPY_FLOAT, &corners, 2, true, keep, &uvs)) {
        return false;
    }
    mesh->materials = materials;
    mesh->material_count = (size_t)PyTuple_Size(items);
    mesh->triangle_slots = triangle_slots;
    mesh->uvs = uvs;
    for (Py_ssize_t i = 0; i < PyTuple_Size(items); i++) {
        if (!read_material(PyTuple_GetItem(items, i), &materials[i], keep)) {
            return false;
        }
    }
    return true;
}

bool read_mesh(PyObject *source, vao_mesh *mesh, PyObject *keep) {
    npy_intp vertices = ANY_LENGTH;
    npy_intp corners = ANY_LENGTH;
    npy_intp triangles = ANY_LENGTH;
    const void *memory[4];
    if (!array_attribute(source, "positions", NPY_FLOAT, &vertices, 3, false, keep, &memory[0]) ||
        !array_attribute(source, "corner_vertices", NPY_UINT32, &corners, FLAT, false, keep,
                         &memory[1]) ||
        !array_attribute(source, "triangles", NPY_UINT32, &triangles, 3, false, keep, &memory[2]) ||
        !array_attribute(source, "normals", NPY_FLOAT, &corners, 3, true, keep, &memory[3])) {
        return false;
    }
    *mesh = (vao_mesh){.vertex_count = (size_t)vertices,
                       .corner_count = (size_t)corners,
                       .triangle_count = (size_t)triangles,
                       .positions = memory[0],
                       .corner_vertices = memory[1],
                       .triangles = memory[2],
                       .normals = memory[3]};
    PyObject *materials = PyObject_GetAttrString(source, "materials");
    bool read = materials && (materials == Py_None || read_materials(materials, mesh, keep));
    Py_XDECREF(materials);
    return read && read_coloring(source, "base_color", mesh, &mesh->base_color, keep) &&
           read_coloring(source, "emission", mesh, &mesh->emission, keep);
}

bool read_matrix(PyObject *array, double matrix[3][4], PyObject *keep) {
    npy_intp rows = 4;
    const void *memory = array ? array_memory(array, "matrix", NPY_DOUBLE, &rows, 4, keep) : NULL;
    if (memory) {
        memcpy(matrix, memory, sizeof(double[3][4]));
    }
    return memory != NULL;
}

/* The scene's mesh for this object, read at its first use. `numbers` maps objects to indices. */
static const vao_mesh *mesh_for(PyObject *source, PyObject *numbers, vao_scene *scene,
                                vao_mesh *meshes, PyObject *keep) {
    PyObject *known = source ? PyDict_GetItemWithError(numbers, source) : NULL;
    if (known) {
        return &meshes[PyLong_AsSize_t(known)];
    }
    PyObject *number = PyErr_Occurred() ? NULL : PyLong_FromSize_t(scene->mesh_count);
    bool read = number && PyDict_SetItem(numbers, source, number) == 0 &&
                read_mesh(source, &meshes[scene->mesh_count], keep);
    Py_XDECREF(number);
    return read ? &meshes[scene->mesh_count++] : NULL;
}

static bool read_placement(PyObject *source, vao_placement *placement, PyObject *keep) {
    PyObject *matrix = PyObject_GetAttrString(source, "matrix");
    uint32_t casts = 0;
    bool read = read_matrix(matrix, placement->matrix, keep) &&
                read_count(source, "casts", &casts) &&
                read_count(source, "owner", &placement->owner) &&
                read_count(source, "family", &placement->family) &&
                read_count(source, "result_id", &placement->result_id) &&
                read_flag(source, "always_casts", &placement->always_casts) &&
                read_flag(source, "baked", &placement->baked) &&
                read_flag(source, "per_vertex", &placement->per_vertex) &&
                read_flag(source, "probed", &placement->probed);
    Py_XDECREF(matrix);
    placement->casts = (vao_casts)casts;
    return read;
}

static bool read_origin(PyObject *source, vao_placement *placement, PyObject *keep) {
    npy_intp starts = ANY_LENGTH;
    npy_intp corners = (npy_intp)placement->mesh->corner_count;
    const void *memory[3];
    vao_origin *origin = new_memory(keep, 1, sizeof *origin);
    vao_mesh *mesh = origin ? new_memory(keep, 1, sizeof *mesh) : NULL;
    PyObject *original = mesh ? PyObject_GetAttrString(source, "source") : NULL;
    bool read =
        original && read_mesh(original, mesh, keep) &&
        array_attribute(source, "face_starts", NPY_UINT32, &starts, FLAT, false, keep,
                        &memory[0]) &&
        array_attribute(source, "faces", NPY_INT32, &corners, FLAT, true, keep, &memory[1]) &&
        array_attribute(source, "rest", NPY_FLOAT, &corners, 3, true, keep, &memory[2]);
    Py_XDECREF(original);
    if (read) {
        *origin = (vao_origin){.source = mesh,
                               .face_count = starts > 0 ? (size_t)starts - 1 : 0,
                               .face_starts = starts > 0 ? memory[0] : NULL,
                               .faces = memory[1],
                               .rest = memory[2]};
        placement->origin = origin;
    }
    return read;
}

static bool read_detail(PyObject *source, vao_placement *placement, PyObject *keep) {
    npy_intp vertices = (npy_intp)placement->mesh->vertex_count;
    npy_intp corners = (npy_intp)placement->mesh->corner_count;
    npy_intp triangles = (npy_intp)placement->mesh->triangle_count;
    const void *memory[3];
    PyObject *attributes = PyObject_GetAttrString(source, "attributes");
    memory[0] = attributes
                    ? array_memory(attributes, "attributes", NPY_FLOAT, &corners, ANY_LENGTH, keep)
                    : NULL;
    placement->detail = memory[0] ? new_memory(keep, 1, sizeof(vao_detail)) : NULL;
    bool read =
        placement->detail &&
        array_attribute(source, "creased", NPY_BOOL, &vertices, FLAT, true, keep, &memory[1]) &&
        array_attribute(source, "wanted", NPY_BOOL, &triangles, FLAT, true, keep, &memory[2]);
    if (read) {
        *placement->detail =
            (vao_detail){.attribute_count = (size_t)PyArray_DIM((PyArrayObject *)attributes, 1),
                         .attributes = memory[0],
                         .creased = memory[1],
                         .wanted = memory[2]};
    }
    Py_XDECREF(attributes);
    return read;
}

/* The fields that count only for a baked placement. */
static bool read_baked(PyObject *source, vao_placement *placement, uint32_t channels,
                       PyObject *keep) {
    npy_intp corners = (npy_intp)placement->mesh->corner_count;
    const void *pinned = NULL;
    PyObject *origin = PyObject_GetAttrString(source, "origin");
    PyObject *detail = origin ? PyObject_GetAttrString(source, "detail") : NULL;
    bool read =
        detail && (origin == Py_None || read_origin(origin, placement, keep)) &&
        (detail == Py_None || read_detail(detail, placement, keep)) &&
        array_attribute(source, "pinned", NPY_FLOAT, &corners, channels, true, keep, &pinned);
    PyObject *heights = read ? PyObject_GetAttrString(source, "heights") : NULL;
    read = heights && PyArg_Parse(heights, "(dd);heights must be two numbers",
                                  &placement->heights[0], &placement->heights[1]);
    Py_XDECREF(heights);
    Py_XDECREF(origin);
    Py_XDECREF(detail);
    placement->pinned = pinned;
    return read;
}

bool read_scene(PyObject *placements, const vao_options *options, vao_scene *scene,
                PyObject *keep) {
    PyObject *items = items_of(placements, keep);
    size_t count = items ? (size_t)PyTuple_Size(items) : 0;
    vao_mesh *meshes = items ? new_memory(keep, count, sizeof *meshes) : NULL;
    vao_placement *placed = meshes ? new_memory(keep, count, sizeof *placed) : NULL;
    vao_findings *findings = placed ? new_memory(keep, count, sizeof *findings) : NULL;
    PyObject *numbers = findings ? PyDict_New() : NULL;
    *scene = (vao_scene){.meshes = meshes, .placements = placed, .placement_count = count};
    bool read = numbers != NULL;
    for (size_t i = 0; read && i < count; i++) {
        PyObject *source = PyTuple_GetItem(items, (Py_ssize_t)i);
        PyObject *mesh = PyObject_GetAttrString(source, "mesh");
        placed[i].mesh = mesh_for(mesh, numbers, scene, meshes, keep);
        Py_XDECREF(mesh);
        placed[i].findings = &findings[i];
        read =
            placed[i].mesh && read_placement(source, &placed[i], keep) &&
            (!placed[i].baked || read_baked(source, &placed[i], vao_channel_count(options), keep));
    }
    Py_XDECREF(numbers);
    return read;
}
