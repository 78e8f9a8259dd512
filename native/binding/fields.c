/* Reads single fields of Python objects. */
#include "binding.h"

PyObject *kept(PyObject *list, PyObject *object) {
    bool appended = object && PyList_Append(list, object) == 0;
    Py_XDECREF(object);
    return appended ? object : NULL;
}

static PyObject *new_reference_to(PyObject *owner, const char *name) {
    return failed() ? NULL : PyObject_GetAttrString(owner, name);
}

PyObject *field(PyObject *owner, const char *name, PyObject *keep) {
    return kept(keep, new_reference_to(owner, name));
}

PyObject *optional_field(PyObject *owner, const char *name, PyObject *keep) {
    PyObject *value = field(owner, name, keep);
    return value == Py_None ? NULL : value;
}

PyObject *items_of(PyObject *sequence, size_t *count, PyObject *keep) {
    PyObject *items = failed() ? NULL : kept(keep, PySequence_Tuple(sequence));
    *count = items ? (size_t)PyTuple_Size(items) : 0;
    return items;
}

double read_number(PyObject *owner, const char *name) {
    PyObject *value = new_reference_to(owner, name);
    double number = value ? PyFloat_AsDouble(value) : 0;
    if (value && failed()) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%s must be a number, not %R", name, value);
        number = 0;
    }
    Py_XDECREF(value);
    return number;
}

uint32_t read_count(PyObject *owner, const char *name) {
    double number = read_number(owner, name);
    if (!(number >= 0 && number <= UINT32_MAX) || number != (uint32_t)number) {
        PyErr_Format(PyExc_ValueError, "%s must be a whole number from 0 to 2**32 - 1", name);
        return 0;
    }
    return (uint32_t)number;
}

bool read_flag(PyObject *owner, const char *name) {
    return read_number(owner, name) != 0;
}

int read_choice(PyObject *owner, const char *name, const char *const *names) {
    PyObject *value = new_reference_to(owner, name);
    int choice = 0;
    while (
        value && names[choice] &&
        !(PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, names[choice]) == 0)) {
        choice++;
    }
    if (!names[choice]) {
        PyErr_Format(PyExc_ValueError, "%s cannot be %R", name, value);
        choice = 0;
    }
    Py_XDECREF(value);
    return choice;
}
