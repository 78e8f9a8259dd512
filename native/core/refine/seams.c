#include "seams.h"

#include "geometry/weld.h"
#include "tuning.h"

enum { CHUNK = 4096, MOST_VALENCE = 256 };

typedef struct {
    const vao_elements *elements;
    vao_triangulation *mesh;
    bool with_folds; /* whether the sharp edges of solids are borders, as open edges are */
    bool *open;      /* for each edge, whether no other triangle has it */
    bool *borders;   /* for each edge, whether it is searched */
    vao_point_tree tree;
    uint32_t junction_count;
    vao_edge_search on;
} searching;

static bool is_pinned(const vao_triangulation *mesh, uint32_t corner) {
    return vao_pinned_at(mesh->stage, vao_source_part(mesh, corner / 3), corner) != NULL;
}

static void lock_edge(const vao_triangulation *mesh, uint32_t edge) {
    mesh->source[edge / 3].locked_edges |= (uint8_t)(1 << edge % 3);
}

/* An edge cannot be split if its triangle has no area or takes no detail, or if it is pinned. */
static void classify_edges(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const searching *search = context;
    const vao_triangulation *mesh = search->mesh;
    for (uint32_t edge = 3 * (uint32_t)begin; edge < 3 * end; edge++) {
        uint32_t a = vao_site_after(mesh, edge, 1);
        uint32_t b = vao_site_after(mesh, edge, 2);
        uint32_t apex = vao_site_after(mesh, edge, 0);
        bool sound = a != b && a != apex && b != apex &&
                     fewer(mesh->sites[a].valence, mesh->sites[b].valence) <= MOST_VALENCE;
        search->open[edge] = sound && vao_edges_between(mesh, a, b, NULL, 0) == 1;
        search->borders[edge] = search->open[edge] ||
                                (sound && search->with_folds &&
                                 (!vao_has_neighbour(search->elements->neighbours.opposite[edge]) ||
                                  vao_fold_at(search->elements, edge) < VAO_GENTLE_FOLD));
        if (!sound || !vao_source_part(mesh, edge / 3)->placement->detail ||
            (is_pinned(mesh, vao_next_corner(edge, 1)) &&
             is_pinned(mesh, vao_next_corner(edge, 2)))) {
            lock_edge(mesh, edge);
        }
    }
}

/* Swapping two links joins two rings, and would cut a single ring in two. */
static void join_images(vao_site *sites, uint32_t a, uint32_t b) {
    uint32_t next = a;
    do {
        next = sites[next].image;
    } while (next != a && next != b);
    if (next != b) {
        next = sites[a].image;
        sites[a].image = sites[b].image;
        sites[b].image = next;
    }
}

/* Compares the searched edge with the edge from `corner`, which lies on it at the fraction `from`,
 * to the corner `steps` later. Edges that a repeat brings end to end become images. Any others that
 * overlap are locked, and then this returns true. */
static bool meet_edge(const searching *search, uint32_t corner, uint32_t steps, float from) {
    const vao_triangulation *mesh = search->mesh;
    const vao_segment *segment = &search->on.segment;
    const uint32_t edge = vao_next_corner(corner, 3 - steps);
    const uint32_t ends[2] = {vao_site_after(mesh, search->on.edge, from < 1 ? 1 : 2),
                              vao_site_after(mesh, search->on.edge, from < 1 ? 2 : 1)};
    const vec3 far = vao_point_after(mesh, corner, steps);
    const float to = vao_fraction_along(segment, far);
    const float margin = segment->tolerance / length(segment->span);
    if (!search->borders[edge] || fabsf(clamp01(to) - from) <= 4 * margin ||
        length(subtract(far, along(segment->start, segment->span, to))) > segment->tolerance) {
        return false;
    }
    if (search->on.in_repeat && (from == 0 || from == 1) && fabsf(1 - from - to) <= margin) {
        join_images(mesh->sites, ends[0], vao_site_after(mesh, corner, 0));
        join_images(mesh->sites, ends[1], vao_site_after(mesh, corner, steps));
        return false;
    }
    bool same_ends = ends[0] == vao_site_after(mesh, corner, 0) &&
                     ends[1] == vao_site_after(mesh, corner, steps);
    bool locks = !same_ends &&
                 (search->on.in_repeat || (search->open[edge] && search->open[search->on.edge]) ||
                  is_pinned(mesh, corner) || is_pinned(mesh, vao_next_corner(search->on.edge, 1)));
    if (locks) {
        lock_edge(mesh, edge);
        lock_edge(mesh, search->on.edge);
    }
    return locks;
}

