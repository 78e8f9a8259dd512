/* The Job type: a running bake, and the arrays that it reads and fills. */
#include "binding.h"

typedef struct {
    PyObject base;
    vao_job *job;
    vao_scene scene;
    PyObject *keep, *shadings;
    uint32_t channels;
    capture_handoff handoff;
} job_object;

static vao_job *job_of(PyObject *self) {
    return ((job_object *)self)->job;
}

static capture_handoff *handoff_of(PyObject *self) {
    return &((job_object *)self)->handoff;
}

static void job_dealloc(PyObject *self) {
    job_object *object = (job_object *)self;
    handoff_close(&object->handoff);
    PyThreadState *state = PyEval_SaveThread();
    vao_job_release(object->job);
    PyEval_RestoreThread(state);
    if (object->handoff.lock) {
        PyThread_free_lock(object->handoff.lock);
    }
    Py_XDECREF(object->keep);
    Py_XDECREF(object->shadings);
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* Appends the four arrays of a `vao_shading` to the list. */
static void add_shading(vao_placement *placement, uint32_t channels, PyObject *shadings) {
    vao_shading *shading = &placement->shading;
    const vao_mesh *written = placement->origin ? placement->origin->source : placement->mesh;
    npy_intp triangles = (npy_intp)placement->mesh->triangle_count;
    shading->values = new_array(shadings, NPY_FLOAT, (npy_intp)written->corner_count, channels);
    shading->exposure = new_array(shadings, NPY_FLOAT, triangles, FLAT);
    shading->errors = new_array(shadings, NPY_FLOAT, triangles, FLAT);
    shading->escape = new_array(shadings, NPY_FLOAT, triangles, FLAT);
}

/* The users of one result get the same four arrays. */
static void add_shadings(const job_object *object) {
    const size_t count = object->scene.placement_count;
    vao_placement *placed = (vao_placement *)object->scene.placements; /* `read_scene` made them */
    /* For each result_id, where its arrays end in the list. */
    Py_ssize_t *ends = new_memory(object->keep, count + 1, sizeof *ends);
    for (size_t i = 0; i < count && !failed(); i++) {
        /* The job refuses a number that is too high. */
        size_t result_id = placed[i].result_id <= count ? placed[i].result_id : 0;
        if (placed[i].baked && result_id && ends[result_id]) {
            for (Py_ssize_t item = ends[result_id] - 4; item < ends[result_id]; item++) {
                PyList_Append(object->shadings, PyList_GetItem(object->shadings, item));
            }
        } else if (placed[i].baked) {
            add_shading(&placed[i], object->channels, object->shadings);
            ends[result_id] = PyList_Size(object->shadings);
        }
    }
}

static bool start(job_object *object, PyObject *placements, PyObject *settings, PyObject *lighting,
                  bool external_captures, bool survey_only) {
    object->keep = PyList_New(0);
    object->shadings = object->keep ? PyList_New(0) : NULL;
    vao_options options = read_options(settings, object->keep);
    options.lighting = read_lighting(lighting == Py_None ? NULL : lighting, object->keep);
    options.survey_only = survey_only;
    object->scene = read_scene(placements, &options, object->keep);
    object->channels = vao_channel_count(&options);
    if (!survey_only) {
        add_shadings(object);
    }
    if (failed() || (external_captures && !handoff_open(&object->handoff, &options))) {
        return false;
    }
    PyThreadState *state = PyEval_SaveThread();
    vao_outcome outcome = vao_job_start(&object->scene, &options, &object->job);
    PyEval_RestoreThread(state);
    return succeeded(outcome);
}

static PyObject *job_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"placements",        "settings",    "lighting",
                            "external_captures", "survey_only", NULL};
    PyObject *placements = NULL;
    PyObject *settings = NULL;
    PyObject *lighting = Py_None;
    int external_captures = 0;
    int survey_only = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "OO|O$pp:Job", names, &placements,
                                     &settings, &lighting, &external_captures, &survey_only)) {
        return NULL;
    }
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self && !start((job_object *)self, placements, settings, lighting, external_captures,
                       survey_only)) {
        Py_CLEAR(self);
    }
    return self;
}

static PyObject *job_progress(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return PyFloat_FromDouble(vao_job_progress(job_of(self)));
}

static PyObject *job_done(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return PyBool_FromLong(vao_job_done(job_of(self)));
}

static PyObject *job_cancel(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    vao_job_cancel(job_of(self));
    handoff_close(handoff_of(self));
    Py_RETURN_NONE;
}

static PyObject *job_capture_plan(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return handoff_plan(handoff_of(self));
}

