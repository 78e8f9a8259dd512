/* The module's functions, which return when they are done.
 *
 * Each reads its arguments, makes its result as the last item of `keep`, and returns whether the
 * core has filled that. Where there is an exception, it returns false.
 */
#include "binding.h"

static bool bounds(PyObject *const *given, PyObject *keep) {
    const vao_mesh mesh = read_mesh(given[0], keep);
    double matrix[3][4] = {0};
    read_matrix(given[1], matrix, keep);
    double (*box)[3] = new_array(keep, NPY_DOUBLE, 2, 3);
    return box && succeeded(vao_bounds(&mesh, matrix, box));
}

static bool inward_materials(PyObject *const *given, PyObject *keep) {
    const vao_mesh mesh = read_mesh(given[0], keep);
    bool *inward = new_array(keep, NPY_BOOL, (npy_intp)mesh.material_count, FLAT);
    return inward && succeeded(vao_find_inward_materials(&mesh, inward));
}

static bool corner_colors(PyObject *const *given, PyObject *keep) {
    const vao_mesh mesh = read_mesh(given[0], keep);
    float *colors = new_array(keep, NPY_FLOAT, 2 * (npy_intp)mesh.corner_count, 3);
    return colors && succeeded(vao_corner_colors(&mesh, colors, colors + 3 * mesh.corner_count));
}

static bool reach_bounds(PyObject *const *given, PyObject *keep) {
    const vao_options options = read_options(given[1], keep);
    const vao_scene scene = read_scene(given[0], &options, keep);
    double (*box)[3] = new_array(keep, NPY_DOUBLE, 2, 3);
    return box && succeeded(vao_reach_bounds(&scene, &options, box));
}

static bool sum_within_reach(PyObject *const *given, PyObject *keep) {
    const double *boxes = array_memory(given[0], "boxes", NPY_DOUBLE, ANY_LENGTH, 6, keep);
    const npy_intp box_count = last_length(keep, 0);
    const uint64_t *terms = array_memory(given[1], "terms", NPY_UINT64, box_count, FLAT, keep);
    const double *queries = array_memory(given[2], "queries", NPY_DOUBLE, ANY_LENGTH, 6, keep);
    const npy_intp count = last_length(keep, 0);
    const double *distances = array_memory(given[3], "distances", NPY_DOUBLE, count, FLAT, keep);
    uint64_t *sums = new_array(keep, NPY_UINT64, count, FLAT);
    return sums && succeeded(vao_sum_within_reach(boxes, terms, (size_t)box_count, queries,
                                                  distances, (size_t)count, sums));
}

static bool near_triangles(PyObject *const *given, PyObject *keep) {
    const double distance = PyFloat_AsDouble(given[3]);
    const vao_mesh mesh = read_mesh(given[0], keep);
    double matrix[3][4] = {0};
    read_matrix(given[1], matrix, keep);
    const double *boxes = array_memory(given[2], "boxes", NPY_DOUBLE, ANY_LENGTH, 6, keep);
    const size_t count = (size_t)last_length(keep, 0);
    bool *flags = new_array(keep, NPY_BOOL, (npy_intp)mesh.triangle_count, FLAT);
    return flags &&
           succeeded(vao_find_near_triangles(&mesh, matrix, boxes, count, distance, flags));
}

static bool smoothed(PyObject *const *given, PyObject *keep) {
    const double amount = PyFloat_AsDouble(given[2]);
    const double scale = given[3] && !failed() ? PyFloat_AsDouble(given[3]) : 1;
    const vao_mesh mesh = read_mesh(given[0], keep);
    const npy_intp corners = (npy_intp)mesh.corner_count;
    const float *values = array_memory(given[1], "values", NPY_FLOAT, corners, ANY_LENGTH, keep);
    const npy_intp channels = last_length(keep, 1);
    float *copy = new_array(keep, NPY_FLOAT, corners, channels);
    return copy &&
           succeeded(vao_smooth(&mesh, (uint32_t)channels, amount, scale,
                                memcpy(copy, values, (size_t)(corners * channels) * sizeof *copy)));
}

static bool upper_views(PyObject *const *given, PyObject *keep) {
    const vao_options options = read_options(given[0], keep);
    const size_t count = vao_view_axis_count(&options);
    float (*views)[3] = new_array(keep, NPY_FLOAT, (npy_intp)count, 3);
    for (size_t i = 0; views && i < count; i++) {
        const vao_view_axis axis = vao_view_axis_at(i, count);
        memcpy(views[i], axis.rows[2], sizeof *views);
    }
    return views != NULL;
}

