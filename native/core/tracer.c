#include "tracer.h"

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
    for (size_t part = 0; part < stage->part_count; part++) {
        tracer->opaque &= stage->parts[part].placement->mesh->alpha_count == 0;
    }
    return vao_embree_build(task, stage, &tracer->embree);
}

void vao_tracer_release(vao_tracer *tracer) {
    vao_embree_release(&tracer->embree);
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
                const vao_placement *caster = tracer->stage->parts[hits.part[ray]].placement;
                sight->own |= caster->owner == viewer->owner ? bit : 0;
            }
        }
    }
}

void vao_look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
              vao_sight *sight) {
    *sight = (vao_sight){0};
    march(tracer, viewer->placement, fan, sight);
}

float vao_occlusion(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan) {
    if (tracer->opaque && tracer->fading == 0 && viewer->placement->family == 0) {
        uint32_t blocked = vao_embree_any(&tracer->embree, viewer->placement->owner, fan);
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
