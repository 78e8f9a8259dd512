/* The same bits at any thread count, and a job that is watched and cancelled from outside. */
#include "base/threads.h"
#include "fixtures.h"

#include <stdlib.h>

static world all;

static void check_thread_counts(vao_options options) {
    static const uint32_t counts[] = {1, 7};
    float *first = NULL;
    for (size_t i = 0; i < LENGTH(counts); i++) {
        options.threads = counts[i];
        CHECK(bake(&all, &options).status == VAO_OK, "method %d failed", options.method);
        first = first ? first : kept_values(&all.placements[0]);
        CHECK(has_values(&all.placements[0], first), "method %d, Embree %d: %u threads differ",
              options.method, options.embree_only, counts[i]);
    }
    free(first);
}

static void watch(void *job) {
    float last = 0;
    while (!vao_job_done(job)) {
        float progress = vao_job_progress(job);
        CHECK(progress >= last && progress <= 1, "progress went from %g to %g", last, progress);
        last = progress;
    }
}

static void check_progress(const vao_options *options) {
    vao_job *job = NULL;
    vao_thread watcher;
    if (CHECK(vao_job_start(&all.scene, options, &job).status == VAO_OK, "no job") &&
        CHECK(vao_thread_start(&watcher, watch, job), "no thread")) {
        vao_job_wait(job, NULL);
        vao_thread_join(&watcher);
        CHECK(vao_job_progress(job) == 1, "a finished job's progress is not 1");
    }
    vao_job_release(job);
}

/* The delays double until one outlasts the build, so some fall inside it on any machine. */
static void check_cancel_during_build(bool embree_only) {
    vao_options options = quick_options(VAO_METHOD_VERTEX);
    options.embree_only = embree_only;
    options.rays = 1 << 16; /* so that the job never ends by itself */
    options.distance = 10;
    bool built = false;
    for (double delay = 1e-4; !built; delay *= 2) {
        vao_job *job = NULL;
        if (!CHECK(vao_job_start(&all.scene, &options, &job).status == VAO_OK, "no job")) {
            return;
        }
        for (double until = vao_seconds() + delay; vao_seconds() < until;) {
        }
        vao_job_cancel(job);
        vao_statistics statistics;
        vao_outcome outcome = vao_job_wait(job, &statistics);
        built = !CHECK(outcome.status == VAO_CANCELLED, "cancelled after %g s: status %d, %s",
                       delay, outcome.status, outcome.message) ||
                statistics.rays > 0;
        vao_job_release(job);
    }
}

static void check_release_while_running(void) {
    vao_options options = quick_options(VAO_METHOD_VERTEX);
    options.rays = 1 << 16;
    vao_job *job = NULL;
    CHECK(vao_job_start(&all.scene, &options, &job).status == VAO_OK, "no job");
    vao_job_release(job);
    vao_job_release(NULL);
}

int main(void) {
    soup shape = {0};
    add_scatter(&shape, 1500, 0.1F, 1); /* enough for several chunks in every step */
    add_level(&shape, 1, 0, 30);
    place(&all, add_mesh(&all, &shape), true)->probed = true;
    for (vao_method method = 0; method <= VAO_METHOD_VIEWPOINT; method++) {
        vao_options options = quick_options(method);
        check_thread_counts(options);
        check_progress(&options);
        if (method != VAO_METHOD_VIEWPOINT) {
            options.embree_only = true;
            check_thread_counts(options);
        }
    }
    add_scatter(&shape, 20000, 0.02F, 2);
    place(&all, add_mesh(&all, &shape), false);
    check_cancel_during_build(false);
    check_cancel_during_build(true);
    check_release_while_running();
    clear_world(&all);
    return verdict();
}
