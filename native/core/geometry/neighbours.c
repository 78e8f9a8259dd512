#include "neighbours.h"

#include "weld.h"

/* An edge whose two ends both have more triangles than this counts as a branch. */
enum { MOST_VALENCE = 256, CHUNK = 512 };

typedef struct {
    const uint32_t *vertices;
    vao_neighbours *neighbours;
} matching;

/* An edge as one of its ends sees it. */
typedef struct {
    uint32_t edge;
    uint32_t far; /* the vertex at its other end, or VAO_BRANCH if its triangle repeats a vertex */
} spoke;

static uint32_t valence_of(const matching *match, size_t vertex) {
    return vao_member_count(vao_members_of(&match->neighbours->corners, vertex));
}

/* Finds the edge that leaves a corner, and the one that comes to it. */
static inline void spokes_at(const matching *match, uint32_t corner, spoke spokes[2]) {
    const uint32_t next = vao_next_corner(corner, 1);
    const uint32_t last = vao_next_corner(corner, 2);
    const uint32_t *vertices = match->vertices;
    const bool repeats = vertices[next] == vertices[last] || vertices[next] == vertices[corner] ||
                         vertices[last] == vertices[corner];
    spokes[0] = (spoke){last, repeats ? VAO_BRANCH : vertices[next]};
    spokes[1] = (spoke){next, repeats ? VAO_BRANCH : vertices[last]};
}

static inline uint32_t opposite_of(spoke one, const spoke *all, uint32_t count) {
    uint32_t triangles = 0;
    uint32_t sum = 0;
    for (const spoke *each = all; each < all + count; each++) {
        const uint32_t same = each->far == one.far;
        triangles += same;
        sum += each->edge & -same;
    }
    if (one.far == VAO_BRANCH || triangles > 2) {
        return VAO_BRANCH;
    }
    return triangles == 2 ? sum - one.edge : VAO_BORDER;
}

/* A vertex matches the edges that leave it. One with too many triangles hands them to their other
 * ends. */
static void match_edges_at(void *context, size_t vertex) {
    const matching *match = context;
    const vao_members corners = vao_members_of(&match->neighbours->corners, vertex);
    uint32_t *opposite = match->neighbours->opposite;
    spoke spokes[2 * MOST_VALENCE];
    if (vao_member_count(corners) > MOST_VALENCE) {
        for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
            spokes_at(match, *corner, spokes);
            if (spokes->far == VAO_BRANCH || valence_of(match, spokes->far) > MOST_VALENCE) {
                opposite[spokes->edge] = VAO_BRANCH;
            }
        }
        return;
    }
    uint32_t count = 0;
    for (const uint32_t *corner = corners.first; corner < corners.end; corner++, count += 2) {
        spokes_at(match, *corner, &spokes[count]);
    }
    for (uint32_t i = 0; i < count; i += 2) {
        opposite[spokes[i].edge] = opposite_of(spokes[i], spokes, count);
        const spoke coming = spokes[i + 1];
        if (coming.far != VAO_BRANCH && valence_of(match, coming.far) > MOST_VALENCE) {
            opposite[coming.edge] = opposite_of(coming, spokes, count);
        }
    }
}

bool vao_find_neighbours(vao_task *task, const uint32_t *vertices, size_t triangle_count,
                         size_t vertex_count, vao_neighbours *neighbours) {
    neighbours->opposite = VAO_NEW(task, uint32_t, 3 * triangle_count);
    return vao_group_by_key(task, vertices, 3 * triangle_count, vertex_count,
                            &neighbours->corners) &&
           vao_for_each(task, vertex_count, CHUNK, match_edges_at,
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
