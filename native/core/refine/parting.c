#include "parting.h"

#include "contacts.h"
#include "source.h"

#define LEVEL 0.9F /* the least cosine between two faces that pass for one floor */

enum { MOST_CORNERS = 64, CHUNK = 256 };

/* Returns whether two corners of one site have the same unknown, and the edge that starts at `a` is
 * the one that ends at `b`. */
static bool are_adjacent(const vao_triangulation *mesh, uint32_t a, uint32_t b) {
    return vao_corner_at(mesh, a)->unknown == vao_corner_at(mesh, b)->unknown &&
           vao_site_after(mesh, a, 1) == vao_site_after(mesh, b, 2);
}

void vao_part_corners(vao_refiner *refiner, uint32_t site) {
    vao_triangulation *mesh = &refiner->mesh;
    uint32_t corners[MOST_CORNERS];
    uint32_t sets[MOST_CORNERS];
    uint32_t count = 0;
    if (mesh->sites[site].valence > MOST_CORNERS || !vao_make_room(refiner, 0, 0)) {
        return;
    }
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        if (!vao_part_of(mesh, corner / 3)->placement->detail) {
            return; /* It has no way to hand back a triangle with another unknown. */
        }
        sets[count] = count;
        corners[count++] = corner;
    }
    for (uint32_t pair = 0; pair < count * count; pair++) {
        if (are_adjacent(mesh, corners[pair / count], corners[pair % count]) &&
            !vao_is_parting(mesh, vao_next_corner(corners[pair / count], 2))) {
            vao_sets_join(sets, pair / count, pair % count);
        }
    }
    /* Adjacent corners that are in different sets now lie across a parting edge. */
    for (uint32_t pair = 0, added = 0; pair < count * count && added < VAO_MOST_CHANGED; pair++) {
        const uint32_t side = vao_sets_leader(sets, pair / count);
        if (!are_adjacent(mesh, corners[pair / count], corners[pair % count]) ||
            side == vao_sets_leader(sets, pair % count)) {
            continue;
        }
        vao_start_unknown(refiner, mesh->unknown_count,
                          vao_corner_at(mesh, corners[side])->unknown);
        for (uint32_t i = 0; i < count; i++) {
            if (vao_sets_leader(sets, i) == side) {
                vao_corner_at(mesh, corners[i])->unknown = mesh->unknown_count;
                refiner->shades[corners[i] / 3].changed = refiner->pass;
            }
        }
        mesh->unknown_count++;
        added++;
    }
    for (uint32_t i = 0; i < count; i++) {
        vao_relax(refiner, vao_corner_at(mesh, corners[i]));
        vao_measure_error(refiner, corners[i] / 3);
    }
}

static bool is_exposed(const vao_refiner *refiner, uint32_t triangle) {
    const vao_moments *moments = &refiner->sampling->evidence->triangles[triangle];
    return moments->weight > 0.5F * (float)moments->count;
}

/* Casts two short rays across the edge, just above the surface. */
static bool lies_under_wall(const vao_refiner *refiner, uint32_t edge) {
    const vao_part *part = vao_source_part(&refiner->source, edge / 3);
    const vao_segment segment = vao_segment_of(&refiner->source, edge);
    const vec3 normal = refiner->source.source[edge / 3].normal;
    const vec3 outward = unit_or(cross(segment.span, normal), normal);
    const float gap = 2 * VAO_SHORTEST_EDGE * vao_part_scale(part);
    const vec3 start =
        along(along(segment.start, outward, -gap), normal, VAO_CONTACT_LIFT * vao_part_scale(part));
    vao_sight sight = {.stopped = 1};
    for (int quarters = 1; quarters < 4 && sight.stopped; quarters += 2) {
        vao_fan fan = {
            .origin = along(start, segment.span, (float)quarters / 4), .end = 2 * gap, .live = 1};
        for (int ray = 0; ray < VAO_FAN; ray++) {
            vao_set_direction(&fan.directions, ray, outward);
        }
        vao_look(refiner->sampling->tracer, part, &fan, VAO_LOOK_SURFACES, &sight);
    }
    return sight.stopped != 0;
}

/* Such a wall may stand on a seam or on a bend in the floor, where no cut can follow it. */
static bool lies_under_thin_wall(const vao_refiner *refiner, uint32_t edge, uint32_t across) {
    const vao_triangulation *source = &refiner->source;
    const vec3 normal = source->source[edge / 3].normal;
    const float scale = vao_scale_at(source, edge / 3);
    if (!vao_is_source_edge(*vao_edge_at(source, edge)) ||
        dot(normal, source->source[across / 3].normal) < LEVEL ||
        greater(refiner->errors[edge / 3], refiner->errors[across / 3]) <=
            refiner->least_price * square(scale) ||
        !lies_under_wall(refiner, edge)) {
        return false;
    }
    const vao_segment segment = vao_segment_of(source, edge);
    const vec3 middle = along(segment.start, segment.span, 0.5F);
    const vec3 gap =
        scaled(unit_or(cross(segment.span, normal), normal), 2 * VAO_SHORTEST_EDGE * scale);
    return vao_is_open_at(refiner, edge / 3, subtract(middle, gap)) &&
           vao_is_open_at(refiner, across / 3, add(middle, gap));
}

/* One exposed side is enough, since the back of a one-sided wall passes for the inside of a solid.
 */
static void mark_creases(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const vao_refiner *refiner = context;
    const vao_triangulation *source = &refiner->source;
    for (uint32_t edge = 3 * (uint32_t)begin; edge < 3 * end; edge++) {
        const uint32_t across = refiner->sampling->elements->neighbours.opposite[edge];
        if (!vao_has_neighbour(across) || vao_is_locked(source, edge) ||
            vao_part_of(source, edge / 3)->placement->per_vertex ||
            !(is_exposed(refiner, edge / 3) || is_exposed(refiner, across / 3))) {
            continue;
        }
        const uint32_t first = edge < across ? edge : across;
        if (vao_is_creased(source, edge) && vao_is_creased(source, across)
                ? lies_under_wall(refiner, first)
                : lies_under_thin_wall(refiner, first, edge + across - first)) {
            source->source[edge / 3].parting_edges |= (uint8_t)(1 << edge % 3);
        }
    }
}

bool vao_part_creases(vao_refiner *refiner) {
    const vao_triangulation *source = &refiner->source;
    vao_parallel(refiner->task, source->triangle_count, CHUNK, mark_creases, refiner);
    for (uint32_t edge = 0; edge < 3 * source->triangle_count; edge++) {
        if (vao_is_parting(source, edge) && vao_task_continues(refiner->task)) {
            refiner->pass = 1;
            vao_part_corners(refiner, vao_site_after(source, edge, 1));
        }
    }
    return vao_task_continues(refiner->task);
}
