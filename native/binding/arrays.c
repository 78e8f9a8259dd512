/* Checks numpy arrays on their way in, and makes those that go out. */
#include "binding.h"

static bool has_type(PyObject *array, const char *name, int type) {
    PyArrayObject *given = (PyArrayObject *)array;
    if (PyArray_Check(array) && PyArray_EquivTypenums(PyArray_TYPE(given), type) &&
        PyArray_ISNOTSWAPPED(given)) {
        return true;
    }
    PyObject *wanted = (PyObject *)PyArray_DescrFromType(type);
    PyObject *found =
        PyArray_Check(array) ? (PyObject *)PyArray_DESCR(given) : (PyObject *)Py_TYPE(array);
    PyErr_Format(PyExc_TypeError, "%s must be a numpy array of %S, not %S", name, wanted, found);
    Py_XDECREF(wanted);
    return false;
}

static bool has_shape(PyArrayObject *array, const char *name, npy_intp rows, npy_intp columns) {
    int dimensions = columns == FLAT ? 1 : 2;
    if (PyArray_NDIM(array) != dimensions) {
        PyErr_Format(PyExc_ValueError, "%s must have %d dimensions, not %d", name, dimensions,
                     PyArray_NDIM(array));
        return false;
    }
    const npy_intp wanted[2] = {rows, columns};
    for (int axis = 0; axis < dimensions; axis++) {
        if (wanted[axis] != ANY_LENGTH && PyArray_DIM(array, axis) != wanted[axis]) {
            PyErr_Format(PyExc_ValueError, "%s must have %zd %s, not %zd", name, wanted[axis],
                         axis == 0 ? "rows" : "columns", PyArray_DIM(array, axis));
            return false;
        }
    }
    return true;
}

/* Gives the list our reference. */
static void *kept_memory(PyObject *list, PyObject *array) {
    void *memory = NULL;
    if (array && PyList_Append(list, array) == 0) {
        memory = PyArray_DATA((PyArrayObject *)array);
    }
    Py_XDECREF(array);
    return memory;
}

const void *array_memory(PyObject *array, const char *name, int type, npy_intp *rows,
                         npy_intp columns, PyObject *keep) {
    if (!has_type(array, name, type) || !has_shape((PyArrayObject *)array, name, *rows, columns)) {
        return NULL;
    }
    *rows = PyArray_DIM((PyArrayObject *)array, 0);
    int flags = NPY_ARRAY_IN_ARRAY | NPY_ARRAY_ENSUREARRAY;
    flags |= type == NPY_UINT32 || type == NPY_INT32 ? NPY_ARRAY_ENSURECOPY : 0;
    return kept_memory(keep, PyArray_FromArray((PyArrayObject *)array, NULL, flags));
}

bool array_attribute(PyObject *owner, const char *name, int type, npy_intp *rows, npy_intp columns,
                     bool optional, PyObject *keep, const void **memory) {
    PyObject *array = PyObject_GetAttrString(owner, name);
    bool absent = optional && array == Py_None;
    *memory = array && !absent ? array_memory(array, name, type, rows, columns, keep) : NULL;
    Py_XDECREF(array);
    return absent || *memory;
}

void *new_array(PyObject *list, int type, npy_intp rows, npy_intp columns) {
    const npy_intp shape[2] = {rows, columns};
    return kept_memory(list, PyArray_ZEROS(columns == FLAT ? 1 : 2, shape, type, 0));
}

void *new_memory(PyObject *keep, size_t count, size_t size) {
    size_t words = (size + sizeof(double) - 1) / sizeof(double);
    return new_array(keep, NPY_DOUBLE, (npy_intp)count, (npy_intp)words);
}