static PyObject *job_answer(PyObject *self, PyObject *visibility) {
    return handoff_answer(handoff_of(self), visibility) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *findings_of(const vao_scene *scene) {
    PyObject *list = PyList_New((Py_ssize_t)scene->placement_count);
    for (size_t i = 0; list && i < scene->placement_count; i++) {
        const vao_findings *found = scene->placements[i].findings;
        PyObject *row =
            Py_BuildValue("dNNNNNNNN", found->distance, PyBool_FromLong(found->outline),
                          PyBool_FromLong(found->turned), PyBool_FromLong(found->turned_cards),
                          PyBool_FromLong(found->hidden), PyBool_FromLong(found->overlapped),
                          PyBool_FromLong(found->copies), PyBool_FromLong(found->differs),
                          PyBool_FromLong(found->coarse));
        if (!row || PyList_SetItem(list, (Py_ssize_t)i, row) < 0) {
            Py_CLEAR(list);
        }
    }
    return list;
}

/* The arrays of a `vao_detail`'s output, in its order. None if nothing was added. */
static PyObject *arrays_of(const vao_placement *placement, npy_intp channels) {
    const vao_detail *detail = placement->detail;
    if (!detail || detail->triangle_count == 0) {
        return Py_NewRef(Py_None);
    }
    return Py_BuildValue(
        "[NNNNNNNNN]", copied_array(detail->positions, NPY_FLOAT, detail->vertex_count, 3),
        copied_array(detail->vertex_edges, NPY_UINT32, detail->vertex_count, 2),
        copied_array(detail->corner_vertices, NPY_UINT32, detail->corner_count, FLAT),
        copied_array(detail->corner_sources, NPY_UINT32, detail->corner_count, 3),
        copied_array(detail->corner_weights, NPY_FLOAT, detail->corner_count, 3),
        copied_array(detail->values, NPY_FLOAT, detail->corner_count, channels),
        copied_array(detail->triangles, NPY_UINT32, detail->triangle_count, 3),
        copied_array(detail->triangle_sources, NPY_UINT32, detail->triangle_count, FLAT),
        copied_array(detail->replaced, NPY_BOOL, placement->mesh->triangle_count, FLAT));
}

static PyObject *details_of(const job_object *object) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < object->scene.placement_count; i++) {
        const vao_placement *placement = &object->scene.placements[i];
        if (placement->baked && !kept(list, arrays_of(placement, object->channels))) {
            Py_CLEAR(list);
        }
    }
    return list;
}

static PyObject *statistics_of(const vao_statistics *statistics) {
    const double *all = statistics->seconds;
    const double *serial = statistics->serial_seconds;
#define COUNT(field) #field, (double)statistics->field
#define STEP(name, step) name, all[step], "serial " name, serial[step]
    return Py_BuildValue(
        "{sdsdsd sdsd sdsd sdsd sdsd sdsd sdsd sdsd sdsd}", COUNT(rays), COUNT(welds),
        COUNT(tracers), STEP("survey", VAO_STEP_SURVEY), STEP("stage", VAO_STEP_STAGE),
        STEP("weld", VAO_STEP_WELD), STEP("build", VAO_STEP_BUILD), STEP("trace", VAO_STEP_TRACE),
        STEP("refine", VAO_STEP_REFINE), STEP("fit", VAO_STEP_FIT), STEP("carry", VAO_STEP_CARRY));
#undef COUNT
#undef STEP
}

static PyObject *job_wait(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    handoff_close(handoff_of(self)); /* or each would wait for the other */
    for (bool done = false; !done;) {
        PyThreadState *state = PyEval_SaveThread();
        done = vao_job_done_soon(job_of(self));
        PyEval_RestoreThread(state);
        if (PyErr_CheckSignals() < 0) { /* Ctrl-C */
            vao_job_cancel(job_of(self));
            return NULL;
        }
    }
    vao_statistics statistics;
    vao_outcome outcome = vao_job_wait(job_of(self), &statistics);
    if (!succeeded(outcome)) {
        return NULL;
    }
    const job_object *object = (job_object *)self;
    PyObject *details = details_of(object);
    return details ? Py_BuildValue("NNNN", PyList_AsTuple(object->shadings), details,
                                   findings_of(&object->scene), statistics_of(&statistics))
                   : NULL;
}

static PyMethodDef job_methods[] = {
    {"progress", job_progress, METH_NOARGS, NULL},
    {"done", job_done, METH_NOARGS, NULL},
    {"cancel", job_cancel, METH_NOARGS, NULL},
    {"capture_plan", job_capture_plan, METH_NOARGS, NULL},
    {"answer", job_answer, METH_O, NULL},
    {"wait", job_wait, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot job_slots[] = {
    {Py_tp_new, (void *)job_new},
    {Py_tp_dealloc, (void *)job_dealloc},
    {Py_tp_methods, job_methods},
    {0},
};

PyType_Spec job_type_spec = {
    .name = "_core.Job",
    .basicsize = sizeof(job_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = job_slots,
};
