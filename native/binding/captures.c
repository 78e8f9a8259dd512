/* Hands a viewpoint job's capture plan to Python, which draws it on the GPU and answers with each
 * point's visibility.
 *
 * The plan is the job's memory. It is only read with the GIL held and the handoff not yet closed,
 * which is while the job's thread waits for the lock. */
#include "binding.h"

static bool wait_for_answer(void *user, const vao_capture_plan *plan, float *visibility) {
    capture_handoff *handoff = user;
    handoff->visibility = visibility;
    handoff->plan = plan;
    PyThread_acquire_lock(handoff->lock, WAIT_LOCK);
    return handoff->answered;
}

bool handoff_open(capture_handoff *handoff, vao_options *options) {
    handoff->lock = PyThread_allocate_lock();
    if (!handoff->lock) {
        PyErr_NoMemory();
        return false;
    }
    PyThread_acquire_lock(handoff->lock, WAIT_LOCK);
    handoff->capturer = (vao_capturer){wait_for_answer, handoff};
    options->capturer = &handoff->capturer;
    return true;
}

void handoff_close(capture_handoff *handoff) {
    if (handoff->lock && !handoff->closed) {
        handoff->closed = true;
        PyThread_release_lock(handoff->lock);
    }
}

/* A row for each struct of floats, or None for null. */
static PyObject *float_rows(const void *memory, size_t count, size_t size) {
    return memory ? copied_array(memory, NPY_FLOAT, count, (npy_intp)(size / sizeof(float)))
                  : Py_NewRef(Py_None);
}

#define FLOAT_ROWS(structs, count) float_rows(structs, count, sizeof *(structs))

/* Batches that share their packs share one copy, which `shapes` holds by address. */
static PyObject *shape_of(const vao_batch *batch, PyObject *shapes) {
    PyObject *address = PyLong_FromVoidPtr((void *)batch->packs);
    PyObject *shape = address ? Py_XNewRef(PyDict_GetItem(shapes, address)) : NULL;
    if (address && !shape) {
        shape = Py_BuildValue("NNII", FLOAT_ROWS(batch->packs, batch->pack_count),
                              FLOAT_ROWS(batch->alpha_triangles, batch->pack_count * VAO_PACK),
                              batch->placement, batch->material);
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

static const vao_capture_plan *waiting_plan(capture_handoff *handoff) {
    return handoff->closed ? NULL : atomic_load(&handoff->plan);
}

PyObject *handoff_plan(capture_handoff *handoff) {
    const vao_capture_plan *plan = waiting_plan(handoff);
    if (!plan) {
        Py_RETURN_NONE;
    }
    PyObject *shapes = PyDict_New();
    PyObject *layers = shapes ? PyTuple_New((Py_ssize_t)plan->layer_count) : NULL;
    for (size_t i = 0; layers && i < plan->layer_count; i++) {
        put_or_drop(&layers, i, layer_fields(&plan->layers[i], shapes));
    }
    Py_XDECREF(shapes);
    return Py_BuildValue(
        "NNNNIfNN", layers, FLOAT_ROWS(plan->axes, plan->axis_count),
        FLOAT_ROWS(plan->points, plan->pack_count),
        float_rows(plan->thresholds, plan->axis_count, sizeof(float[VAO_DITHER_PATTERNS])),
        plan->resolution, plan->min_cosine, PyBool_FromLong(plan->ground),
        PyBool_FromLong(plan->families));
}

bool handoff_answer(capture_handoff *handoff, PyObject *visibility) {
    const vao_capture_plan *plan = waiting_plan(handoff);
    if (!plan) {
        PyErr_SetString(PyExc_RuntimeError, "the job waits for no answer");
        return false;
    }
    const npy_intp count = (npy_intp)(plan->pack_count * VAO_PACK);
    PyObject *keep = PyList_New(0);
    const void *memory = array_memory(visibility, "fractions", NPY_FLOAT, count, FLAT, keep);
    if (memory && !handoff->closed) { /* numpy lets other threads run while it copies */
        memcpy(handoff->visibility, memory, (size_t)count * sizeof *handoff->visibility);
        handoff->answered = true;
        handoff_close(handoff);
    }
    Py_XDECREF(keep);
    return memory != NULL;
}
