/* transfer and weld_corners: carry a shading back through modifiers. */
#include "binding.h"

static bool read_origin(PyObject *source, npy_intp shown_corners, vao_mesh *mesh,
                        vao_origin *origin, PyObject *keep) {
    npy_intp starts = ANY_LENGTH;
    const void *memory[3];
    PyObject *original = PyObject_GetAttrString(source, "source");
    bool read =
        original && read_mesh(original, mesh, keep) &&
        array_attribute(source, "face_starts", NPY_UINT32, &starts, FLAT, false, keep,
                        &memory[0]) &&
        array_attribute(source, "faces", NPY_INT32, &shown_corners, FLAT, true, keep, &memory[1]) &&
        array_attribute(source, "rest", NPY_FLOAT, &shown_corners, 3, true, keep, &memory[2]);
    Py_XDECREF(original);
    if (read) {
        *origin = (vao_origin){.source = mesh,
                               .face_count = starts > 0 ? (size_t)starts - 1 : 0,
                               .face_starts = starts > 0 ? memory[0] : NULL,
                               .faces = memory[1],
                               .rest = memory[2]};
    }
    return read;
}

static bool read_floats(PyObject *owner, const char *name, size_t count, float **floats,
                        PyObject *keep) {
    npy_intp rows = (npy_intp)count;
    const void *memory = NULL;
    bool read = array_attribute(owner, name, NPY_FLOAT, &rows, FLAT, false, keep, &memory);
    *floats = (float *)memory; /* a bake writes to a shading, and this call only reads it */
    return read;
}

static bool read_shown(PyObject *placement, PyObject *shading, vao_placement *shown,
                       PyObject *keep) {
    vao_scene scene;
    PyObject *alone = PyTuple_Pack(1, placement);
    bool read = alone && read_scene(alone, &scene, keep, NULL);
    Py_XDECREF(alone);
    if (!read) {
        return false;
    }
    *shown = scene.placements[0];
    size_t triangles = shown->mesh->triangle_count;
    return read_floats(shading, "values", shown->mesh->corner_count, &shown->shading.values,
                       keep) &&
           read_floats(shading, "exposure", triangles, &shown->shading.exposure, keep) &&
           read_floats(shading, "escape", triangles, &shown->shading.escape, keep);
}

static bool new_carried(const vao_mesh *source, vao_carried *carried, PyObject *arrays) {
    npy_intp vertices = (npy_intp)source->vertex_count;
    npy_intp corners = (npy_intp)source->corner_count;
    carried->values = new_array(arrays, NPY_FLOAT, corners, FLAT);
    carried->positions = carried->values ? new_array(arrays, NPY_FLOAT, vertices, 3) : NULL;
    carried->normals = carried->positions ? new_array(arrays, NPY_FLOAT, corners, 3) : NULL;
    return carried->normals != NULL;
}

PyObject *transfer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *source = NULL;
    PyObject *placement = NULL;
    PyObject *shading = NULL;
    vao_options options = vao_default_options();
    if (!PyArg_ParseTuple(arguments, "OOOI:transfer", &source, &placement, &shading,
                          &options.threads)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *result = NULL;
    vao_placement shown;
    vao_mesh mesh;
    vao_origin origin;
    bool read = keep && read_shown(placement, shading, &shown, keep) &&
                read_origin(source, (npy_intp)shown.mesh->corner_count, &mesh, &origin, keep);
    PyObject *arrays = read ? PyList_New(0) : NULL;
    vao_carried carried;
    if (arrays && new_carried(&mesh, &carried, arrays)) {
        PyThreadState *state = PyEval_SaveThread();
        vao_outcome outcome = vao_transfer(&origin, &shown, &options, &carried);
        PyEval_RestoreThread(state);
        if (succeeded(&outcome)) {
            result = PyTuple_Pack(2, arrays, carried.copies ? Py_True : Py_False);
        }
    }
    Py_XDECREF(arrays);
    Py_XDECREF(keep);
    return result;
}

PyObject *weld_corners(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *placements = NULL;
    vao_options options = vao_default_options();
    if (!PyArg_ParseTuple(arguments, "OI:weld_corners", &placements, &options.threads)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *result = NULL;
    vao_scene scene;
    bool read = keep && read_scene(placements, &scene, keep, NULL);
    size_t count = 0;
    for (size_t i = 0; read && i < scene.placement_count; i++) {
        count += scene.placements[i].baked ? scene.placements[i].mesh->corner_count : 0;
    }
    uint32_t *numbers = read ? new_array(keep, NPY_UINT32, (npy_intp)count, FLAT) : NULL;
    if (numbers) {
        PyThreadState *state = PyEval_SaveThread();
        vao_outcome outcome = vao_weld_corners(&scene, &options, numbers);
        PyEval_RestoreThread(state);
        result = succeeded(&outcome) ? PySequence_GetItem(keep, -1) : NULL;
    }
    Py_XDECREF(keep);
    return result;
}
