/* Every allocation may fail, and the job may be cancelled at every one. Neither leaks. */
#include "fixtures.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef enum { REFUSE, CANCEL } mishap;

typedef struct {
    mishap kind;
    int moment, calls, held;
    vao_job *_Atomic job;
} ration;

static world all;

static void *allocate(void *user, size_t size) {
    ration *own = user;
    int call = own->calls++;
    if (own->kind == CANCEL && call == own->moment) {
        while (!own->job) { /* until vao_job_start has returned */
        }
        vao_job_cancel(own->job);
    } else if (call == own->moment) {
        return NULL;
    }
    own->held++;
    return malloc(size);
}

static void release(void *user, void *memory) {
    ((ration *)user)->held--;
    free(memory);
}

typedef vao_status attempt(const vao_options *options, ration *memory);

static vao_status try_bake(const vao_options *options, ration *memory) {
    vao_job *job = NULL;
    vao_status status = vao_job_start(&all.scene, options, &job).status;
    memory->job = job;
    status = job ? vao_job_wait(job, NULL).status : status;
    vao_job_release(job);
    return status;
}

static vao_status try_picks(const vao_options *options, ration *memory) {
    (void)memory;
    enum { RAYS = 16 };
    float normal[3];
    double origins[3 * RAYS];
    float directions[3 * RAYS];
    float lengths[RAYS];
    vao_pick pick = {0, 1, normal, origins, directions, lengths};
    if (vao_pick_ray_count(options) != RAYS) {
        return VAO_INVALID;
    }
    return vao_trace_picks(&all.scene, options, &pick, 1).status;
}

static void at_every_allocation(const char *name, attempt *run, vao_options options, mishap kind) {
    for (int moment = 0;; moment++) {
        ration memory = {.kind = kind, .moment = moment};
        options.allocator = (vao_allocator){allocate, release, &memory};
        vao_status status = run(&options, &memory);
        bool struck = memory.calls > moment;
        vao_status expected = kind == CANCEL ? VAO_CANCELLED : VAO_NO_MEMORY;
        CHECK(status == (struck ? expected : VAO_OK) && memory.held == 0,
              "%s, method %d, mishap %d at allocation %d: status %d, %d blocks held", name,
              options.method, kind, moment, status, memory.held);
        if (!struck) {
            CHECK(moment > 5, "%s hardly used the allocator", name);
            return;
        }
    }
}

static void check_scene(const char *name, mishap kind) {
    for (vao_method method = 0; method <= VAO_METHOD_VIEWPOINT; method++) {
        vao_options options = quick_options(method);
        at_every_allocation(name, try_bake, options, kind);
        if (method != VAO_METHOD_VIEWPOINT && kind != CANCEL) {
            at_every_allocation(name, try_picks, options, kind);
        }
    }
}

int main(void) {
    soup shape = {0};
    add_level(&shape, 1, 0, 1);
    place(&all, add_mesh(&all, &shape), true)->per_vertex = true;
    add_cube(&shape, 0.3F, 1);
    vao_placement *cube = place(&all, add_mesh(&all, &shape), true);
    cube->probed = true;
    check_scene("the tree", REFUSE);
    check_scene("the tree", CANCEL);

    /* An owner's layer, a family, a veil and instances: all that Embree's scene can hold. */
    static const uint8_t texels[] = {0, 255};
    static const vao_alpha stripes = {.factor = 1, .image = texels, .width = 2, .height = 1};
    cube->casts = VAO_CASTS_OWNER;
    cube->family = 1;
    add_level(&shape, 0.1F, 0.5F, 1);
    vao_mesh *veil = add_mesh(&all, &shape);
    veil_mesh(veil, &stripes);
    place(&all, veil, false)->family = 1;
    check_scene("Embree", CANCEL);
    check_scene("Embree", REFUSE);

    add_level(&shape, 0.1F, 0.4F, 30);
    const vao_mesh *crowd = add_mesh(&all, &shape);
    for (int copy = 0; copy < 56; copy++) {
        place(&all, crowd, false)->matrix[0][3] = copy / 56.0;
    }
    at_every_allocation("instances", try_picks, quick_options(VAO_METHOD_VERTEX), REFUSE);
    clear_world(&all);
    return verdict();
}
