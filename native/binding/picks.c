/* trace_picks: the rays of chosen corners. */
#include "binding.h"

static const vao_pick *new_picks(const uint32_t *pairs, npy_intp count, npy_intp rays,
                                 PyObject *keep, PyObject *results) {
    float *normals = new_array(results, NPY_FLOAT, count, 3);
    double *origins = normals ? new_array(results, NPY_DOUBLE, count, 3 * rays) : NULL;
    float *directions = origins ? new_array(results, NPY_FLOAT, count, 3 * rays) : NULL;
    float *lengths = directions ? new_array(results, NPY_FLOAT, count, rays) : NULL;
    uint32_t *surfaces = lengths ? new_array(results, NPY_UINT32, count, 2 * rays) : NULL;
    vao_pick *picks = surfaces ? new_memory(keep, (size_t)count, sizeof *picks) : NULL;
    for (npy_intp i = 0; picks && i < count; i++) {
        picks[i] = (vao_pick){pairs[2 * i],           pairs[2 * i + 1],          normals + 3 * i,
                              origins + 3 * i * rays, directions + 3 * i * rays, lengths + i * rays,
                              surfaces + 2 * i * rays};
    }
    return picks;
}

static bool trace(PyObject *placements, PyObject *settings, PyObject *picked, PyObject *keep,
                  PyObject *results) {
    vao_scene scene;
    vao_options options;
    if (!read_options(settings, &options) || !read_scene(placements, &options, &scene, keep)) {
        return false;
    }
    npy_intp count = ANY_LENGTH;
    const uint32_t *pairs = array_memory(picked, "picks", NPY_UINT32, &count, 2, keep);
    npy_intp rays = (npy_intp)vao_pick_ray_count(&options);
    const vao_pick *picks = pairs ? new_picks(pairs, count, rays, keep, results) : NULL;
    if (!picks) {
        return false;
    }
    PyThreadState *state = PyEval_SaveThread();
    vao_outcome outcome = vao_trace_picks(&scene, &options, picks, (size_t)count);
    PyEval_RestoreThread(state);
    return succeeded(&outcome);
}

PyObject *trace_picks(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *placements = NULL;
    PyObject *settings = NULL;
    PyObject *picked = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO:trace_picks", &placements, &settings, &picked)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *results = keep ? PyList_New(0) : NULL;
    if (results && !trace(placements, settings, picked, keep, results)) {
        Py_CLEAR(results);
    }
    Py_XDECREF(keep);
    PyObject *tuple = results ? PyList_AsTuple(results) : NULL;
    Py_XDECREF(results);
    return tuple;
}
