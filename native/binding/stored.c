/* The core's functions for results that were baked earlier. */
#include "binding.h"

#include <string.h>

static bool find_sums(PyObject *const given[4], PyObject *keep) {
    npy_intp box_count = ANY_LENGTH;
    npy_intp query_count = ANY_LENGTH;
    const double *boxes = array_memory(given[0], "boxes", NPY_DOUBLE, &box_count, 6, keep);
    const uint64_t *terms =
        boxes ? array_memory(given[1], "terms", NPY_UINT64, &box_count, FLAT, keep) : NULL;
    const double *queries =
        terms ? array_memory(given[2], "queries", NPY_DOUBLE, &query_count, 6, keep) : NULL;
    const double *distances =
        queries ? array_memory(given[3], "distances", NPY_DOUBLE, &query_count, FLAT, keep) : NULL;
    uint64_t *sums = distances ? new_array(keep, NPY_UINT64, query_count, FLAT) : NULL;
    if (!sums) {
        return false;
    }
    vao_outcome outcome = vao_sum_within_reach(boxes, terms, (size_t)box_count, queries, distances,
                                               (size_t)query_count, sums);
    return succeeded(&outcome);
}

PyObject *sum_within_reach(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given[4];
    if (!PyArg_ParseTuple(arguments, "OOOO", &given[0], &given[1], &given[2], &given[3])) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *sums = keep && find_sums(given, keep) ? PySequence_GetItem(keep, -1) : NULL;
    Py_XDECREF(keep);
    return sums;
}

static bool flag_near(PyObject *const given[3], double distance, PyObject *keep) {
    vao_mesh mesh;
    double matrix[3][4];
    npy_intp count = ANY_LENGTH;
    const double *boxes = read_mesh(given[0], &mesh, keep) && read_matrix(given[1], matrix, keep)
                              ? array_memory(given[2], "boxes", NPY_DOUBLE, &count, 6, keep)
                              : NULL;
    bool *flags = boxes ? new_array(keep, NPY_BOOL, (npy_intp)mesh.triangle_count, FLAT) : NULL;
    if (!flags) {
        return false;
    }
    vao_outcome outcome =
        vao_find_near_triangles(&mesh, matrix, boxes, (size_t)count, distance, flags);
    return succeeded(&outcome);
}

PyObject *near_triangles(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given[3];
    double distance = 0;
    if (!PyArg_ParseTuple(arguments, "OOOd", &given[0], &given[1], &given[2], &distance)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *flags =
        keep && flag_near(given, distance, keep) ? PySequence_GetItem(keep, -1) : NULL;
    Py_XDECREF(keep);
    return flags;
}

static bool smooth_copy(PyObject *source, PyObject *array, double amount, double scale,
                        PyObject *keep) {
    vao_mesh mesh;
    if (!read_mesh(source, &mesh, keep)) {
        return false;
    }
    npy_intp corners = (npy_intp)mesh.corner_count;
    const float *values = array_memory(array, "values", NPY_FLOAT, &corners, ANY_LENGTH, keep);
    npy_intp channels = values ? PyArray_DIM((PyArrayObject *)array, 1) : 0;
    float *copy = values ? new_array(keep, NPY_FLOAT, corners, channels) : NULL;
    if (!copy) {
        return false;
    }
    memcpy(copy, values, (size_t)(corners * channels) * sizeof *copy);
    vao_outcome outcome = vao_smooth(&mesh, (uint32_t)channels, amount, scale, copy);
    return succeeded(&outcome);
}

PyObject *smoothed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *mesh = NULL;
    PyObject *values = NULL;
    double amount = 0;
    double scale = 1;
    if (!PyArg_ParseTuple(arguments, "OOd|d", &mesh, &values, &amount, &scale)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *copy = keep && smooth_copy(mesh, values, amount, scale, keep)
                         ? PySequence_GetItem(keep, -1)
                         : NULL;
    Py_XDECREF(keep);
    return copy;
}
