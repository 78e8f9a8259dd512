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

static void *memory_of(PyObject *array) {
    return array ? PyArray_DATA((PyArrayObject *)array) : NULL;
}

const void *array_memory(PyObject *array, const char *name, int type, npy_intp rows,
                         npy_intp columns, PyObject *keep) {
    if (!array || failed() || !has_type(array, name, type) ||
        !has_shape((PyArrayObject *)array, name, rows, columns)) {
        return NULL;
    }
    int flags = NPY_ARRAY_IN_ARRAY | NPY_ARRAY_ENSUREARRAY;
    flags |= type == NPY_UINT32 || type == NPY_INT32 ? NPY_ARRAY_ENSURECOPY : 0;
    return memory_of(kept(keep, PyArray_FromArray((PyArrayObject *)array, NULL, flags)));
}

const void *read_array(PyObject *owner, const char *name, int type, npy_intp rows, npy_intp columns,
                       PyObject *keep) {
    return array_memory(field(owner, name, keep), name, type, rows, columns, keep);
}

const void *read_optional_array(PyObject *owner, const char *name, int type, npy_intp rows,
                                npy_intp columns, PyObject *keep) {
    return array_memory(optional_field(owner, name, keep), name, type, rows, columns, keep);
}

npy_intp last_length(PyObject *keep, int axis) {
    return failed()
               ? 0
               : PyArray_DIM((PyArrayObject *)PyList_GetItem(keep, PyList_Size(keep) - 1), axis);
}

void *new_array(PyObject *list, int type, npy_intp rows, npy_intp columns) {
    const npy_intp shape[2] = {rows, columns};
    return failed() ? NULL
                    : memory_of(kept(list, PyArray_ZEROS(columns == FLAT ? 1 : 2, shape, type, 0)));
}

PyObject *copied_array(const void *memory, int type, size_t rows, npy_intp columns) {
    const npy_intp shape[2] = {(npy_intp)rows, columns};
    PyObject *array = failed() ? NULL : PyArray_EMPTY(columns == FLAT ? 1 : 2, shape, type, 0);
    if (array) {
        memcpy(memory_of(array), memory, (size_t)PyArray_NBYTES((PyArrayObject *)array));
    }
    return array;
}

void *new_memory(PyObject *keep, size_t count, size_t size) {
    size_t words = (size + sizeof(double) - 1) / sizeof(double);
    return new_array(keep, NPY_DOUBLE, (npy_intp)count, (npy_intp)words);
}
