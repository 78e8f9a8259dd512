/* What the files of the CPython module share.
 *
 * A function that reads or makes something does nothing once an exception is set, and then returns
 * zero or null. So a caller reads all its input in a row, and asks `failed` once before it uses it.
 * `keep` is a list that owns every object which is read or made, for as long as the core needs it.
 */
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
#include <string.h>

static inline bool failed(void) {
    return PyErr_Occurred() != NULL;
}

/* fields.c */

/* Gives the list our reference to `object`, which may be null, and lends it back. */
PyObject *kept(PyObject *list, PyObject *object);
PyObject *field(PyObject *owner, const char *name, PyObject *keep);
/* The same, but null for None. */
PyObject *optional_field(PyObject *owner, const char *name, PyObject *keep);
/* A tuple of the items, which no one else can change while we read them. */
PyObject *items_of(PyObject *sequence, size_t *count, PyObject *keep);
double read_number(PyObject *owner, const char *name);
uint32_t read_count(PyObject *owner, const char *name);
bool read_flag(PyObject *owner, const char *name);
/* `names` are in the order of the core's enum, and end with null. */
int read_choice(PyObject *owner, const char *name, const char *const *names);
/* Reads a field that is a sequence, by a format of PyArg_Parse. */
#define READ_TUPLE(owner, name, keep, ...)                                                         \
    do {                                                                                           \
        PyObject *tuple = field(owner, name, keep);                                                \
        (void)(tuple && PyArg_Parse(tuple, __VA_ARGS__));                                          \
    } while (0)

/* arrays.c */

enum { ANY_LENGTH = -1, FLAT = 0 };

/* The memory of a C-contiguous array of this type with shape (rows,) or (rows, columns), or null if
 * `array` is. Either may be ANY_LENGTH. Indices are copied first, so that changing them after their
 * check cannot lead a running job astray. */
const void *array_memory(PyObject *array, const char *name, int type, npy_intp rows,
                         npy_intp columns, PyObject *keep);
/* The same for a field of `owner`, and for one that may be None. */
const void *read_array(PyObject *owner, const char *name, int type, npy_intp rows, npy_intp columns,
                       PyObject *keep);
const void *read_optional_array(PyObject *owner, const char *name, int type, npy_intp rows,
                                npy_intp columns, PyObject *keep);
/* The length along an axis of the array that was read last. */
npy_intp last_length(PyObject *keep, int axis);
/* Appends a new array of zeros to the list, and returns its memory. */
void *new_array(PyObject *list, int type, npy_intp rows, npy_intp columns);
/* Returns a new array with a copy of the memory. */
PyObject *copied_array(const void *memory, int type, size_t rows, npy_intp columns);
void *new_memory(PyObject *keep, size_t count, size_t size);

/* input.c, lighting.c, options.c */

void read_matrix(PyObject *array, double matrix[3][4], PyObject *keep);
vao_mesh read_mesh(PyObject *source, PyObject *keep);
/* Each placement gets findings, and no shading. */
vao_scene read_scene(PyObject *placements, const vao_options *options, PyObject *keep);
void read_wraps(PyObject *source, vao_wrap wraps[2], PyObject *keep);
/* The field `links` of a lamp or a placement. */
vao_light_links read_links(PyObject *source, PyObject *keep);
/* For these two a null source stands for none. */
vao_coloring read_coloring(PyObject *source, const vao_mesh *mesh, PyObject *keep);
vao_lighting read_lighting(PyObject *source, PyObject *keep);
vao_options read_options(PyObject *settings, PyObject *keep);

/* module.c */

/* Raises the exception that stands for a failed outcome. */
bool succeeded(vao_outcome outcome);

/* captures.c. A handoff holds a job's thread while Python draws its depth captures. */

typedef struct {
    vao_capturer capturer;
    PyThread_type_lock lock; /* null unless the handoff is open */
    _Atomic(const vao_capture_plan *) plan;
    float *visibility;
    bool answered, closed;
} capture_handoff;

bool handoff_open(capture_handoff *handoff, vao_options *options);
/* Copies of the plan's arrays, or None while no thread waits. */
PyObject *handoff_plan(capture_handoff *handoff);
bool handoff_answer(capture_handoff *handoff, PyObject *visibility);
/* Lets the job's thread go on: to its result if it was answered, and else to be cancelled. */
void handoff_close(capture_handoff *handoff);

/* job.c, steps.c */

extern PyType_Spec job_type_spec;
extern PyMethodDef step_functions[];

#endif
