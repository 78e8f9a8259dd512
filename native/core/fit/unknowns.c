#include "unknowns.h"

#include "geometry/seam_keys.h"
#include "geometry/weld.h"

#define PARALLEL 0.999F /* the least cosine between edges that run along each other */

enum { CHUNK = 1024 };

typedef struct {
    const vao_elements *elements;
    const bool *pinned;  /* one for each cluster */
    const bool *borders; /* one for each edge */
    vao_point_tree tree;
    /* Each cluster hangs on the longest edge that it lies on. A claim holds the bits of the length
     * above the edge's number, so the greatest one wins in whatever order the threads come. */
    _Atomic uint64_t *claims;
} searching;

typedef struct {
    const searching *search;
    vao_edge_search on;
} claiming;

/* Returns whether one of a cluster's faces continues the searched edge's face. At an end, that face
 * must also run along the edge, which tells apart the two sides of a wall with no thickness. */
static bool continues_face(const vao_elements *elements, uint32_t cluster,
                           const vao_edge_search *on, float fraction) {
    const vao_groups *corners = &elements->neighbours.corners;
    const vec3 normal = vao_triangle_normal(on->stage, on->edge / 3);
    const vec3 inward = unit_or(scaled(on->segment.span, 1 - 2 * fraction), (vec3){0});
    for (uint32_t i = corners->starts[cluster]; i < corners->starts[cluster + 1]; i++) {
        const uint32_t corner = corners->members[i];
        bool runs_along = fraction > 0 && fraction < 1;
        for (uint32_t steps = 1; steps < 3; steps++) {
            vec3 edge = subtract(vao_corner_point(on->stage, vao_next_corner(corner, steps)),
                                 vao_corner_point(on->stage, corner));
            runs_along |= dot(unit_or(edge, (vec3){0}), inward) > PARALLEL;
        }
        if (runs_along &&
            dot(vao_triangle_normal(on->stage, corner / 3), normal) >= VAO_GENTLE_FOLD) {
            return true;
        }
    }
    return false;
}

/* Two clusters that meet at an end stay apart for one of two reasons. On a tile's opposite borders,
 * the later one hangs. Against a pinned cluster the free one hangs, unless the cluster's corners
 * are pinned at several values and it has taken another one than the edge's. */
static bool hangs_at_end(const searching *search, uint32_t cluster, const vao_edge_search *on,
                         uint32_t end) {
    const uint32_t other = search->elements->clusters[end];
    if (search->pinned[cluster] || !search->pinned[other]) {
        return !search->pinned[cluster] && on->in_repeat && cluster > other;
    }
    const float *on_edge = vao_pinned_at(on->stage, on->part, end);
    const float *taken = NULL;
    vao_find_pin(search->elements, other, &taken);
    return !on_edge || on_edge[0] == taken[0];
}

static bool hangs_on(const searching *search, uint32_t corner, const vao_edge_search *on,
                     float fraction) {
    const uint32_t *clusters = search->elements->clusters;
    const bool hangs = fraction == 0 || fraction == 1
                           ? hangs_at_end(search, clusters[corner], on,
                                          vao_next_corner(on->edge, fraction < 1 ? 1 : 2))
                           : lesser(fraction, 1 - fraction) * length(on->segment.span) >=
                                     4 * on->segment.tolerance &&
                                 (on->in_repeat || clusters[corner] != clusters[on->edge]);
    const vao_part *part = hangs ? vao_part_of_triangle(on->stage, corner / 3) : NULL;
    return hangs && (part == on->part || !(vao_stands_alone(part) || vao_stands_alone(on->part))) &&
           (on->in_repeat || !vao_seam_parts(on->stage, corner, on->edge, fraction)) &&
           continues_face(search->elements, clusters[corner], on, fraction);
}

static void claim_corner(void *context, uint32_t corner, float fraction) {
    const claiming *next = context;
    const searching *search = next->search;
    const uint32_t *clusters = search->elements->clusters;
    const uint32_t edge = next->on.edge;
    if (!hangs_on(search, corner, &next->on, fraction)) {
        return;
    }
    uint64_t claim = (uint64_t)bits_of(length(next->on.segment.span)) << 32 | edge;
    _Atomic uint64_t *best = &search->claims[clusters[corner]];
    for (uint64_t old = *best; old < claim && !atomic_compare_exchange_weak(best, &old, claim);) {
    }
}

/* A step along a short edge is too small to see, so such an edge is searched only where borders
 * must match exactly: in a tile, and on a pinned part beside one that Add Detail has refined. */
static void search_edges(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const searching *search = context;
    const vao_stage *stage = search->elements->stage;
    const vao_part *part = vao_part_of_triangle(stage, begin / 3);
    for (uint32_t edge = (uint32_t)begin; edge < end; edge++) {
        if (!search->borders[edge]) {
            continue;
        }
        part = vao_part_from(part, edge / 3);
        claiming next = {search, {stage, part, .edge = edge}};
        if (stage->links || (stage->corner_sites && part->placement->pinned) ||
            length(vao_edge_segment(stage, edge, 0).span) >
                VAO_JUNCTION_LENGTH * vao_detail_scale(part)) {
            vao_search_edge(&search->tree, &next.on, claim_corner, &next);
        }
    }
}

