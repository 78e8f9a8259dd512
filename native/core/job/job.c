/* A bake on threads of its own. */
#include "bake.h"
#include "geometry/check.h"

#include <stdlib.h>

struct vao_job {
    vao_scene scene;
    vao_options options;
    vao_task task;
    vao_thread thread;
    vao_monitor finishing;
    atomic_bool done;
};

static void run(void *argument) {
    vao_job *job = argument;
    vao_bake(&job->task, &job->scene, &job->options);
    vao_task_close(&job->task);
    vao_monitor_enter(&job->finishing);
    job->done = true;
    vao_monitor_wake_all(&job->finishing);
    vao_monitor_leave(&job->finishing);
}

vao_outcome vao_job_start(const vao_scene *scene, const vao_options *options, vao_job **job) {
    vao_outcome outcome = {VAO_OK, ""};
    *job = NULL;
    if (!vao_check_options(options, &outcome) || !vao_check_scene(scene, &outcome)) {
        return outcome;
    }
    vao_job *started = calloc(1, sizeof *started);
    if (!started) {
        vao_fail(&outcome, VAO_NO_MEMORY, "out of memory");
        return outcome;
    }
    started->scene = *scene;
    started->options = *options;
    vao_task_open(&started->task, options->threads, options->allocator);
    vao_monitor_open(&started->finishing);
    if (vao_thread_start(&started->thread, run, started)) {
        *job = started;
    } else {
        vao_fail(&outcome, VAO_NO_MEMORY, "there is no room for another thread");
        vao_task_close(&started->task);
        vao_monitor_close(&started->finishing);
        free(started);
    }
    return outcome;
}

float vao_job_progress(vao_job *job) {
    return job->task.progress;
}
bool vao_job_done(vao_job *job) {
    return job->done;
}
void vao_job_cancel(vao_job *job) {
    job->task.cancelled = true;
}

bool vao_job_done_soon(vao_job *job) {
    vao_monitor_enter(&job->finishing);
    if (!job->done) {
        vao_monitor_wait_briefly(&job->finishing);
    }
    vao_monitor_leave(&job->finishing);
    return job->done;
}

vao_outcome vao_job_wait(vao_job *job, vao_statistics *statistics) {
    while (!vao_job_done_soon(job)) {
    }
    if (statistics) {
        *statistics = job->task.statistics;
    }
    return job->task.outcome;
}

void vao_job_release(vao_job *job) {
    if (job) {
        vao_job_cancel(job);
        vao_thread_join(&job->thread);
        vao_free_lasting(&job->task);
        vao_monitor_close(&job->finishing);
        free(job);
    }
}
