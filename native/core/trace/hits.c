#include "hits.h"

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

vao_hit vao_hit_on(const vao_stage *stage, const vao_fan *fan, int ray, vao_surface surface) {
    assert(surface.part < stage->part_count);
    vao_hit hit = {.part = &stage->parts[surface.part], .triangle = surface.triangle};
    const vao_part *part = hit.part;
    const vao_mesh *mesh = part->placement->mesh;
    for (size_t k = 0; k < 3; k++) {
        size_t vertex = mesh->corner_vertices[mesh->triangles[3 * (size_t)surface.triangle + k]];
        hit.points[k] = part->instanced
                            ? vao_transform_point(&part->transform, &mesh->positions[3 * vertex])
                            : stage->positions[part->first.vertices + vertex];
    }
    vec3 direction = vao_direction(&fan->directions, ray);
    vec3 to_second = subtract(hit.points[1], hit.points[0]);
    vec3 to_third = subtract(hit.points[2], hit.points[0]);
    vec3 sideways = cross(subtract(fan->origin, hit.points[0]), direction);
    float scale = 1 / dot(cross(to_second, to_third), direction);
    hit.barycentric[1] = clamp01(-dot(sideways, to_third) * scale);
    hit.barycentric[2] = lesser(clamp01(dot(sideways, to_second) * scale), 1 - hit.barycentric[1]);
    hit.barycentric[0] = 1 - hit.barycentric[1] - hit.barycentric[2];
    hit.position =
        along(along(hit.points[0], to_second, hit.barycentric[1]), to_third, hit.barycentric[2]);
    return hit;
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
