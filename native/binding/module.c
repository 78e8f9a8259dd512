/* The module `_core`. addon/arrays/_core.pyi types and describes it. */
#define VAO_IMPORTS_NUMPY
#include "binding.h"

bool succeeded(const vao_outcome *outcome) {
    PyObject *const errors[] = {
        [VAO_CANCELLED] = PyExc_InterruptedError,  [VAO_INVALID] = PyExc_ValueError,
        [VAO_TOO_LARGE] = PyExc_ValueError,        [VAO_NO_MEMORY] = PyExc_MemoryError,
        [VAO_SYSTEM_FAILURE] = PyExc_RuntimeError,
    };
    if (outcome->status != VAO_OK) {
        PyErr_SetString(errors[outcome->status], outcome->message);
    }
    return outcome->status == VAO_OK;
}

static PyObject *bounds(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *positions = NULL;
    PyObject *transform = NULL;
    if (!PyArg_ParseTuple(arguments, "OO:bounds", &positions, &transform)) {
        return NULL;
    }
    PyObject *keep = PyList_New(0);
    PyObject *result = NULL;
    double matrix[3][4];
    npy_intp count = ANY_LENGTH;
    const float *points = keep && read_matrix(transform, matrix, keep)
                              ? array_memory(positions, "positions", NPY_FLOAT, &count, 3, keep)
                              : NULL;
    double (*box)[3] = points ? new_array(keep, NPY_DOUBLE, 2, 3) : NULL;
    if (box) {
        vao_bounds(points, (size_t)count, matrix, box);
        result = PySequence_GetItem(keep, -1);
    }
    Py_XDECREF(keep);
    return result;
}

static PyMethodDef functions[] = {
    {"bounds", bounds, METH_VARARGS, NULL},
    {"upper_views", upper_views, METH_O, NULL},
    {"trace_picks", trace_picks, METH_VARARGS, NULL},
    {"transfer", transfer, METH_VARARGS, NULL},
    {"weld_corners", weld_corners, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_core", .m_size = -1, .m_methods = functions};

static bool add_members(PyObject *module) {
    PyObject *job_type = PyType_FromSpec(&job_type_spec);
    bool added = job_type && PyModule_AddObjectRef(module, "Job", job_type) == 0 &&
                 PyModule_AddStringConstant(module, "VERSION", VAO_VERSION) == 0;
    Py_XDECREF(job_type);
    return added;
}

PyMODINIT_FUNC PyInit__core(void) { /* NOLINT(misc-use-internal-linkage): Python calls it */
    import_array();
    PyObject *module = PyModule_Create(&definition);
    if (module && !add_members(module)) {
        Py_CLEAR(module);
    }
    return module;
}
