/* A bake on threads of its own. */
#include "methods.h"
#include "stage/check.h"

#include <stdlib.h>

struct vao_job {
    vao_scene scene;
    vao_options options;
    vao_task task;
    vao_thread thread;
    vao_monitor finishing;
    atomic_bool done;
};

static bool shadings_present(const vao_scene *scene, vao_outcome *outcome) {
    for (size_t i = 0; i < scene->placement_count; i++) {
        const vao_shading *shading = &scene->placements[i].shading;
        if (scene->placements[i].baked &&
            !(shading->values && shading->exposure && shading->escape && shading->hidden)) {
            return vao_fail(outcome, VAO_INVALID, "a baked placement has no shading to fill");
        }
    }
    return true;
}

static void assume_open(const vao_stage *stage) {
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        const vao_placement *placement = stage->parts[part].placement;
        *placement->shading.hidden = false;
        for (size_t triangle = 0; triangle < placement->mesh->triangle_count; triangle++) {
            placement->shading.exposure[triangle] = placement->shading.escape[triangle] = 1;
        }
    }
}

static void bake(vao_task *task, const vao_scene *scene, const vao_options *options) {
    vao_stage stage;
    double distance = options->method == VAO_METHOD_VIEWPOINT ? INFINITY : options->distance;
    if (!vao_stage_build(task, scene, distance, options->offset, &stage)) {
        return;
    }
    assume_open(&stage);
    vao_task_lap(task, VAO_STEP_STAGE);
    vao_tracer tracer = {0};
    if (options->method == VAO_METHOD_SURFACE) {
        vao_bake_surface(task, &stage, options, &tracer);
    } else if (options->method == VAO_METHOD_VERTEX) {
        vao_bake_vertices(task, &stage, options, &tracer);
    } else {
        vao_bake_viewpoints(task, &stage, options);
    }
    vao_tracer_release(task, &tracer);
    if (vao_task_lap(task, VAO_STEP_FIT)) {
        task->progress = 1;
    }
}

static void run(void *argument) {
    vao_job *job = argument;
    bake(&job->task, &job->scene, &job->options);
    vao_task_close(&job->task);
    vao_monitor_enter(&job->finishing);
    job->done = true;
    vao_monitor_wake_all(&job->finishing);
    vao_monitor_leave(&job->finishing);
}

vao_outcome vao_job_start(const vao_scene *scene, const vao_options *options, vao_job **job) {
    vao_outcome outcome = {VAO_OK, ""};
    *job = NULL;
    if (!vao_check_options(options, &outcome) || !vao_check_scene(scene, &outcome) ||
        !shadings_present(scene, &outcome)) {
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
        vao_monitor_close(&job->finishing);
        free(job);
    }
}
