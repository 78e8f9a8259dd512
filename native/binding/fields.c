/* Reads single fields of Python objects. */
#include "binding.h"

bool read_number(PyObject *owner, const char *name, double *number) {
    PyObject *value = PyObject_GetAttrString(owner, name);
    if (!value) {
        return false;
    }
    *number = PyFloat_AsDouble(value);
    bool read = !PyErr_Occurred();
    if (!read) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%s must be a number, not %R", name, value);
    }
    Py_DECREF(value);
    return read;
}

bool read_count(PyObject *owner, const char *name, uint32_t *count) {
    double number = 0;
    if (!read_number(owner, name, &number)) {
        return false;
    }
    if (!(number >= 0 && number <= UINT32_MAX) || number != (uint32_t)number) {
        PyErr_Format(PyExc_ValueError, "%s must be a whole number from 0 to 2**32 - 1", name);
        return false;
    }
    *count = (uint32_t)number;
    return true;
}

bool read_flag(PyObject *owner, const char *name, bool *flag) {
    double number = 0;
    bool read = read_number(owner, name, &number);
    *flag = number != 0;
    return read;
}

PyObject *items_of(PyObject *sequence, PyObject *keep) {
    PyObject *items = sequence ? PySequence_Tuple(sequence) : NULL;
    bool kept = items && PyList_Append(keep, items) == 0;
    Py_XDECREF(items);
    return kept ? items : NULL;
}

bool read_wraps(PyObject *source, vao_wrap wraps[2]) {
    PyObject *pair = PyObject_GetAttrString(source, "wrap");
    int along_u = 0;
    int along_v = 0;
    bool read = pair && PyArg_Parse(pair, "(ii);wrap must be a pair of Wrap", &along_u, &along_v);
    Py_XDECREF(pair);
    wraps[0] = (vao_wrap)along_u;
    wraps[1] = (vao_wrap)along_v;
    return read;
}

bool read_choice(PyObject *owner, const char *name, const char *const *names, int *choice) {
    PyObject *value = PyObject_GetAttrString(owner, name);
    if (!value) {
        return false;
    }
    *choice = 0;
    while (names[*choice] && !(PyUnicode_Check(value) &&
                               PyUnicode_CompareWithASCIIString(value, names[*choice]) == 0)) {
        ++*choice;
    }
    if (!names[*choice]) {
        PyErr_Format(PyExc_ValueError, "%s cannot be %R", name, value);
    }
    Py_DECREF(value);
    return names[*choice] != NULL;
}
