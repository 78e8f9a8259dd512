/* Every allocation may fail, and the job may be cancelled at every one. Neither leaks. */
#include "fixtures.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef enum { REFUSE, CANCEL } failure;

typedef struct {
    failure kind;
    int moment, calls, live_blocks;
    vao_job *_Atomic job;
} allowance;

static world all;

static void *allocate(void *user, size_t size) {
    allowance *memory = user;
    int call = memory->calls++;
    if (memory->kind == CANCEL && call == memory->moment) {
        while (!memory->job) { /* until vao_job_start has returned */
        }
        vao_job_cancel(memory->job);
    } else if (call == memory->moment) {
        return NULL;
    }
    memory->live_blocks++;
    return malloc(size);
}

static void release(void *user, void *memory) {
    ((allowance *)user)->live_blocks--;
    free(memory);
}

typedef vao_status attempt(const vao_options *options, allowance *memory);

static vao_status try_bake(const vao_options *options, allowance *memory) {
    vao_job *job = NULL;
    vao_status status = vao_job_start(&all.scene, options, &job).status;
    memory->job = job;
    status = job ? vao_job_wait(job, NULL).status : status;
    vao_job_release(job);
    return status;
}

static vao_status try_picks(const vao_options *options, allowance *memory) {
    (void)memory;
    enum { RAYS = 16 };
    float normal[3];
    double origins[3 * RAYS];
    float directions[3 * RAYS];
    float lengths[RAYS];
    uint32_t surfaces[2 * RAYS];
    vao_pick pick = {0, 1, normal, origins, directions, lengths, surfaces};
    if (vao_pick_ray_count(options) != RAYS) {
        return VAO_INVALID;
    }
    return vao_trace_picks(&all.scene, options, &pick, 1).status;
}

static void at_every_allocation(const char *name, attempt *run, vao_options options, failure kind) {
    /* The first allocation comes before there is a job to cancel. */
    for (int moment = kind == CANCEL;; moment++) {
        allowance memory = {.kind = kind, .moment = moment};
        options.allocator = (vao_allocator){allocate, release, &memory};
        vao_status status = run(&options, &memory);
        bool struck = memory.calls > moment;
        vao_status expected = kind == CANCEL ? VAO_CANCELLED : VAO_NO_MEMORY;
        CHECK(status == (struck ? expected : VAO_OK) && memory.live_blocks == 0,
              "%s, method %d, failure %d at allocation %d: status %d, %d blocks held", name,
              options.method, kind, moment, status, memory.live_blocks);
        if (!struck) {
            CHECK(moment > 5, "%s hardly used the allocator", name);
            return;
        }
    }
}

static void check_scene(const char *name, bool embree_only, failure kind) {
    for (vao_method method = 0; method <= VAO_METHOD_VIEWPOINT; method++) {
        vao_options options = quick_options(method);
        options.embree_only = embree_only;
        at_every_allocation(name, try_bake, options, kind);
        if (method != VAO_METHOD_VIEWPOINT && kind != CANCEL) {
            at_every_allocation(name, try_picks, options, kind);
        }
    }
}

/* Adds an outline shell, an inside-out solid with a reversed face, cards and an origin. */
static void check_survey(void) {
    static const vao_material culled = {.alpha.factor = 1, .culled = true};
    soup shape = {0};
    add_cube(&shape, -0.31F, 1);
    vao_mesh *shell = add_mesh(&all, &shape);
    give_material(shell, &culled);
    const vao_findings *outlined = place(&all, shell, false)->findings;

    add_cube(&shape, -0.2F, 1);
    point first = shape.points[0];
    shape.points[0] = shape.points[1];
    shape.points[1] = first;
    vao_placement *solid = place(&all, add_mesh(&all, &shape), true);
    solid->matrix[2][3] = 2;

    /* It is its own source, matched by distance. */
    static uint32_t face_starts[13];
    static vao_origin origin = {.face_count = 12, .face_starts = face_starts};
    for (uint32_t face = 0; face <= 12; face++) {
        face_starts[face] = 3 * face;
    }
    origin.source = solid->mesh;
    solid->origin = &origin;

    add_scatter(&shape, 12, 0.1F, 1);
    const vao_findings *cards = place(&all, add_mesh(&all, &shape), true)->findings;
    /* At first the survey needs a stage of its own. Once all cast on everybody the bake takes over
     * the survey's tracer, which in the last round is Embree. */
    for (int round = 0; round < 4; round++) {
        vao_options options = quick_options(VAO_METHOD_SURFACE);
        options.distance = round > 1 ? 0 : options.distance;
        options.embree_only = round == 3;
        at_every_allocation("the survey", try_bake, options, round % 2 ? CANCEL : REFUSE);
        CHECK(outlined->outline && solid->findings->turned && cards->turned_cards,
              "the survey missed some in round %d", round);
        for (size_t i = 0; round == 1 && i < all.scene.placement_count; i++) {
            all.placements[i].casts = VAO_CASTS_EVERYBODY;
            all.placements[i].family = 0;
        }
    }
}

/* Enough users of a fine floor for most to be spared. A cube shades the first. */
static void check_spared_users(void) {
    soup shape = {0};
    add_level(&shape, 1, 0, 32);
    const vao_mesh *floor = add_mesh(&all, &shape);
    for (int user = 0; user < 16; user++) {
        vao_placement *shared = place(&all, floor, true);
        shared->result_id = 1;
        shared->matrix[0][3] = 4 * user;
    }
    add_cube(&shape, 0.3F, 1);
    place(&all, add_mesh(&all, &shape), false);
    vao_options options = quick_options(VAO_METHOD_SURFACE);
    options.distance = 0.5;
    for (failure kind = REFUSE; kind <= CANCEL; kind++) {
        at_every_allocation("spared users", try_bake, options, kind);
    }
    clear_world(&all);
}

