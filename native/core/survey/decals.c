#include "decals.h"

#include "base/tuning.h"
#include "geometry/opacity.h"

enum { MOST_DECALS = 4 };

static bool is_decal(const vao_hit *hit, vec3 facing, float gap, bool back) {
    vec3 normal = unit_or(vao_area_normal(hit->points), (vec3){0});
    return (back || !vao_is_plain(vao_material_at(hit->part, hit->triangle))) &&
           fabsf(dot(normal, facing)) > VAO_DECAL_COSINE &&
           gap < VAO_DECAL_GAP_BY_SIZE * vao_longest_edge(hit->points);
}

bool vao_step_over_decals(const vao_tracer *tracer, const vao_part *viewer, float lift,
                          bool opaque_too, vao_fan *fan) {
    vao_fan upward;
    vao_fan_of_one(&upward, fan->origin, fan->facing, vao_decal_gap(viewer));
    float height = 0;
    for (int decal = 0; decal < MOST_DECALS; decal++) {
        vao_sight sight;
        vao_look(tracer, viewer, &upward, VAO_LOOK_FIRST_SURFACES, &sight);
        if (!sight.stopped || sight.surfaces[0].part == VAO_NO_PART) {
            break;
        }
        vao_hit hit = vao_hit_on(tracer->stage, &upward, 0, sight.surfaces[0]);
        if (!is_decal(&hit, fan->facing, sight.distance[0], opaque_too && sight.back)) {
            break;
        }
        height = upward.start[0] = vao_just_past(viewer, &upward, sight.distance[0]) + lift;
    }
    fan->origin = along(fan->origin, fan->facing, height);
    return height > 0;
}
