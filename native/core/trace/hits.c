#include "hits.h"

#include "base/lanes.h"
#include "geometry/opacity.h"

bool vao_group_layers(vao_task *task, const vao_stage *stage, vao_groups *layers) {
    uint32_t common = (uint32_t)stage->scene->placement_count;
    uint32_t *keys = VAO_NEW(task, uint32_t, stage->part_count);
    for (size_t i = 0; keys && i < stage->part_count; i++) {
        const vao_placement *placement = stage->parts[i].placement;
        vao_casts casts = stage->parts[i].casts;
        bool unseen = casts == VAO_CASTS_NOBODY || placement->mesh->triangle_count == 0;
        keys[i] = casts == VAO_CASTS_OWNER ? placement->owner : common;
        keys[i] = unseen ? common + 1 : keys[i];
    }
    return keys && vao_group_by_key(task, keys, stage->part_count, common + 2, layers);
}

/* Names a hit's triangle, and finds its corners. */
static inline void open_hit(const vao_stage *stage, vao_surface surface, vao_hit *hit) {
    assert(surface.part < stage->part_count);
    const vao_part *part = hit->part = &stage->parts[surface.part];
    hit->triangle = surface.triangle;
    for (size_t k = 0; k < 3; k++) {
        hit->points[k] =
            part->instanced
                ? vao_transformed(&part->transform,
                                  vao_mesh_point(part->placement->mesh, surface.triangle, k))
                : stage
                      ->positions[stage->triangle_vertices[part->first.triangles + surface.triangle]
                                      .of[vao_mesh_corner(part, k)]];
    }
}

void vao_hits_on(const vao_stage *stage, const vao_fan *fan, const int *rays,
                 const vao_surface *surfaces, size_t count, vao_hit *hits) {
    for (size_t i = 0; i < count; i++) {
        open_hit(stage, surfaces[i], &hits[i]);
    }
    const vao_lanes none = {0};
    for (size_t first = 0; first < count; first += VAO_LANES) {
        vec3 gathered[4][VAO_LANES]; /* the three corners, and the direction */
        for (size_t lane = 0; lane < VAO_LANES; lane++) {
            const size_t i = fewer(first + lane, count - 1);
            for (int k = 0; k < 3; k++) {
                gathered[k][lane] = hits[i].points[k];
            }
            gathered[3][lane] = vao_direction(&fan->directions, rays[i]);
        }
        const vao_lanes3 corner = vao_in_lanes(gathered[0]);
        const vao_lanes3 directions = vao_in_lanes(gathered[3]);
        const vao_lanes3 to_second = vao_lanes_subtract(vao_in_lanes(gathered[1]), corner);
        const vao_lanes3 to_third = vao_lanes_subtract(vao_in_lanes(gathered[2]), corner);
        const vao_lanes3 sideways =
            vao_lanes_cross(directions, vao_lanes_from(fan->origin, corner));
        const vao_lanes scale = 1 / vao_lanes_dot(vao_lanes_cross(to_second, to_third), directions);
        const vao_lanes second = vao_lanes_lesser(
            vao_lanes_greater(-vao_lanes_dot(sideways, to_third) * scale, none), none + 1);
        const vao_lanes third = vao_lanes_lesser(
            vao_lanes_greater(vao_lanes_dot(sideways, to_second) * scale, none), 1 - second);
        const vao_lanes3 positions =
            vao_lanes_along(vao_lanes_along(corner, to_second, second), to_third, third);
        for (size_t lane = 0; lane < fewer(count - first, VAO_LANES); lane++) {
            vao_hit *hit = &hits[first + lane];
            hit->barycentric[0] = 1 - second[lane] - third[lane];
            hit->barycentric[1] = second[lane];
            hit->barycentric[2] = third[lane];
            hit->position = vao_lane(positions, lane);
        }
    }
}

static bool ignores(const vao_query *query, int ray, const vao_placement *caster) {
    const vao_placement *viewer = query->viewer;
    if (viewer->family != 0 && caster->family == viewer->family && caster->owner != viewer->owner) {
        return true;
    }
    const vao_light_filter *filter = query->filter;
    return filter && ((filter->diffuse ? caster->hidden_from_diffuse : caster->shadowless) ||
                      filter->excluded_blockers[ray] >> caster->blocker_set & 1);
}

