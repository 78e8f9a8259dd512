#include "tracer.h"

#include "base/simd.h"
#include "opacity.h"

#define LAST_LIGHT 0.002F
#define USUAL_LIFT 1e-5F /* of the stage's diagonal */

enum { MOST_CROSSINGS = 256 };

bool vao_tracer_build(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer) {
    *tracer = (vao_tracer){.stage = stage,
                           .fading = (float)options->falloff / stage->reach,
                           .ground = options->ground,
                           .opaque = true};
    /* With four lanes the tree is slower than Embree, so then it is used only on request. */
    bool plain = !options->embree_only && (options->simd == VAO_SIMD_PORTABLE ||
                                           vao_simd_level(options->simd) != VAO_SIMD_PORTABLE);
    for (const vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        const vao_placement *placement = part->placement;
        tracer->opaque &= placement->mesh->alpha_count == 0;
        plain &= !part->instanced && placement->family == 0 &&
                 (placement->casts != VAO_CASTS_OWNER || stage->part_count == 1);
    }
    return plain && tracer->opaque ? vao_tree_build(task, stage, NULL, options->simd, &tracer->tree)
                                   : vao_embree_build(task, stage, &tracer->embree);
}

void vao_tracer_release(vao_task *task, vao_tracer *tracer) {
    vao_embree_release(&tracer->embree);
    vao_tree_free(task, &tracer->tree);
}

float vao_automatic_lift(const vec3 points[3]) {
    float size = 0;
    float coordinate = 0;
    for (int k = 0; k < 3; k++) {
        size = greater(size, largest_coordinate(subtract(points[k], points[(k + 1) % 3])));
        coordinate = greater(coordinate, largest_coordinate(points[k]));
    }
    /* Small beside the triangle, for a prop on a huge terrain, and never lost in rounding. */
    return greater(lesser(USUAL_LIFT, 0.002F * size), 4e-7F * coordinate + 1e-10F);
}

/* Where a ray meets the ground: at once if it starts below, and never if it does not fall. */
static float ground_distance(const vao_tracer *tracer, const vao_fan *fan, int ray) {
    float height = fan->origin.z - (float)tracer->stage->box.ends[0][2];
    float fall = -fan->directions.z[ray];
    if (height - fall * fan->start[ray] < 0) {
        return fan->start[ray];
    }
    return fall > 0 ? height / fall : INFINITY;
}

static float hit_weight(const vao_tracer *tracer, const vao_fan *fan, int ray, float distance) {
    return clamp01(1 - tracer->fading * (distance - fan->start[ray]));
}

static float opacity_at(const vao_tracer *tracer, const vao_placement *viewer, const vao_hits *hits,
                        int ray) {
    const vao_part *part = &tracer->stage->parts[hits->part[ray]];
    const vao_placement *caster = part->placement;
    if (viewer->family != 0 && caster->family == viewer->family && caster->owner != viewer->owner) {
        return 0;
    }
    return part->mirrored
               ? vao_opacity(caster->mesh, hits->triangle[ray], hits->v[ray], hits->u[ray])
               : vao_opacity(caster->mesh, hits->triangle[ray], hits->u[ray], hits->v[ray]);
}

/* Steps from surface to surface, nearest first. That needs no filter functions, counts a doubled
 * card once, and adds up in one order whatever the tree. */
static void march(const vao_tracer *tracer, const vao_placement *viewer, const vao_fan *fan,
                  vao_sight *sight) {
    *sight = (vao_sight){0};
    vao_fan rest = *fan;
    float light[VAO_FAN];
    float ground[VAO_FAN];
    for (int ray = 0; ray < VAO_FAN; ray++) {
        light[ray] = 1;
        ground[ray] = tracer->ground ? ground_distance(tracer, fan, ray) : INFINITY;
    }
    for (int crossing = 1; rest.live; crossing++) {
        vao_hits hits;
        vao_embree_nearest(&tracer->embree, viewer->owner, &rest, &hits);
        for (uint32_t rays = rest.live; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            uint32_t bit = 1U << ray;
            bool grounded = ground[ray] < hits.distance[ray];
            if (!grounded && !(hits.hit & bit)) {
                rest.live &= ~bit;
                continue;
            }
            float distance = grounded ? ground[ray] : hits.distance[ray];
            float opacity = grounded ? 1 : opacity_at(tracer, viewer, &hits, ray);
            bool stops = light[ray] * (1 - opacity) < LAST_LIGHT || crossing == MOST_CROSSINGS;
            float lost = stops ? light[ray] : light[ray] * opacity;
            sight->occlusion[ray] += lost * hit_weight(tracer, fan, ray, distance);
            light[ray] -= lost;
            rest.start[ray] = vao_just_past(fan, distance);
            if (!stops) {
                continue;
            }
            rest.live &= ~bit;
            sight->stopped |= bit;
            sight->distance[ray] = distance;
            if (grounded) {
                sight->back |= distance == fan->start[ray] ? bit : 0;
            } else {
                sight->back |= opacity == 1 ? hits.back & bit : 0;
            }
        }
    }
}

/* In a tree every surface is opaque, so the first one stops the ray. */
static void glance(const vao_tracer *tracer, const vao_fan *fan, vao_sight *sight) {
    vao_hits hits;
    tracer->tree.walks.nearest(&tracer->tree, fan, &hits);
    for (uint32_t rays = tracer->ground ? fan->live : 0; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        float distance = ground_distance(tracer, fan, ray);
        if (distance < hits.distance[ray]) {
            hits.distance[ray] = distance;
            hits.hit |= 1U << ray;
            hits.back = (hits.back & ~(1U << ray)) | (uint32_t)(distance == fan->start[ray]) << ray;
        }
    }
    static const uint32_t bits[VAO_FAN] = {1,   2,   4,    8,    16,   32,   64,    128,
                                           256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    for (int ray = 0; ray < VAO_FAN; ray++) {
        float weight = hit_weight(tracer, fan, ray, hits.distance[ray]);
        sight->occlusion[ray] = hits.hit & bits[ray] ? weight : 0;
        sight->distance[ray] = hits.distance[ray];
    }
    sight->stopped = hits.hit;
    sight->back = hits.back;
}

static uint32_t any_hits(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan) {
    if (!tracer->tree.nodes) {
        return vao_embree_any(&tracer->embree, viewer->placement->owner, fan);
    }
    vao_hits hits;
    tracer->tree.walks.any(&tracer->tree, fan, &hits);
    return hits.hit;
}

void vao_look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
              vao_sight *sight) {
    if (tracer->tree.nodes) {
        glance(tracer, fan, sight);
    } else {
        march(tracer, viewer->placement, fan, sight);
    }
}

float vao_occlusion(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan) {
    if (tracer->opaque && tracer->fading == 0 && viewer->placement->family == 0) {
        uint32_t blocked = any_hits(tracer, viewer, fan);
        for (int ray = 0; tracer->ground && ray < VAO_FAN; ray++) {
            blocked |= (uint32_t)(ground_distance(tracer, fan, ray) < fan->end) << ray;
        }
        return (float)vao_ray_count(blocked & fan->live);
    }
    vao_sight sight;
    vao_look(tracer, viewer, fan, &sight);
    float sum = 0;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        sum += sight.occlusion[ray];
    }
    return sum;
}
