/* What the files of the CPython module share. Functions that return false or null have raised. */
#ifndef VAO_BINDING_H
#define VAO_BINDING_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL vao_numpy_api
#ifndef VAO_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "vertex_ao.h"
#include "viewpoint/capture_plan.h"

#include <stdatomic.h>

/* arrays.c. `keep` is a list that holds every array whose memory the core is given. */

enum { ANY_LENGTH = -1, FLAT = 0 };

/* The memory of a C-contiguous array of this type with shape (*rows,) or (*rows, columns).
 * ANY_LENGTH in `*rows` or `columns` takes any; `*rows` is set. Indices are copied first, so that
 * changing them after their check cannot lead a running job astray. */
const void *array_memory(PyObject *array, const char *name, int type, npy_intp *rows,
                         npy_intp columns, PyObject *keep);
/* The same for an attribute of `owner`. None gives null and true if `optional`. */
bool array_attribute(PyObject *owner, const char *name, int type, npy_intp *rows, npy_intp columns,
                     bool optional, PyObject *keep, const void **memory);
/* Appends a new array to the list and returns its memory. */
void *new_array(PyObject *list, int type, npy_intp rows, npy_intp columns);
/* Zeroed memory that lives as long as `keep`. */
void *new_memory(PyObject *keep, size_t count, size_t size);

/* fields.c */

bool read_number(PyObject *owner, const char *name, double *number);
bool read_count(PyObject *owner, const char *name, uint32_t *count);
bool read_flag(PyObject *owner, const char *name, bool *flag);
bool read_wraps(PyObject *source, vao_wrap wraps[2]);
/* `names` are in the order of the core's enum, and end with null. */
bool read_choice(PyObject *owner, const char *name, const char *const *names, int *choice);
/* A tuple of the items, which no one else can change while we read them. Borrowed from `keep`. */
PyObject *items_of(PyObject *sequence, PyObject *keep);

/* lighting.c */

bool read_coloring(PyObject *owner, const char *name, const vao_mesh *mesh, vao_coloring *coloring,
                   PyObject *keep);
bool read_lighting(PyObject *source, vao_lighting *lighting, PyObject *keep);
PyObject *corner_colors(PyObject *module, PyObject *mesh);

/* input.c, options.c */

bool read_matrix(PyObject *array, double matrix[3][4], PyObject *keep);
bool read_mesh(PyObject *source, vao_mesh *mesh, PyObject *keep);
/* Each placement gets findings, and no shading. */
bool read_scene(PyObject *placements, const vao_options *options, vao_scene *scene, PyObject *keep);
bool read_options(PyObject *settings, vao_options *options);

/* module.c */

/* Raises the exception that stands for a failed outcome. */
bool succeeded(const vao_outcome *outcome);

/* captures.c. A handoff holds a job's thread while Python draws its depth captures. */

typedef struct {
    vao_capturer capturer;
    PyThread_type_lock lock; /* null unless the handoff is open */
    _Atomic(const vao_capture_plan *) plan;
    float *shares;
    bool answered, closed;
} capture_handoff;

bool handoff_open(capture_handoff *handoff, vao_options *options);
/* Copies of the plan's arrays, or None while no thread waits. */
PyObject *handoff_plan(capture_handoff *handoff);
bool handoff_answer(capture_handoff *handoff, PyObject *shares);
/* Lets the job's thread go on: to its result if it was answered, and else to be cancelled. */
void handoff_close(capture_handoff *handoff);
PyObject *upper_views(PyObject *module, PyObject *settings);

/* stored.c */

PyObject *smoothed(PyObject *module, PyObject *arguments);
PyObject *near_triangles(PyObject *module, PyObject *arguments);
PyObject *sum_within_reach(PyObject *module, PyObject *arguments);

/* job.c, picks.c, steps.c */

extern PyType_Spec job_type_spec;
PyObject *trace_picks(PyObject *module, PyObject *arguments);
PyObject *bounds(PyObject *module, PyObject *arguments);
PyObject *inward_materials(PyObject *module, PyObject *mesh);
PyObject *reach_bounds(PyObject *module, PyObject *arguments);
PyObject *carry_back(PyObject *module, PyObject *arguments);

#endif
