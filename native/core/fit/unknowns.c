#include "unknowns.h"

#include "geometry/weld.h"

enum { CHUNK = 1024 };

typedef struct {
    const vao_elements *elements;
    const bool *borders; /* 1 an edge */
    vao_point_tree tree;
    /* Each cluster hangs on the longest edge that it lies on. A claim holds the bits of the length
     * above the edge's number, so the greatest one wins in whatever order the threads come. */
    _Atomic uint64_t *claims;
} searching;

typedef struct {
    const searching *search;
    const vao_part *part;
    uint32_t edge;
    vao_segment segment;
} edge_search;

/* A vertex hangs on an edge only if its face continues the edge's face. */
static void claim_corner(void *context, uint32_t corner, float fraction) {
    const edge_search *on = context;
    const vao_elements *elements = on->search->elements;
    const vao_stage *stage = elements->stage;
    float span = length(on->segment.span);
    if (lesser(fraction, 1 - fraction) * span < 4 * on->segment.tolerance ||
        dot(vao_triangle_normal(stage, corner / 3), vao_triangle_normal(stage, on->edge / 3)) <
            VAO_GENTLE_FOLD) {
        return;
    }
    const vao_part *part = vao_part_of_triangle(stage, corner / 3);
    uint32_t cluster = elements->clusters[corner];
    if (cluster == elements->clusters[on->edge] ||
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
        edge_search on = {search, part, edge, vao_edge_segment(stage, edge, 0)};
        if (length(on.segment.span) > VAO_JUNCTION_LENGTH * vao_detail_scale(part)) {
            on.segment.tolerance = vao_weld_tolerance(stage, part);
            vao_visit_points_on(&search->tree, &on.segment, claim_corner, &on);
        }
    }
}

static vao_hanging_node hanging_node(const vao_elements *elements, uint32_t cluster,
                                     uint32_t edge) {
    const vao_groups *corners = &elements->neighbours.corners;
    const vao_segment segment = vao_edge_segment(elements->stage, edge, 0);
    vec3 point = vao_corner_point(elements->stage, corners->members[corners->starts[cluster]]);
    return (vao_hanging_node){{cluster, elements->clusters[vao_next_corner(edge, 1)],
                               elements->clusters[vao_next_corner(edge, 2)]},
                              vao_fraction_along(&segment, point)};
}

bool vao_map_unknowns(vao_task *task, const vao_elements *elements, vao_unknowns *unknowns) {
    const size_t edges = 3 * elements->stage->baked.triangles;
    const size_t count = elements->topology.cluster_count;
    *unknowns = (vao_unknowns){elements->clusters, count, .pinned = VAO_ZEROS(task, bool, count)};
    bool *borders = VAO_NEW(task, bool, edges);
    searching search = {elements, borders, .claims = VAO_ZEROS(task, _Atomic uint64_t, count)};
    for (size_t edge = 0; borders && edge < edges; edge++) {
        borders[edge] = elements->neighbours.opposite[edge] == VAO_BORDER;
    }
    if (!vao_task_continues(task) ||
        !vao_index_borders(task, elements->stage, elements->clusters, count, borders,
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