static bool trace_picks(PyObject *const *given, PyObject *keep) {
    const vao_options options = read_options(given[1], keep);
    const vao_scene scene = read_scene(given[0], &options, keep);
    const uint32_t *pairs = array_memory(given[2], "picks", NPY_UINT32, ANY_LENGTH, 2, keep);
    const npy_intp count = last_length(keep, 0);
    const npy_intp rays = (npy_intp)vao_pick_ray_count(&options);
    vao_pick *picks = new_memory(keep, (size_t)count, sizeof *picks);
    const Py_ssize_t first_result = PyList_Size(keep);
    float *normals = new_array(keep, NPY_FLOAT, count, 3);
    double *origins = new_array(keep, NPY_DOUBLE, count, 3 * rays);
    float *directions = new_array(keep, NPY_FLOAT, count, 3 * rays);
    float *lengths = new_array(keep, NPY_FLOAT, count, rays);
    uint32_t *surfaces = new_array(keep, NPY_UINT32, count, 2 * rays);
    if (failed()) {
        return false;
    }
    for (npy_intp i = 0; i < count; i++) {
        picks[i] = (vao_pick){pairs[2 * i],           pairs[2 * i + 1],          normals + 3 * i,
                              origins + 3 * i * rays, directions + 3 * i * rays, lengths + i * rays,
                              surfaces + 2 * i * rays};
    }
    PyThreadState *state = PyEval_SaveThread();
    vao_outcome outcome = vao_trace_picks(&scene, &options, picks, (size_t)count);
    PyEval_RestoreThread(state);
    PyObject *results = kept(keep, PyList_GetSlice(keep, first_result, PyList_Size(keep)));
    return results && kept(keep, PyList_AsTuple(results)) && succeeded(outcome);
}

static bool carry_back(PyObject *const *given, PyObject *keep) {
    const vao_options options = read_options(given[2], keep);
    const vao_scene scene =
        read_scene(failed() ? NULL : kept(keep, PyTuple_Pack(1, given[0])), &options, keep);
    if (failed()) {
        return false;
    }
    vao_placement shown = scene.placements[0];
    const npy_intp triangles = (npy_intp)shown.mesh->triangle_count;
    const npy_intp corners = (npy_intp)shown.mesh->corner_count;
    const npy_intp channels = vao_channel_count(&options);
    /* A bake writes to a shading, but this call only reads it. */
    shown.shading.values =
        (float *)read_array(given[1], "values", NPY_FLOAT, corners, channels, keep);
    shown.shading.exposure =
        (float *)read_array(given[1], "exposure", NPY_FLOAT, triangles, FLAT, keep);
    shown.shading.escape =
        (float *)read_array(given[1], "escape", NPY_FLOAT, triangles, FLAT, keep);
    const size_t source_corners = shown.origin ? shown.origin->source->corner_count : 0;
    float *values = new_array(keep, NPY_FLOAT, (npy_intp)source_corners, channels);
    if (!values) {
        return false;
    }
    PyThreadState *state = PyEval_SaveThread();
    vao_outcome outcome = vao_carry_back(&shown, &options, values);
    PyEval_RestoreThread(state);
    return succeeded(outcome) && kept(keep, Py_BuildValue("NN", PySequence_GetItem(keep, -1),
                                                          PyBool_FromLong(shown.findings->copies)));
}

static PyObject *call(bool (*step)(PyObject *const *, PyObject *), const char *name,
                      Py_ssize_t least, Py_ssize_t most, PyObject *arguments) {
    PyObject *given[4] = {0};
    bool unpacked =
        PyArg_UnpackTuple(arguments, name, least, most, &given[0], &given[1], &given[2], &given[3]);
    PyObject *keep = unpacked ? PyList_New(0) : NULL;
    PyObject *result = keep && step(given, keep) ? PySequence_GetItem(keep, -1) : NULL;
    Py_XDECREF(keep);
    return result;
}

/* Each function, with the least and the most arguments that it takes. */
/* clang-format off */
#define EACH_STEP(STEP) \
    STEP(bounds, 2, 2) STEP(inward_materials, 1, 1) STEP(corner_colors, 1, 1) \
    STEP(reach_bounds, 2, 2) STEP(sum_within_reach, 4, 4) STEP(near_triangles, 4, 4) \
    STEP(smoothed, 3, 4) STEP(upper_views, 1, 1) STEP(trace_picks, 3, 3) STEP(carry_back, 3, 3)
/* clang-format on */

#define DEFINE_CALL(step, least, most)                                                             \
    static PyObject *call_##step(PyObject *Py_UNUSED(module), PyObject *arguments) {               \
        return call(step, #step, least, most, arguments);                                          \
    }
EACH_STEP(DEFINE_CALL)

#define LIST_CALL(step, least, most) {#step, call_##step, METH_VARARGS, NULL},
PyMethodDef step_functions[] = {EACH_STEP(LIST_CALL){0}};
