/* Relays a viewpoint job's survey to Python, which draws it on the GPU, and the shares back.
 *
 * The survey is the job's memory. It is only read with the GIL held and the relay not yet closed,
 * which is while the job's thread waits at the gate. */
#include "binding.h"

#include <string.h>

static bool wait_for_answer(void *user, const vao_survey *survey, float *shares) {
    relay *link = user;
    link->shares = shares;
    link->survey = survey;
    PyThread_acquire_lock(link->gate, WAIT_LOCK);
    return link->answered;
}

bool relay_open(relay *link, vao_capturer *capturer) {
    link->gate = PyThread_allocate_lock();
    if (!link->gate) {
        PyErr_NoMemory();
        return false;
    }
    PyThread_acquire_lock(link->gate, WAIT_LOCK);
    *capturer = (vao_capturer){wait_for_answer, link};
    return true;
}

void relay_close(relay *link) {
    if (link->gate && !link->closed) {
        link->closed = true;
        PyThread_release_lock(link->gate);
    }
}

/* A row for each struct of floats, or None for null. */
static PyObject *float_rows(const void *memory, size_t count, size_t size) {
    if (!memory) {
        Py_RETURN_NONE;
    }
    const npy_intp shape[2] = {(npy_intp)count, (npy_intp)(size / sizeof(float))};
    PyObject *array = PyArray_EMPTY(2, shape, NPY_FLOAT, 0);
    if (array) {
        memcpy(PyArray_DATA((PyArrayObject *)array), memory, count * size);
    }
    return array;
}

#define FLOAT_ROWS(structs, count) float_rows(structs, count, sizeof *(structs))

/* Batches that share their packs share one copy, which `shapes` holds by address. */
static PyObject *shape_of(const vao_batch *batch, PyObject *shapes) {
    PyObject *address = PyLong_FromVoidPtr((void *)batch->packs);
    PyObject *shape = address ? Py_XNewRef(PyDict_GetItem(shapes, address)) : NULL;
    if (address && !shape) {
        shape = Py_BuildValue("NNII", FLOAT_ROWS(batch->packs, batch->pack_count),
                              FLOAT_ROWS(batch->veils, batch->pack_count * VAO_PACK),
                              batch->placement, batch->alpha_number);
        if (shape && PyDict_SetItem(shapes, address, shape) != 0) {
            Py_CLEAR(shape);
        }
    }
    Py_XDECREF(address);
    return shape;
}

/* Gives the tuple our reference to the item, and drops the tuple if there is none. */
static void put_or_drop(PyObject **tuple, size_t index, PyObject *item) {
    if (!item || PyTuple_SetItem(*tuple, (Py_ssize_t)index, item) != 0) {
        Py_CLEAR(*tuple);
    }
}

static PyObject *layer_fields(const vao_capture_layer *layer, PyObject *shapes) {
    PyObject *batches = PyTuple_New((Py_ssize_t)layer->batch_count);
    for (size_t i = 0; batches && i < layer->batch_count; i++) {
        const vao_batch *batch = &layer->batches[i];
        put_or_drop(&batches, i,
                    Py_BuildValue("NN", shape_of(batch, shapes),
                                  FLOAT_ROWS(batch->instances, batch->instance_count)));
    }
    return Py_BuildValue("N(fff)ffnn", batches, layer->centre[0], layer->centre[1],
                         layer->centre[2], layer->texel, layer->lift,
                         (Py_ssize_t)(layer->first_pack * VAO_PACK),
                         (Py_ssize_t)(layer->pack_count * VAO_PACK));
}

static const vao_survey *waiting_survey(relay *link) {
    return link->closed ? NULL : atomic_load(&link->survey);
}

PyObject *relay_survey(relay *link) {
    const vao_survey *survey = waiting_survey(link);
    if (!survey) {
        Py_RETURN_NONE;
    }
    PyObject *shapes = PyDict_New();
    PyObject *layers = shapes ? PyTuple_New((Py_ssize_t)survey->layer_count) : NULL;
    for (size_t i = 0; layers && i < survey->layer_count; i++) {
        put_or_drop(&layers, i, layer_fields(&survey->layers[i], shapes));
    }
    Py_XDECREF(shapes);
    return Py_BuildValue(
        "NNNNIfNN", layers, FLOAT_ROWS(survey->axes, survey->axis_count),
        FLOAT_ROWS(survey->points, survey->pack_count),
        float_rows(survey->thresholds, survey->axis_count, sizeof(float[VAO_DICE])),
        survey->resolution, survey->rim, PyBool_FromLong(survey->ground),
        PyBool_FromLong(survey->families));
}

bool relay_answer(relay *link, PyObject *shares) {
    const vao_survey *survey = waiting_survey(link);
    if (!survey) {
        PyErr_SetString(PyExc_RuntimeError, "the job waits for no answer");
        return false;
    }
    npy_intp count = (npy_intp)(survey->pack_count * VAO_PACK);
    PyObject *keep = PyList_New(0);
    const void *memory =
        keep ? array_memory(shares, "shares", NPY_FLOAT, &count, FLAT, keep) : NULL;
    if (memory && !link->closed) { /* numpy lets other threads run while it copies */
        memcpy(link->shares, memory, (size_t)count * sizeof *link->shares);
        link->answered = true;
        relay_close(link);
    }
    Py_XDECREF(keep);
    return memory != NULL;
}

PyObject *upper_views(PyObject *Py_UNUSED(module), PyObject *settings) {
    vao_options options;
    if (!read_options(settings, &options)) {
        return NULL;
    }
    size_t count = vao_view_axis_count(&options);
    const npy_intp shape[2] = {(npy_intp)count, 3};
    PyObject *array = PyArray_EMPTY(2, shape, NPY_FLOAT, 0);
    for (size_t i = 0; array && i < count; i++) {
        vao_view_axis axis = vao_view_axis_at(i, count);
        memcpy(PyArray_GETPTR1((PyArrayObject *)array, (npy_intp)i), axis.rows[2],
               sizeof(float[3]));
    }
    return array;
}
