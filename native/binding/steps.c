/* The core's functions that return when they are done. */
#include "binding.h"

/* Each appends its result to `keep` last, and returns false if it has raised. */
typedef bool step(PyObject *first, PyObject *second, PyObject *keep);

static PyObject *result_of(step *run, PyObject *first, PyObject *second) {
    PyObject *keep = PyList_New(0);
    PyObject *result = keep && run(first, second, keep) ? PySequence_GetItem(keep, -1) : NULL;
    Py_XDECREF(keep);
    return result;
}

static PyObject *result_of_pair(step *run, PyObject *arguments) {
    PyObject *first = NULL;
    PyObject *second = NULL;
    return PyArg_ParseTuple(arguments, "OO", &first, &second) ? result_of(run, first, second)
                                                              : NULL;
}

static bool find_bounds(PyObject *source, PyObject *transform, PyObject *keep) {
    vao_mesh mesh;
    double matrix[3][4];
    double (*box)[3] = read_mesh(source, &mesh, keep) && read_matrix(transform, matrix, keep)
                           ? new_array(keep, NPY_DOUBLE, 2, 3)
                           : NULL;
    if (!box) {
        return false;
    }
    vao_outcome outcome = vao_bounds(&mesh, matrix, box);
    return succeeded(&outcome);
}

PyObject *bounds(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return result_of_pair(find_bounds, arguments);
}

static bool find_inward(PyObject *source, PyObject *Py_UNUSED(nothing), PyObject *keep) {
    vao_mesh mesh;
    bool *inward = read_mesh(source, &mesh, keep)
                       ? new_array(keep, NPY_BOOL, (npy_intp)mesh.material_count, FLAT)
                       : NULL;
    if (!inward) {
        return false;
    }
    vao_outcome outcome = vao_find_inward_materials(&mesh, inward);
    return succeeded(&outcome);
}

PyObject *inward_materials(PyObject *Py_UNUSED(module), PyObject *mesh) {
    return result_of(find_inward, mesh, NULL);
}

static bool find_reach(PyObject *placements, PyObject *settings, PyObject *keep) {
    vao_options options;
    vao_scene scene;
    double (*box)[3] =
        read_options(settings, &options) && read_scene(placements, &options, &scene, keep)
            ? new_array(keep, NPY_DOUBLE, 2, 3)
            : NULL;
    if (!box) {
        return false;
    }
    vao_outcome outcome = vao_reach_bounds(&scene, &options, box);
    return succeeded(&outcome);
}

PyObject *reach_bounds(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return result_of_pair(find_reach, arguments);
}

static bool read_floats(PyObject *owner, const char *name, size_t count, npy_intp columns,
                        float **floats, PyObject *keep) {
    npy_intp rows = (npy_intp)count;
    const void *memory = NULL;
    bool read = array_attribute(owner, name, NPY_FLOAT, &rows, columns, false, keep, &memory);
    *floats = (float *)memory; /* a bake writes to a shading, and this call only reads it */
    return read;
}

static bool read_shown(PyObject *placement, PyObject *shading, const vao_options *options,
                       vao_placement *shown, PyObject *keep) {
    vao_scene scene;
    PyObject *alone = PyTuple_Pack(1, placement);
    bool read = alone && read_scene(alone, options, &scene, keep);
    Py_XDECREF(alone);
    if (!read) {
        return false;
    }
    *shown = scene.placements[0];
    size_t triangles = shown->mesh->triangle_count;
    return read_floats(shading, "values", shown->mesh->corner_count, vao_channel_count(options),
                       &shown->shading.values, keep) &&
           read_floats(shading, "exposure", triangles, FLAT, &shown->shading.exposure, keep) &&
           read_floats(shading, "escape", triangles, FLAT, &shown->shading.escape, keep);
}

PyObject *carry_back(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *placement = NULL;
    PyObject *shading = NULL;
    PyObject *settings = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO:carry_back", &placement, &shading, &settings)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *result = NULL;
    vao_options options;
    vao_placement shown;
    float *values = NULL;
    if (keep && read_options(settings, &options) &&
        read_shown(placement, shading, &options, &shown, keep)) {
        size_t corners = shown.origin ? shown.origin->source->corner_count : 0;
        values = new_array(keep, NPY_FLOAT, (npy_intp)corners, vao_channel_count(&options));
    }
    if (values) {
        PyThreadState *state = PyEval_SaveThread();
        vao_outcome outcome = vao_carry_back(&shown, &options, values);
        PyEval_RestoreThread(state);
        if (succeeded(&outcome)) {
            result = Py_BuildValue("NN", PySequence_GetItem(keep, -1),
                                   PyBool_FromLong(shown.findings->copies));
        }
    }
    Py_XDECREF(keep);
    return result;
}
