#include "neighbours.h"

#include "weld.h"

/* An edge whose two ends both have more triangles than this counts as a branch. */
enum { MOST_VALENCE = 256, CHUNK = 2048 };

typedef struct {
    const uint32_t *vertices;
    vao_neighbours *neighbours;
} matching;

static uint32_t find_opposite(const matching *match, uint32_t edge) {
    const uint32_t *vertices = match->vertices;
    const vao_groups *corners = &match->neighbours->corners;
    uint32_t a = vertices[vao_next_corner(edge, 1)];
    uint32_t b = vertices[vao_next_corner(edge, 2)];
    uint32_t valences[2] = {corners->starts[a + 1] - corners->starts[a],
                            corners->starts[b + 1] - corners->starts[b]};
    if (a == b || vertices[edge] == a || vertices[edge] == b ||
        fewer(valences[0], valences[1]) > MOST_VALENCE) {
        return VAO_BRANCH;
    }
    uint32_t from = valences[0] <= valences[1] ? a : b;
    uint32_t to = a + b - from;
    uint32_t found = VAO_BORDER;
    for (uint32_t i = corners->starts[from]; i < corners->starts[from + 1]; i++) {
        uint32_t next = vao_next_corner(corners->members[i], 1);
        uint32_t last = vao_next_corner(corners->members[i], 2);
        uint32_t apex = vertices[next] == to ? last : next;
        if ((vertices[next] == to) != (vertices[last] == to) && apex != edge &&
            vertices[apex] != from) {
            found = found == VAO_BORDER ? apex : VAO_BRANCH;
        }
    }
    return found;
}

static void match_edges(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const matching *match = context;
    for (size_t edge = begin; edge < end; edge++) {
        match->neighbours->opposite[edge] = find_opposite(match, (uint32_t)edge);
    }
}

bool vao_find_neighbours(vao_task *task, const uint32_t *vertices, size_t triangle_count,
                         size_t vertex_count, vao_neighbours *neighbours) {
    neighbours->opposite = VAO_NEW(task, uint32_t, 3 * triangle_count);
    return vao_group_by_key(task, vertices, 3 * triangle_count, vertex_count,
                            &neighbours->corners) &&
           vao_parallel(task, 3 * triangle_count, CHUNK, match_edges,
                        &(matching){vertices, neighbours});
}

uint32_t *vao_connect_mesh(vao_task *task, const vao_mesh *mesh, const uint32_t *welded,
                           vao_neighbours *neighbours) {
    uint32_t *welded_here = welded ? NULL : vao_weld_mesh(task, mesh);
    uint32_t *sites = VAO_NEW(task, uint32_t, 3 * mesh->triangle_count);
    welded = welded ? welded : welded_here;
    if (!welded || !sites) {
        return NULL;
    }
    for (size_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        sites[corner] = welded[mesh->corner_vertices[mesh->triangles[corner]]];
    }
    vao_free(task, welded_here);
    return vao_find_neighbours(task, sites, mesh->triangle_count, mesh->vertex_count, neighbours)
               ? sites
               : NULL;
}

void vao_neighbours_free(vao_task *task, vao_neighbours *neighbours) {
    vao_groups_free(task, &neighbours->corners);
    vao_free(task, neighbours->opposite);
}
