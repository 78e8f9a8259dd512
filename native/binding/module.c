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

static PyMethodDef functions[] = {
    {"bounds", bounds, METH_VARARGS, NULL},
    {"near_triangles", near_triangles, METH_VARARGS, NULL},
    {"corner_colors", corner_colors, METH_O, NULL},
    {"smoothed", smoothed, METH_VARARGS, NULL},
    {"sum_within_reach", sum_within_reach, METH_VARARGS, NULL},
    {"upper_views", upper_views, METH_O, NULL},
    {"trace_picks", trace_picks, METH_VARARGS, NULL},
    {"inward_materials", inward_materials, METH_O, NULL},
    {"reach_bounds", reach_bounds, METH_VARARGS, NULL},
    {"carry_back", carry_back, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_core", .m_size = -1, .m_methods = functions};

static bool add_members(PyObject *module) {
    PyObject *job_type = PyType_FromSpec(&job_type_spec);
    bool added = job_type && PyModule_AddObjectRef(module, "Job", job_type) == 0 &&
                 PyModule_AddStringConstant(module, "VERSION", vao_version()) == 0;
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
