/* transfer: carries a shading back through modifiers. */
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
    float *values = read ? new_array(keep, NPY_FLOAT, (npy_intp)mesh.corner_count, FLAT) : NULL;
    if (values) {
        bool copies = false;
        PyThreadState *state = PyEval_SaveThread();
        vao_outcome outcome = vao_transfer(&origin, &shown, &options, values, &copies);
        PyEval_RestoreThread(state);
        if (succeeded(&outcome)) {
            result = Py_BuildValue("NN", PySequence_GetItem(keep, -1), PyBool_FromLong(copies));
        }
    }
    Py_XDECREF(keep);
    return result;
}
