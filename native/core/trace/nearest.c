/* Embree offers the triangles within a radius that shrinks, and we measure each. */
#include "nearest.h"

#define PENALTY 0.01F
/* A triangle turns its back below this cosine. */
#define OPPOSED (-0.5F)
#define FARTHEST 1e9F

enum { MOST_INSTANCE_LEVELS = 8 };

struct vao_nearest {
    vao_triangle_list list;
    const bool *avoided;
    RTCDevice device;
    RTCScene scene;
};

typedef struct {
    const vao_nearest *nearest;
    vec3 facing;
    vao_spot best;
} search;

static vao_spot nearest_on_edges(const vec3 corners[3], vec3 point) {
    vao_spot best = {.distance = INFINITY};
    for (int from = 0; from < 3; from++) {
        int to = (from + 1) % 3;
        vec3 edge = subtract(corners[to], corners[from]);
        vec3 offset = subtract(point, corners[from]);
        float weight = clamp01(dot(offset, edge) / dot(edge, edge)); /* 0 on a collapsed edge */
        float distance = length(along(offset, edge, -weight));
        if (distance < best.distance) {
            best = (vao_spot){.distance = distance};
            best.weights[from] = 1 - weight;
            best.weights[to] = weight;
        }
    }
    return best;
}

static vao_spot nearest_on_triangle(const vec3 corners[3], vec3 normal, vec3 point) {
    vao_spot spot = {0};
    float total = 0;
    for (int k = 0; k < 3; k++) {
        vec3 start = corners[(k + 1) % 3];
        vec3 edge = subtract(corners[(k + 2) % 3], start);
        spot.weights[k] = dot(cross(edge, subtract(point, start)), normal);
        if (!(spot.weights[k] > 0)) {
            return nearest_on_edges(corners, point);
        }
        total += spot.weights[k];
    }
    for (int k = 0; k < 3; k++) {
        spot.weights[k] /= total;
    }
    spot.distance = fabsf(dot(subtract(point, corners[0]), normal));
    return spot;
}

static bool consider(struct RTCPointQueryFunctionArguments *arguments) {
    search *state = arguments->userPtr;
    const vao_nearest *nearest = state->nearest;
    struct RTCPointQuery *query = arguments->query;
    uint32_t triangle = arguments->primID;
    vec3 corners[3];
    for (int k = 0; k < 3; k++) {
        corners[k] = nearest->list.positions[nearest->list.triangles[triangle].of[k]];
    }
    vec3 normal = unit_or(vao_area_normal(corners), (vec3){0});
    vao_spot spot = nearest_on_triangle(corners, normal, (vec3){query->x, query->y, query->z});
    bool penalised =
        dot(normal, state->facing) < OPPOSED || (nearest->avoided && nearest->avoided[triangle]);
    float cost = spot.distance + (penalised ? PENALTY : 0);
    if (!(cost < query->radius)) {
        return false;
    }
    state->best = spot;
    state->best.triangle = triangle;
    query->radius = cost;
    return true;
}

vao_spot vao_nearest_find(const vao_nearest *nearest, vec3 point, vec3 facing) {
    search state = {nearest, facing, {.distance = INFINITY}};
    if (length(point) < FARTHEST) {
        struct RTCPointQuery query = {.x = point.x, .y = point.y, .z = point.z, .radius = INFINITY};
        /* The context's size depends on how Embree was built. All zeros is an empty instance stack
         * in any of its layouts. */
        struct RTCPointQueryContext context[MOST_INSTANCE_LEVELS] = {0};
        rtcPointQuery(nearest->scene, &query, context, consider, &state);
    }
    return state.best;
}

/* The device goes last, since a scene uses it while it is being freed. */
static void release(void *memory) {
    const vao_nearest *nearest = memory;
    if (nearest->scene) {
        rtcReleaseScene(nearest->scene);
    }
    if (nearest->device) {
        rtcReleaseDevice(nearest->device);
    }
}

vao_nearest *vao_nearest_build(vao_task *task, vao_triangle_list list, const bool *avoided) {
    vao_nearest *nearest = VAO_NEW(task, vao_nearest, 1);
    if (!nearest) {
        return NULL;
    }
    *nearest = (vao_nearest){list, avoided, rtcNewDevice(NULL), NULL};
    vao_before_free(nearest, release);
    bool built = vao_embree_is_well(task, nearest->device) &&
                 vao_embree_scene_of(task, nearest->device, list, false, &nearest->scene);
    return built ? nearest : NULL;
}