static float opacity_of(const vao_query *query, int ray, vao_surface surface,
                        const vao_alpha *alpha) {
    if (!alpha->image) {
        return lesser(alpha->factor, 1);
    }
    vao_hit hit = vao_hit_on(query->stage, query->fan, ray, surface);
    return vao_opacity(hit.part->placement->mesh, surface.triangle, hit.barycentric[1],
                       hit.barycentric[2]);
}

static bool wins_tie(const vao_stage *stage, const vao_crossing *a, const vao_crossing *b) {
    if (a->opacity != b->opacity) {
        return a->opacity > b->opacity;
    }
    if (a->back != b->back) {
        return b->back;
    }
    if (a->surface.part != b->surface.part) {
        return stage->parts[a->surface.part].placement < stage->parts[b->surface.part].placement;
    }
    return a->surface.triangle < b->surface.triangle;
}

/* Enters a crossing into a ray's sorted list, and returns the new count. */
static uint32_t enter(const vao_query *query, vao_crossing *list, uint32_t count,
                      vao_crossing crossing) {
    float width = vao_tie_width(query, crossing.distance);
    uint32_t place = count;
    while (place > 0 && list[place - 1].distance >= crossing.distance - width) {
        place--;
    }
    if (place < count && list[place].distance <= crossing.distance + width) {
        float distance = lesser(list[place].distance, crossing.distance);
        list[place] = wins_tie(query->stage, &crossing, &list[place]) ? crossing : list[place];
        list[place].distance = distance;
        return count;
    }
    if (place == VAO_MOST_CROSSINGS) {
        return count;
    }
    count += count < VAO_MOST_CROSSINGS;
    for (uint32_t later = count - 1; later > place; later--) {
        list[later] = list[later - 1];
    }
    list[place] = crossing;
    return count;
}

/* The number of crossings up to the one that stops the ray, or 0 if none does. */
static uint32_t crossings_to_stop(const vao_crossing *list, uint32_t count) {
    float light = 1;
    for (uint32_t i = 0; i < count; i++) {
        light *= 1 - list[i].opacity;
        if (light < VAO_LAST_LIGHT) {
            return i + 1;
        }
    }
    return 0;
}

bool vao_crossings_stop(const vao_query *query, int ray) {
    return query->crossed >> ray & 1 &&
           crossings_to_stop(query->crossings[ray], query->counts[ray]) > 0;
}

void vao_offer(vao_query *query, int ray, vao_surface surface, float distance, bool back) {
    if (!(distance <= query->ends[ray] && distance < query->fan->end)) {
        return;
    }
    const vao_part *part = &query->stage->parts[surface.part];
    if (ignores(query, ray, part->placement)) {
        return;
    }
    const vao_material material = vao_material_at(part, surface.triangle);
    float opacity = opacity_of(query, ray, surface, &material.alpha);
    /* A survey takes all that it meets for solid, so it must not meet a clear pane. */
    if (opacity == 0 &&
        !((query->filter || !query->solid) && vao_tints_light(part, surface.triangle))) {
        return;
    }
    opacity = query->solid ? 1 : opacity;
    vao_crossing *list = query->crossings[ray];
    uint32_t count = query->crossed >> ray & 1 ? query->counts[ray] : 0;
    count = enter(query, list, count,
                  (vao_crossing){distance, opacity, surface, back && opacity == 1 && !material.thin,
                                 opacity > 0 && !vao_is_plain(material)});
    uint32_t needed = crossings_to_stop(list, count);
    query->crossed |= 1U << ray;
    query->counts[ray] = count = needed ? needed : count;
    if (needed || count == VAO_MOST_CROSSINGS) {
        float last = list[count - 1].distance;
        query->limits[ray] = lesser(last + vao_tie_width(query, last), query->limits[ray]);
        query->ends[ray] = lesser(query->limits[ray], query->ends[ray]);
    }
}
