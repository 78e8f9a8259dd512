#ifndef _WIN32
#define _GNU_SOURCE /* NOLINT: the C library's own switch, for sched_getaffinity */
#endif
#include "threads.h"

/* Long enough to bridge the gap between two short loops. Longer gained nothing on 16 cores. */
#define SPIN_SECONDS 2e-4

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <process.h>

static unsigned __stdcall enter_thread(void *argument) {
    vao_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool vao_thread_start(vao_thread *thread, void (*run)(void *), void *argument) {
    *thread = (vao_thread){.run = run, .argument = argument};
    thread->handle = (void *)_beginthreadex(NULL, 0, enter_thread, thread, 0, NULL);
    return thread->handle != NULL;
}

void vao_thread_join(vao_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void vao_monitor_open(vao_monitor *monitor) {
    InitializeSRWLock((PSRWLOCK)&monitor->lock);
    InitializeConditionVariable((PCONDITION_VARIABLE)&monitor->condition);
}

void vao_monitor_close(vao_monitor *monitor) {
    (void)monitor;
}
void vao_monitor_enter(vao_monitor *monitor) {
    AcquireSRWLockExclusive((PSRWLOCK)&monitor->lock);
}
void vao_monitor_leave(vao_monitor *monitor) {
    ReleaseSRWLockExclusive((PSRWLOCK)&monitor->lock);
}

void vao_monitor_wait(vao_monitor *monitor) {
    SleepConditionVariableSRW((PCONDITION_VARIABLE)&monitor->condition, (PSRWLOCK)&monitor->lock,
                              INFINITE, 0);
}

void vao_monitor_wait_briefly(vao_monitor *monitor) {
    SleepConditionVariableSRW((PCONDITION_VARIABLE)&monitor->condition, (PSRWLOCK)&monitor->lock,
                              50, 0);
}

void vao_monitor_wake_all(vao_monitor *monitor) {
    WakeAllConditionVariable((PCONDITION_VARIABLE)&monitor->condition);
}

static void yield_core(void) {
    SwitchToThread();
}

uint32_t vao_core_count(void) {
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

double vao_seconds(void) {
    LARGE_INTEGER ticks;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

#else

#include <sched.h>
#include <time.h>
#include <unistd.h>

/* macOS gives a thread 512 KB, and Embree builds on the calling thread with deep recursion. */
enum { STACK_BYTES = 4 << 20 };

static void *enter_thread(void *argument) {
    vao_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

bool vao_thread_start(vao_thread *thread, void (*run)(void *), void *argument) {
    *thread = (vao_thread){.run = run, .argument = argument};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(&thread->handle, &attributes, enter_thread, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void vao_thread_join(vao_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void vao_monitor_open(vao_monitor *monitor) {
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_cond_init(&monitor->condition, NULL);
}

void vao_monitor_close(vao_monitor *monitor) {
    pthread_cond_destroy(&monitor->condition);
    pthread_mutex_destroy(&monitor->lock);
}

void vao_monitor_enter(vao_monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
}
void vao_monitor_leave(vao_monitor *monitor) {
    pthread_mutex_unlock(&monitor->lock);
}
void vao_monitor_wake_all(vao_monitor *monitor) {
    pthread_cond_broadcast(&monitor->condition);
}

void vao_monitor_wait(vao_monitor *monitor) {
    pthread_cond_wait(&monitor->condition, &monitor->lock);
}

void vao_monitor_wait_briefly(vao_monitor *monitor) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 50000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&monitor->condition, &monitor->lock, &until);
}

static void yield_core(void) {
    sched_yield();
}

uint32_t vao_core_count(void) {
#ifdef __linux__
    /* A render farm often confines a job to some of the machine's cores. */
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (uint32_t)CPU_COUNT(&allowed);
    }
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}

double vao_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif

void vao_counter_open(vao_counter *counter) {
    vao_monitor_open(&counter->monitor);
}

void vao_counter_close(vao_counter *counter) {
    vao_monitor_close(&counter->monitor);
}

/* A sleeper is counted before it last looks at the value, so no change goes unnoticed. */
void vao_counter_increment(vao_counter *counter) {
    counter->value++;
    if (counter->sleepers > 0) {
        vao_monitor_enter(&counter->monitor);
        vao_monitor_leave(&counter->monitor);
        vao_monitor_wake_all(&counter->monitor);
    }
}

unsigned vao_counter_wait(vao_counter *counter, unsigned known) {
    const double until = vao_seconds() + SPIN_SECONDS;
    while (counter->value == known && vao_seconds() < until) {
        yield_core();
    }
    if (counter->value == known) {
        vao_monitor_enter(&counter->monitor);
        counter->sleepers++;
        while (counter->value == known) {
            vao_monitor_wait(&counter->monitor);
        }
        counter->sleepers--;
        vao_monitor_leave(&counter->monitor);
    }
    return counter->value;
}
