/* Packets of 8, the widest that Blender's Embree has. A build without them loops by itself.
 *
 * Embree keeps one hit for each ray, and which of two coincident surfaces that is depends on its
 * tree. So where the rule of hits.h could choose another, a second short ray offers them all.
 */
#include "embree_scene.h"

enum { PACKET = 8, WHOLE_PACKET = (1 << PACKET) - 1 };

typedef enum { FIND_ANY, FIND_NEAREST, FIND_TIES } purpose;

typedef struct {
    vao_query *query;
    const vao_embree_layer *layer;
    purpose aim;
} search;

/* Embree's own way to hand this to a filter is a context whose layout depends on the build. */
static _Thread_local const search *current;

typedef struct {
    alignas(32) int of[PACKET];
} lanes;

/* `normal` is as Embree gives it, which for an instance is in the mesh's space. */
static void offer(const search *state, int ray, unsigned instance, unsigned geometry,
                  unsigned triangle, float distance, vec3 normal) {
    vao_query *query = state->query;
    uint32_t number =
        state->layer->parts[instance == RTC_INVALID_GEOMETRY_ID ? geometry : instance];
    const vao_part *part = &query->stage->parts[number];
    if (part->instanced) {
        vec3 rows[3];
        vao_normal_rows(&part->transform, rows);
        normal = vao_rows_times(rows, normal);
    }
    bool back = dot(normal, vao_direction(&query->fan->directions, ray)) > 0;
    vao_offer(query, ray, (vao_surface){number, triangle}, distance, back);
}

/* Accepting a candidate tells Embree that nothing behind it matters. */
static bool ends_search(const search *state, int ray, float distance) {
    const vao_query *query = state->query;
    if (state->aim == FIND_NEAREST) {
        return distance + vao_tie_width(query, distance) >= query->ends[ray];
    }
    return state->aim == FIND_ANY && vao_crossings_stop(query, ray);
}

static void filter(const struct RTCFilterFunctionNArguments *arguments) {
    const search *state = current;
    /* Both are rows of N numbers, in the order of the fields of a single ray and a single hit. */
    enum { RAY_END = 8, RAY_NUMBER = 10, HIT_TRIANGLE = 5, HIT_GEOMETRY = 6, HIT_INSTANCE = 7 };
    const size_t n = arguments->N;
    for (size_t lane = 0; lane < n; lane++) {
        if (!arguments->valid[lane]) {
            continue;
        }
        int ray = (int)((const unsigned *)arguments->ray)[RAY_NUMBER * n + lane];
        float distance = ((const float *)arguments->ray)[RAY_END * n + lane];
        const float *normal = (const float *)arguments->hit + lane;
        const unsigned *numbers = (const unsigned *)arguments->hit + lane;
        offer(state, ray, numbers[HIT_INSTANCE * n], numbers[HIT_GEOMETRY * n],
              numbers[HIT_TRIANGLE * n], distance, (vec3){normal[0], normal[n], normal[2 * n]});
        arguments->valid[lane] = -(int)ends_search(state, ray, distance);
    }
}

static void fill_packet(const search *state, int first, uint32_t live, lanes *valid,
                        struct RTCRay8 *rays) {
    const vao_query *query = state->query;
    const vao_fan *fan = query->fan;
    for (int lane = 0; lane < PACKET; lane++) {
        int ray = first + lane;
        valid->of[lane] = -(int)(live >> ray & 1);
        rays->org_x[lane] = fan->origin.x;
        rays->org_y[lane] = fan->origin.y;
        rays->org_z[lane] = fan->origin.z;
        rays->dir_x[lane] = fan->directions.x[ray];
        rays->dir_y[lane] = fan->directions.y[ray];
        rays->dir_z[lane] = fan->directions.z[ray];
        float end = lesser(query->ends[ray], fan->end);
        float start = state->aim == FIND_TIES ? end - 3 * vao_tie_width(query, end) : 0;
        /* A start at 0 would let a wall stop every ray from an origin that lies in it. */
        start = greater(start, 1e-20F);
        rays->tnear[lane] = greater(fan->start[ray], start);
        rays->tfar[lane] = end;
        rays->time[lane] = 0;
        rays->mask[lane] = UINT32_MAX;
        rays->id[lane] = (unsigned)ray;
        rays->flags[lane] = 0;
    }
}

/* Otherwise Embree calls the filter only for the parts that are not opaque. */
static bool filters_all(const vao_query *query) {
    return query->filter && query->filter->removes;
}

static void find_any(const search *state, int first, uint32_t live) {
    struct RTCOccludedArguments arguments;
    rtcInitOccludedArguments(&arguments);
    arguments.filter = filter;
    if (filters_all(state->query)) {
        arguments.flags = RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
    }
    lanes valid;
    struct RTCRay8 rays;
    fill_packet(state, first, live, &valid, &rays);
    rtcOccluded8(valid.of, state->layer->scene, &rays, &arguments);
    for (int lane = 0; lane < PACKET; lane++) {
        state->query->ends[first + lane] =
            rays.tfar[lane] < 0 ? -1 : state->query->ends[first + lane];
    }
}

static void find_nearest(const search *state, int first, uint32_t live) {
    struct RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.filter = filter;
    if (state->aim == FIND_TIES || filters_all(state->query)) {
        arguments.flags = RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER;
    }
    lanes valid;
    struct RTCRayHit8 packet;
    const struct RTCHit8 *hit = &packet.hit;
    fill_packet(state, first, live, &valid, &packet.ray);
    for (int lane = 0; lane < PACKET; lane++) {
        packet.hit.geomID[lane] = packet.hit.instID[0][lane] = RTC_INVALID_GEOMETRY_ID;
    }
    rtcIntersect8(valid.of, state->layer->scene, &packet, &arguments);
    for (int lane = 0; lane < PACKET; lane++) {
        if (hit->geomID[lane] != RTC_INVALID_GEOMETRY_ID) {
            offer(state, first + lane, hit->instID[0][lane], hit->geomID[lane], hit->primID[lane],
                  packet.ray.tfar[lane], (vec3){hit->Ng_x[lane], hit->Ng_y[lane], hit->Ng_z[lane]});
        }
    }
}

static void search_layers(const vao_embree *embree, vao_query *query, purpose aim, uint32_t live) {
    const vao_embree_layer *layers[2] = {&embree->layers[query->viewer->owner],
                                         &embree->layers[embree->layer_count - 1]};
    for (int i = 0; i < 2; i++) {
        const search state = {query, layers[i], aim};
        current = &state;
        for (int first = 0; layers[i]->scene && first < VAO_FAN; first += PACKET) {
            if (live >> first & WHOLE_PACKET) {
                (aim == FIND_ANY ? find_any : find_nearest)(&state, first, live);
            }
        }
        current = NULL;
    }
}

void vao_embree_any(const vao_embree *embree, vao_query *query) {
    search_layers(embree, query, FIND_ANY, query->fan->live);
}

void vao_embree_nearest(const vao_embree *embree, vao_query *query) {
    search_layers(embree, query, FIND_NEAREST, query->fan->live);
    uint32_t doubtful = 0;
    for (uint32_t rays = query->crossed; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        const vao_crossing *last = &query->crossings[ray][query->counts[ray] - 1];
        bool cut_short = query->ends[ray] < query->fan->end;
        bool settled = last->opacity == 1 && !last->back && !query->identifies;
        doubtful |= (uint32_t)(cut_short && !settled) << ray;
    }
    search_layers(embree, query, FIND_TIES, doubtful);
}