/* Returns whether the searched edge must get a vertex where this corner lies on it. Between
 * opposite borders of a tile that are cut differently, hanging nodes alone would level all the
 * shade. */
static bool must_match(const searching *search, uint32_t corner) {
    const vao_part *part = search->on.part;
    const vao_part *other = vao_source_part(search->mesh, corner / 3);
    if (other == part) {
        return search->on.in_repeat;
    }
    return (search->on.in_repeat || is_pinned(search->mesh, corner)) && !vao_stands_alone(part) &&
           !vao_stands_alone(other);
}

static void meet_site(void *context, uint32_t corner, float fraction) {
    searching *search = context;
    const vao_triangulation *mesh = search->mesh;
    const vao_site *site = &mesh->sites[vao_site_after(mesh, corner, 0)];
    bool is_junction = false;
    for (corner = site->first_corner; corner != VAO_NONE && site->valence <= MOST_VALENCE;
         corner = mesh->next_corners[corner]) {
        for (uint32_t steps = 1; steps < 3; steps++) {
            is_junction |= meet_edge(search, corner, steps, fraction) && must_match(search, corner);
        }
    }
    if (is_junction && fraction > 0 && fraction < 1 && search->on.part->placement->detail) {
        if (mesh->junctions) {
            const vao_segment edge = vao_segment_of(mesh, search->on.edge);
            mesh->junctions[search->junction_count] = along(edge.start, edge.span, fraction);
        }
        search->junction_count++;
    }
}

static bool search_borders(vao_task *task, searching *search) {
    const vao_triangulation *mesh = search->mesh;
    const uint32_t edges = 3 * mesh->triangle_count;
    search->junction_count = 0;
    for (uint32_t edge = 0; edge < edges; edge++) {
        mesh->junction_starts[edge] = search->junction_count;
        if (search->borders[edge] && vao_task_continues(task)) {
            search->on =
                (vao_edge_search){mesh->stage, vao_source_part(mesh, edge / 3), .edge = edge};
            vao_search_edge(&search->tree, &search->on, meet_site, search);
        }
    }
    mesh->junction_starts[edges] = search->junction_count;
    return vao_task_continues(task);
}

bool vao_find_seams(vao_task *task, const vao_elements *elements, vao_triangulation *mesh) {
    const vao_stage *stage = mesh->stage;
    const size_t edges = 3 * (size_t)mesh->triangle_count;
    mesh->junction_starts = VAO_NEW(task, uint32_t, edges + 1);
    uint32_t *sites = VAO_NEW(task, uint32_t, edges);
    searching search = {elements, mesh, .with_folds = stage->links != NULL,
                        .open = VAO_NEW(task, bool, edges), .borders = VAO_NEW(task, bool, edges)};
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        search.with_folds |= stage->parts[i].placement->pinned != NULL;
    }
    for (uint32_t corner = 0; sites && corner < edges; corner++) {
        sites[corner] = vao_site_after(mesh, corner, 0);
    }
    if (!vao_parallel(task, mesh->triangle_count, CHUNK, classify_edges, &search) ||
        !vao_index_borders(task, stage, sites, mesh->site_count, search.borders, &search.tree) ||
        !search_borders(task, &search)) {
        return false;
    }
    if (search.junction_count > 0) { /* The first search has only counted them. */
        mesh->junctions = VAO_NEW(task, vec3, search.junction_count);
        search_borders(task, &search);
    }
    vao_point_tree_free(task, &search.tree);
    vao_free(task, sites);
    vao_free(task, search.open);
    vao_free(task, search.borders);
    return vao_task_continues(task);
}