/* A claim has no room for the fraction, so this finds it again on the nearest copy of the edge. */
static vao_hanging_node hanging_node(const vao_elements *elements, uint32_t cluster,
                                     uint32_t edge) {
    const vao_stage *stage = elements->stage;
    const vao_groups *corners = &elements->neighbours.corners;
    const vec3 point = vao_corner_point(stage, corners->members[corners->starts[cluster]]);
    vao_hanging_node node = {{cluster, elements->clusters[vao_next_corner(edge, 1)],
                              elements->clusters[vao_next_corner(edge, 2)]},
                             0};
    float least = INFINITY;
    for (size_t copy = 0; copy < vao_copy_count(stage); copy++) {
        const vao_segment segment = vao_edge_segment(stage, edge, copy);
        float fraction = clamp01(vao_fraction_along(&segment, point));
        float distance = length(subtract(point, along(segment.start, segment.span, fraction)));
        node.fraction = distance < least ? fraction : node.fraction;
        least = lesser(distance, least);
    }
    return node;
}

static void pin_unknowns(const vao_elements *elements, bool *pinned) {
    const vao_stage *stage = elements->stage;
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        const size_t end = part->placement->pinned ? 3 * vao_part_triangle_end(part) : 0;
        for (uint32_t corner = 3 * (uint32_t)part->first.triangles; corner < end; corner++) {
            pinned[elements->clusters[corner]] |= vao_pinned_at(stage, part, corner) != NULL;
        }
    }
}

uint32_t vao_find_pin(const vao_elements *elements, size_t unknown, const float **values) {
    const vao_groups *corners = &elements->neighbours.corners;
    const uint32_t *corner = &corners->members[corners->starts[unknown + 1]];
    do {
        corner--;
        *values = vao_pinned_at(elements->stage, vao_part_of_triangle(elements->stage, *corner / 3),
                                *corner);
    } while (!*values);
    return *corner;
}

bool vao_map_unknowns(vao_task *task, const vao_elements *elements, vao_unknowns *unknowns) {
    const size_t edges = 3 * elements->stage->baked.triangles;
    const size_t count = elements->topology.cluster_count;
    *unknowns = (vao_unknowns){elements->clusters, count, .pinned = VAO_ZEROS(task, bool, count)};
    bool *borders = VAO_NEW(task, bool, edges);
    searching search = {elements, unknowns->pinned, borders,
                        .claims = VAO_ZEROS(task, _Atomic uint64_t, count)};
    if (!vao_task_continues(task)) {
        return false;
    }
    pin_unknowns(elements, unknowns->pinned);
    for (size_t edge = 0; edge < edges; edge++) {
        borders[edge] = elements->neighbours.opposite[edge] == VAO_BORDER;
    }
    if (!vao_index_borders(task, elements->stage, elements->clusters, count, borders,
                           &search.tree) ||
        !vao_parallel(task, edges, CHUNK, search_edges, &search)) {
        return false;
    }
    unknowns->hanging = VAO_NEW(task, vao_hanging_node, search.tree.count);
    for (uint32_t cluster = 0; unknowns->hanging && cluster < count; cluster++) {
        if (search.claims[cluster]) {
            unknowns->hanging[unknowns->hanging_count++] =
                hanging_node(elements, cluster, (uint32_t)search.claims[cluster]);
        }
    }
    vao_free(task, borders);
    vao_free(task, (void *)search.claims);
    vao_point_tree_free(task, &search.tree);
    return vao_task_continues(task);
}

/* A pass reads only the values of the pass before, so the order of the nodes does not matter. */
bool vao_settle_hanging_nodes(vao_task *task, const vao_unknowns *unknowns, int passes,
                              size_t channels, float *values) {
    const size_t numbers = channels * unknowns->hanging_count;
    float *on_edges = VAO_NEW(task, float, numbers);
    for (int pass = 0; on_edges && pass < passes; pass++) {
        for (size_t i = 0; i < numbers; i++) {
            const vao_hanging_node *node = &unknowns->hanging[i / channels];
            float from = values[channels * node->unknowns[1] + i % channels];
            float to = values[channels * node->unknowns[2] + i % channels];
            on_edges[i] = from + node->fraction * (to - from);
        }
        for (size_t i = 0; i < numbers; i++) {
            uint32_t unknown = unknowns->hanging[i / channels].unknowns[0];
            if (!unknowns->pinned[unknown]) {
                values[channels * unknown + i % channels] = on_edges[i];
            }
        }
    }
    vao_free(task, on_edges);
    return vao_task_continues(task);
}
