#include "triangulation.h"

#include "geometry/weld.h"

/* A barycentric coordinate that is only this far below 0 is rounding. */
#define ON_THE_EDGE 1e-5F

enum { MOST_STEPS = 4096 };

void vao_link_triangle(const vao_triangulation *mesh, uint32_t triangle) {
    for (uint32_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        vao_site *site = &mesh->sites[vao_corner_at(mesh, corner)->site];
        mesh->next_corners[corner] = site->first_corner;
        site->valence++;
        site->first_corner = corner;
    }
}

void vao_unlink_triangle(const vao_triangulation *mesh, uint32_t triangle) {
    for (uint32_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        vao_site *site = &mesh->sites[vao_corner_at(mesh, corner)->site];
        uint32_t *link = &site->first_corner;
        while (*link != corner) {
            link = &mesh->next_corners[*link];
        }
        *link = mesh->next_corners[corner];
        site->valence--;
    }
}

uint32_t vao_edges_between(const vao_triangulation *mesh, uint32_t a, uint32_t b, uint32_t *edges,
                           uint32_t most) {
    uint32_t from = mesh->sites[a].valence <= mesh->sites[b].valence ? a : b;
    uint32_t to = a + b - from;
    uint32_t count = 0;
    VAO_EACH_CORNER_AT (corner, mesh, from) {
        for (uint32_t steps = 1; steps < 3; steps++) {
            if (vao_site_after(mesh, corner, steps) == to && count++ < most) {
                edges[count - 1] = vao_next_corner(corner, 3 - steps);
            }
        }
    }
    return count;
}

uint32_t vao_edge_across(const vao_triangulation *mesh, uint32_t edge) {
    if (vao_is_source_edge(*vao_edge_at(mesh, edge))) {
        return VAO_NONE;
    }
    uint32_t edges[8];
    uint32_t count = vao_edges_between(mesh, vao_site_after(mesh, edge, 1),
                                       vao_site_after(mesh, edge, 2), edges, 8);
    for (uint32_t i = 0; i < fewer(count, 8); i++) {
        if (edges[i] != edge &&
            mesh->triangles[edges[i] / 3].patch == mesh->triangles[edge / 3].patch) {
            return edges[i];
        }
    }
    return VAO_NONE;
}

bool vao_snap_to_junction(const vao_triangulation *mesh, uint32_t edge, vec3 *point) {
    if (!vao_is_locked(mesh, edge)) {
        return false;
    }
    const uint32_t *starts = &mesh->junction_starts[*vao_edge_at(mesh, edge)];
    const vao_segment segment = vao_segment_of(mesh, edge);
    const float margin =
        vao_weld_tolerance(mesh->stage, vao_part_of(mesh, edge / 3)) / length(segment.span);
    const float wanted = vao_fraction_along(&segment, *point);
    float least = INFINITY;
    for (uint32_t i = starts[0]; i < starts[1]; i++) {
        float fraction = vao_fraction_along(&segment, mesh->junctions[i]);
        if (lesser(fraction, 1 - fraction) > margin && fabsf(fraction - wanted) < least) {
            least = fabsf(fraction - wanted);
            *point = mesh->junctions[i];
        }
    }
    return least < INFINITY;
}

uint32_t vao_step_toward(const vao_triangulation *mesh, uint32_t triangle, vec3 from, vec3 *to) {
    uint32_t entry = VAO_NONE;
    for (int step = 0; step < MOST_STEPS; step++) {
        float starts[3];
        float ends[3];
        vao_barycentric in = vao_barycentric_in(mesh, triangle);
        vao_barycentric_at(&in, from, starts);
        vao_barycentric_at(&in, *to, ends);
        uint32_t way_out = VAO_NONE;
        float way = 0;
        float soonest = INFINITY;
        for (uint32_t k = 0; k < 3; k++) {
            uint32_t edge = 3 * triangle + k;
            float crossing = greater(starts[k], 0) / (greater(starts[k], 0) - ends[k]);
            /* At a vertex two edges tie. The walk then goes round the vertex, and not into a source
             * edge. */
            float rank = crossing + (vao_is_source_edge(*vao_edge_at(mesh, edge)) ? 1e-4F : 0);
            if (edge != entry && ends[k] < -ON_THE_EDGE && rank < soonest) {
                way_out = edge;
                way = crossing;
                soonest = rank;
            }
        }
        if (way_out == VAO_NONE) {
            break;
        }
        entry = vao_edge_across(mesh, way_out);
        if (entry == VAO_NONE) {
            *to = along(from, subtract(*to, from), way);
            break;
        }
        triangle = entry / 3;
    }
    return triangle;
}

uint32_t vao_step_to(const vao_triangulation *mesh, uint32_t triangle, vec3 from, vec3 to) {
    vec3 reached = to;
    triangle = vao_step_toward(mesh, triangle, from, &reached);
    return length(subtract(reached, to)) <= 1e-4F * length(subtract(to, from)) ? triangle
                                                                               : VAO_NONE;
}
