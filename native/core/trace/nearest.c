/* Embree offers the triangles within a radius that shrinks, and we measure each. */
#include "nearest.h"

#include "embree_scene.h"

#define PENALTY 0.01F
/* A triangle turns its back below this cosine. */
#define OPPOSED (-0.5F)
#define FARTHEST 1e9F

enum { MOST_INSTANCE_LEVELS = 8 };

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
        corners[k] = nearest->positions[nearest->triangles[triangle].of[k]];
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

bool vao_nearest_open(vao_task *task, vao_nearest *nearest) {
    RTCDevice device = nearest->device = rtcNewDevice(NULL);
    if (!device) {
        vao_embree_is_well(task, NULL);
        return false;
    }
    nearest->scene = rtcNewScene(device);
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    if (nearest->scene && geometry) {
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                   nearest->positions, 0, sizeof(vec3), nearest->position_count);
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                   nearest->triangles, 0, sizeof(vao_triple),
                                   nearest->triangle_count);
        rtcCommitGeometry(geometry);
        rtcAttachGeometry(nearest->scene, geometry);
        rtcCommitScene(nearest->scene);
    }
    bool built = vao_embree_is_well(task, device);
    if (geometry) {
        rtcReleaseGeometry(geometry);
    }
    if (!built) {
        vao_nearest_close(nearest);
    }
    return built;
}

void vao_nearest_close(vao_nearest *nearest) {
    if (nearest->scene) {
        rtcReleaseScene(nearest->scene);
    }
    /* The device goes last, since a scene uses it while it is being freed. */
    rtcReleaseDevice(nearest->device);
}
