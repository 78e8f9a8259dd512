/* The module `_core`. _core.pyi in the add-on types and describes it. */
#define VAO_IMPORTS_NUMPY
#include "binding.h"

bool succeeded(vao_outcome outcome) {
    PyObject *const errors[] = {
        [VAO_CANCELLED] = PyExc_InterruptedError,  [VAO_INVALID] = PyExc_ValueError,
        [VAO_TOO_LARGE] = PyExc_ValueError,        [VAO_NO_MEMORY] = PyExc_MemoryError,
        [VAO_SYSTEM_FAILURE] = PyExc_RuntimeError,
    };
    if (outcome.status != VAO_OK) {
        PyErr_SetString(errors[outcome.status], outcome.message);
    }
    return outcome.status == VAO_OK;
}

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_core", .m_size = -1, .m_methods = step_functions};

/* A dict from each map's name to a dict of its traits. */
static PyObject *describe_maps(void) {
    PyObject *maps = PyDict_New();
    for (int map = 0; maps && map < VAO_MAP_COUNT; map++) {
        const vao_map_traits traits = vao_traits_of_map((vao_map)map);
#define FLAG(field) #field, traits.field ? Py_True : Py_False
        PyObject *row = Py_BuildValue("{sI sd sOsOsOsOsOsOsO}", "channels", traits.channels,
                                      "neutral", (double)traits.neutral, FLAG(is_shade),
                                      FLAG(uses_distance), FLAG(endless), FLAG(needs_lamps),
                                      FLAG(is_light), FLAG(is_intrinsic), FLAG(needs_rays));
#undef FLAG
        if (!row || PyDict_SetItemString(maps, traits.name, row) < 0) {
            Py_CLEAR(maps);
        }
        Py_XDECREF(row);
    }
    return maps;
}

/* Takes the reference to `member`, which may be null. */
static bool add_member(PyObject *module, const char *name, PyObject *member) {
    bool added = member && PyModule_AddObjectRef(module, name, member) == 0;
    Py_XDECREF(member);
    return added;
}

PyMODINIT_FUNC PyInit__core(void) { /* NOLINT(misc-use-internal-linkage): Python calls it */
    import_array();
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_member(module, "Job", PyType_FromSpec(&job_type_spec)) &&
                    add_member(module, "MAPS", describe_maps()) &&
                    add_member(module, "VERSION", PyUnicode_FromString(vao_version())))) {
        Py_CLEAR(module);
    }
    return module;
}
