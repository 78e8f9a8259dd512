/* Packets of 8, the widest that Blender's Embree has. A build without them loops by itself. */
#include "embree_scene.h"

enum { PACKET = 8, WHOLE_PACKET = (1 << PACKET) - 1 };

typedef struct {
    alignas(32) int of[PACKET];
} lanes;

static void fill_packet(const vao_fan *fan, int first, uint32_t live, lanes *valid,
                        struct RTCRay8 *rays) {
    for (int lane = 0; lane < PACKET; lane++) {
        valid->of[lane] = -(int)(live >> (first + lane) & 1);
        rays->org_x[lane] = fan->origin.x;
        rays->org_y[lane] = fan->origin.y;
        rays->org_z[lane] = fan->origin.z;
        rays->dir_x[lane] = fan->directions.x[first + lane];
        rays->dir_y[lane] = fan->directions.y[first + lane];
        rays->dir_z[lane] = fan->directions.z[first + lane];
        /* Above 0, or an origin that lies in a wall would be stopped in every direction. */
        rays->tnear[lane] = greater(fan->start[first + lane], 1e-20F);
        rays->tfar[lane] = fan->end;
        rays->time[lane] = 0;
        rays->mask[lane] = UINT32_MAX;
        rays->id[lane] = rays->flags[lane] = 0;
    }
}

static uint32_t any_in_layer(const vao_layer *layer, const vao_fan *fan, uint32_t live) {
    uint32_t blocked = 0;
    for (int first = 0; layer->scene && first < VAO_FAN; first += PACKET) {
        if (live >> first & WHOLE_PACKET) {
            lanes valid;
            struct RTCRay8 rays;
            fill_packet(fan, first, live, &valid, &rays);
            rtcOccluded8(valid.of, layer->scene, &rays, NULL);
            for (int lane = 0; lane < PACKET; lane++) {
                blocked |= (uint32_t)(rays.tfar[lane] < 0) << (first + lane);
            }
        }
    }
    return blocked;
}

uint32_t vao_embree_any(const vao_embree *embree, uint32_t owner, const vao_fan *fan) {
    uint32_t blocked = any_in_layer(&embree->layers[owner], fan, fan->live);
    const vao_layer *common = &embree->layers[embree->layer_count - 1];
    return blocked | any_in_layer(common, fan, fan->live & ~blocked);
}

/* Embree gives an instance's normal in the mesh's own space. */
static vec3 stage_normal(const vao_part *part, vec3 normal) {
    if (!part->instanced) {
        return normal;
    }
    vec3 rows[3];
    vao_normal_rows(&part->transform, rows);
    return (vec3){dot(rows[0], normal), dot(rows[1], normal), dot(rows[2], normal)};
}

static void record(const vao_stage *stage, const vao_layer *layer, const struct RTCRayHit8 *packet,
                   int lane, int ray, vao_hits *hits) {
    const struct RTCHit8 *hit = &packet->hit;
    bool instance = hit->instID[0][lane] != RTC_INVALID_GEOMETRY_ID;
    hits->part[ray] = layer->parts[instance ? hit->instID[0][lane] : hit->geomID[lane]];
    hits->triangle[ray] = hit->primID[lane];
    hits->distance[ray] = packet->ray.tfar[lane];
    hits->u[ray] = hit->u[lane];
    hits->v[ray] = hit->v[lane];
    vec3 normal = {hit->Ng_x[lane], hit->Ng_y[lane], hit->Ng_z[lane]};
    vec3 direction = {packet->ray.dir_x[lane], packet->ray.dir_y[lane], packet->ray.dir_z[lane]};
    bool back = dot(stage_normal(&stage->parts[hits->part[ray]], normal), direction) > 0;
    hits->hit |= 1U << ray;
    hits->back = (hits->back & ~(1U << ray)) | (uint32_t)back << ray;
}

static void nearest_in_layer(const vao_stage *stage, const vao_layer *layer, const vao_fan *fan,
                             vao_hits *hits) {
    for (int first = 0; layer->scene && first < VAO_FAN; first += PACKET) {
        if (!(fan->live >> first & WHOLE_PACKET)) {
            continue;
        }
        lanes valid;
        struct RTCRayHit8 packet;
        fill_packet(fan, first, fan->live, &valid, &packet.ray);
        for (int lane = 0; lane < PACKET; lane++) {
            packet.ray.tfar[lane] = hits->distance[first + lane];
            packet.hit.geomID[lane] = packet.hit.instID[0][lane] = RTC_INVALID_GEOMETRY_ID;
        }
        rtcIntersect8(valid.of, layer->scene, &packet, NULL);
        for (int lane = 0; lane < PACKET; lane++) {
            if (packet.hit.geomID[lane] != RTC_INVALID_GEOMETRY_ID) {
                record(stage, layer, &packet, lane, first + lane, hits);
            }
        }
    }
}

void vao_embree_nearest(const vao_embree *embree, uint32_t owner, const vao_fan *fan,
                        vao_hits *hits) {
    hits->hit = hits->back = 0;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        hits->distance[ray] = fan->end;
    }
    nearest_in_layer(embree->stage, &embree->layers[owner], fan, hits);
    nearest_in_layer(embree->stage, &embree->layers[embree->layer_count - 1], fan, hits);
}
