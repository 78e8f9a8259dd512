/* The operating system's threads, locks and clock. */
#ifndef VAO_THREADS_H
#define VAO_THREADS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#ifndef _WIN32
#include <pthread.h>
#endif

typedef struct {
    void (*run)(void *argument);
    void *argument;
#ifdef _WIN32
    void *handle;
#else
    pthread_t handle;
#endif
} vao_thread;

/* A lock with one condition. */
typedef struct {
#ifdef _WIN32
    void *lock, *condition; /* an SRWLOCK and a CONDITION_VARIABLE are each one pointer */
#else
    pthread_mutex_t lock;
    pthread_cond_t condition;
#endif
} vao_monitor;

/* A number that threads can wait on. A wait first spins, since waking a sleeping thread takes
 * longer than many a parallel loop. */
typedef struct {
    atomic_uint value, sleepers;
    vao_monitor monitor;
} vao_counter;

/* `thread` must stay where it is until it is joined. */
bool vao_thread_start(vao_thread *thread, void (*run)(void *), void *argument);
void vao_thread_join(vao_thread *thread);

void vao_monitor_open(vao_monitor *monitor);
void vao_monitor_close(vao_monitor *monitor);
void vao_monitor_enter(vao_monitor *monitor);
void vao_monitor_leave(vao_monitor *monitor);
void vao_monitor_wait(vao_monitor *monitor);
void vao_monitor_wait_briefly(vao_monitor *monitor); /* a twentieth of a second at most */
void vao_monitor_wake_all(vao_monitor *monitor);

/* The counter must hold zeros. */
void vao_counter_open(vao_counter *counter);
void vao_counter_close(vao_counter *counter);
void vao_counter_increment(vao_counter *counter);
/* Waits until the value is no longer `known`, and returns it. */
unsigned vao_counter_wait(vao_counter *counter, unsigned known);

uint32_t vao_core_count(void);
double vao_seconds(void);

#endif