/* Two floors that share a result, beside a cube that stands on one that takes detail.
 * A finer floor on its other side is pinned. */
static void check_levels(void) {
    soup shape = {0};
    add_level(&shape, 1, 0, 1);
    const vao_mesh *floor = add_mesh(&all, &shape);
    static vao_detail detail;
    static const float no_attributes[1];
    detail.attributes = no_attributes;
    place(&all, floor, true)->detail = &detail;
    for (int user = 1; user < 3; user++) {
        vao_placement *shared = place(&all, floor, true);
        shared->result_id = 1;
        shared->matrix[0][3] = 2 * user;
    }
    add_cube(&shape, 0.3F, 1);
    place(&all, add_mesh(&all, &shape), false);
    static const float black[64];
    add_level(&shape, 1, 0, 2);
    vao_placement *neighbour = place(&all, add_mesh(&all, &shape), true);
    neighbour->pinned = black;
    neighbour->matrix[0][3] = -2;

    vao_options options = quick_options(VAO_METHOD_SURFACE);
    options.distance = 0.5;
    for (failure kind = REFUSE; kind <= CANCEL; kind++) {
        options.tile[0] = true;
        options.detail = VAO_DETAIL_NONE;
        at_every_allocation("tiles", try_bake, options, kind);
        options.detail = VAO_DETAIL_BUDGET;
        options.detail_triangles = 40;
        at_every_allocation("tiles with detail", try_bake, options, kind);
        options.tile[0] = false;
        at_every_allocation("detail", try_bake, options, kind);
    }
    CHECK(detail.triangle_count > 30, "only %zu triangles are new", detail.triangle_count);
    clear_world(&all);
}

/* A cube that glows on a floor, under a lamp and a sky with one bright patch. */
static void check_maps(void) {
    static const float sky[3 * 8] = {9, 9, 9};
    static const uint32_t slots[12];
    static const float keys[3 * 36] = {1};
    static const vao_color glow = {.image = sky, .width = 1, .height = 1};
    static const vao_lamp lamp = {.kind = VAO_LAMP_POINT,
                                  .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 2}},
                                  .color = {1, 1, 1}};
    soup shape = {0};
    add_level(&shape, 1, 0, 1);
    place(&all, add_mesh(&all, &shape), true);
    add_cube(&shape, 0.3F, 1);
    vao_mesh *cube = add_mesh(&all, &shape);
    cube->emission = (vao_coloring){.slot_count = 1, .slots = &glow, .triangle_slots = slots};
    place(&all, cube, true);

    vao_options lit = quick_options(VAO_METHOD_VERTEX);
    lit.map = VAO_MAP_LIGHT;
    lit.lighting = (vao_lighting){
        .lamps = &lamp, .lamp_count = 1, .world = {.image = sky, .width = 4, .height = 2}};
    vao_options packed = quick_options(VAO_METHOD_SURFACE);
    for (; packed.pack_count < VAO_MAX_CHANNELS; packed.pack_count++) {
        packed.pack[packed.pack_count].map = (vao_map)(VAO_MAP_CURVATURE + packed.pack_count);
    }
    vao_options shadow = lit;
    shadow.map = VAO_MAP_SHADOW;
    vao_options color = quick_options(VAO_METHOD_SURFACE);
    color.map = VAO_MAP_BASE_COLOR;
    cube->seam_keys = keys;
    for (failure kind = REFUSE; kind <= CANCEL; kind++) {
        at_every_allocation("shadows", try_bake, shadow, kind);
        at_every_allocation("a base colour", try_bake, color, kind);
        at_every_allocation("light", try_bake, lit, kind);
        packed.embree_only = kind == CANCEL;
        at_every_allocation("a pack", try_bake, packed, kind);
    }
    clear_world(&all);
}

int main(void) {
    check_maps();
    check_levels();
    check_spared_users();
    soup shape = {0};
    add_level(&shape, 1, 0, 1);
    place(&all, add_mesh(&all, &shape), true)->per_vertex = true;
    add_cube(&shape, 0.3F, 1);
    vao_placement *cube = place(&all, add_mesh(&all, &shape), true);
    cube->probed = true;
    check_scene("the tree", false, REFUSE);
    check_scene("the tree", false, CANCEL);

    /* An owner's layer, a family and alpha: all that a tracer's scene can hold but instances. */
    static const uint8_t texels[] = {0, 255};
    static const vao_material stripes = {
        .alpha = {.factor = 1, .image = texels, .width = 2, .height = 1}};
    cube->casts = VAO_CASTS_OWNER;
    cube->family = 1;
    add_level(&shape, 0.1F, 0.5F, 1);
    vao_mesh *pane = add_mesh(&all, &shape);
    give_material(pane, &stripes);
    place(&all, pane, false)->family = 1;
    check_scene("Embree", true, CANCEL);
    check_scene("Embree", true, REFUSE);
    check_survey();

    add_level(&shape, 0.1F, 0.4F, 30);
    const vao_mesh *crowd = add_mesh(&all, &shape);
    for (int copy = 0; copy < 56; copy++) {
        place(&all, crowd, false)->matrix[0][3] = copy / 56.0;
    }
    at_every_allocation("instances", try_picks, quick_options(VAO_METHOD_VERTEX), REFUSE);
    clear_world(&all);
    return verdict();
}
