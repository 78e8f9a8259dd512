/* Finds T-junctions: vertices that lie on the open edge of a face that they continue. */
#include "system.h"

#include "base/tuning.h"
#include "geometry/point_tree.h"
#include "geometry/weld.h"

#define GENTLE_FOLD 0.9F /* a cosine */

enum { CHUNK = 1024 };

typedef struct {
    const vao_system *system;
    vao_point_tree tree; /* of one corner of each cluster that has an open edge */
    /* For each cluster, the longest edge that it lies on, as that length's bits and then the edge.
     */
    _Atomic uint64_t *claims;
} searching;

typedef struct {
    const searching *search;
    const vao_part *part;
    uint32_t edge;
    vec3 start, span;
    float tolerance;
} edge_search;

static float share_along(vec3 start, vec3 span, vec3 point) {
    return dot(subtract(point, start), span) / dot(span, span);
}

static void consider(void *context, uint32_t corner, vec3 point) {
    const edge_search *on = context;
    const vao_system *system = on->search->system;
    float share = share_along(on->start, on->span, point);
    float span = length(on->span);
    if (lesser(share, 1 - share) * span < 4 * on->tolerance ||
        length(subtract(point, along(on->start, on->span, share))) > on->tolerance ||
        dot(system->triangles[corner / 3].normal, system->triangles[on->edge / 3].normal) <
            GENTLE_FOLD) {
        return;
    }
    const vao_part *part = vao_part_of_triangle(system->elements->stage, corner / 3);
    uint32_t cluster = system->elements->clusters[corner];
    if (cluster == system->elements->clusters[on->edge] ||
        (part != on->part && (vao_stands_alone(part) || vao_stands_alone(on->part)))) {
        return;
    }
    uint32_t bits = 0;
    memcpy(&bits, &span, sizeof bits);
    uint64_t claim = (uint64_t)bits << 32 | on->edge;
    _Atomic uint64_t *best = &on->search->claims[cluster];
    for (uint64_t old = *best; old < claim && !atomic_compare_exchange_weak(best, &old, claim);) {
    }
}

static edge_search edge_at(const vao_stage *stage, uint32_t edge) {
    vec3 start = vao_corner_point(stage, vao_next_corner(edge, 1));
    return (edge_search){.edge = edge,
                         .start = start,
                         .span =
                             subtract(vao_corner_point(stage, vao_next_corner(edge, 2)), start)};
}

static void search_edges(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const searching *search = context;
    const vao_elements *elements = search->system->elements;
    const vao_part *part = vao_part_of_triangle(elements->stage, begin / 3);
    for (uint32_t edge = (uint32_t)begin; edge < end; edge++) {
        if (elements->neighbours.opposite[edge] != VAO_BORDER) {
            continue;
        }
        edge_search on = edge_at(elements->stage, edge);
        on.search = search;
        on.part = part = vao_part_from(part, edge / 3);
        if (length(on.span) > VAO_JUNCTION_LENGTH * vao_detail_scale(part)) {
            on.tolerance = vao_weld_tolerance(elements->stage, part);
            vao_visit_points_near(&search->tree, on.start, on.span, on.tolerance, consider, &on);
        }
    }
}

static bool index_open_clusters(vao_task *task, const vao_elements *elements,
                                vao_point_tree *tree) {
    const vao_groups *corners = &elements->neighbours.corners;
    vao_tree_point *points = VAO_NEW(task, vao_tree_point, elements->topology.cluster_count);
    size_t count = 0;
    for (size_t cluster = 0; points && cluster < elements->topology.cluster_count; cluster++) {
        for (uint32_t i = corners->starts[cluster]; i < corners->starts[cluster + 1]; i++) {
            uint32_t corner = corners->members[i];
            if (elements->neighbours.opposite[vao_next_corner(corner, 1)] == VAO_BORDER) {
                points[count++] =
                    (vao_tree_point){vao_corner_point(elements->stage, corner), corner};
                break;
            }
        }
    }
    return points && vao_point_tree_build(task, points, count, tree);
}

bool vao_find_junctions(vao_task *task, vao_system *system) {
    const vao_elements *elements = system->elements;
    size_t clusters = elements->topology.cluster_count;
    searching search = {.system = system, .claims = VAO_ZEROS(task, _Atomic uint64_t, clusters)};
    if (!index_open_clusters(task, elements, &search.tree) ||
        !vao_parallel(task, 3 * elements->stage->baked.triangles, CHUNK, search_edges, &search)) {
        return false;
    }
    system->junctions = VAO_NEW(task, vao_junction, search.tree.count);
    const vao_groups *corners = &elements->neighbours.corners;
    for (uint32_t cluster = 0; system->junctions && cluster < clusters; cluster++) {
        if (search.claims[cluster]) {
            edge_search on = edge_at(elements->stage, (uint32_t)search.claims[cluster]);
            vec3 point =
                vao_corner_point(elements->stage, corners->members[corners->starts[cluster]]);
            system->junctions[system->junction_count++] =
                (vao_junction){{cluster, elements->clusters[vao_next_corner(on.edge, 1)],
                                elements->clusters[vao_next_corner(on.edge, 2)]},
                               share_along(on.start, on.span, point)};
        }
    }
    vao_free(task, (void *)search.claims);
    vao_point_tree_free(task, &search.tree);
    return vao_task_continues(task);
}
