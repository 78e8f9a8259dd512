/* A triangulation holds the baked triangles in a form that can be cut up.
 *
 * 1. A site is all the vertices at one position. Triangles meet wherever they have the same sites,
 *    so a split reaches across UV seams, hard edges and objects.
 * 2. A corner is named as 3 * triangle + k, and an edge by the corner opposite it.
 * 3. The source is the stage's triangles, as they were before any change.
 * 4. A patch is a flat stretch of the source with no seam in it. Within a patch, edges may be
 *    flipped and added vertices may move.
 */
#ifndef VAO_TRIANGULATION_H
#define VAO_TRIANGULATION_H

#include "fit/elements.h"

#define VAO_NONE UINT32_MAX

/* These are the kinds of edge within a patch. An edge on a patch's border has a lower number
 * instead: that of the source edge which it is a part of, and must stay on. */
#define VAO_FREE_EDGE (UINT32_MAX - 1)    /* may be flipped */
#define VAO_CONTACT_EDGE (UINT32_MAX - 2) /* follows the foot of something that stands there */
#define VAO_PARTING_EDGE                                                                           \
    (UINT32_MAX - 3) /* a contact edge whose two sides have separate values                        \
                      */

typedef struct {
    uint32_t vertex, site;
    uint32_t unknown; /* corners with the same unknown get the same value */
    uint32_t home;    /* the source triangle that it lies on */
} vao_corner;

typedef struct {
    vao_corner corners[3];
    uint32_t edges[3];
    uint32_t patch; /* named by its largest source triangle */
} vao_triangle;

typedef struct {
    uint32_t first_corner, valence;
    /* The sites that a tile's repeats bring together are images of one another. They form a ring,
     * and this is the next of them. For a site that is not on a tile's border, it is that site. */
    uint32_t image;
} vao_site;

/* These facts about a source triangle never change. */
typedef struct {
    vec3 normal;
    float least_aspect; /* the limit on the shape of a triangle that is cut from it */
    uint32_t part;      /* of the stage */
    uint8_t locked_edges, parting_edges; /* one bit for each edge */
    bool is_hidden;                      /* nearly all of it is buried */
} vao_source_triangle;

typedef struct {
    const vao_stage *stage;
    vao_source_triangle *source;
    vao_triangle *triangles; /* one that is gone has the patch VAO_NONE */
    uint32_t *next_corners;  /* for each corner, the next at its site */
    vao_site *sites;
    vec3 *positions; /* one for each vertex */
    uint32_t triangle_count, site_count, vertex_count, unknown_count;
    uint32_t source_site_count;
    /* A junction is a vertex of a pinned neighbour, or of a tile's repeat, that lies on a source
     * edge. The edge can match the values along that border only if it gets a vertex there too. */
    vec3 *junctions;
    uint32_t *junction_starts; /* where each source edge's junctions begin, and then the count */
} vao_triangulation;

#define VAO_EACH_CORNER_AT(corner, mesh, site)                                                     \
    for (uint32_t corner = (mesh)->sites[site].first_corner; (corner) != VAO_NONE;                 \
         (corner) = (mesh)->next_corners[corner])

static inline vao_corner *vao_corner_at(const vao_triangulation *mesh, uint32_t corner) {
    return &mesh->triangles[corner / 3].corners[corner % 3];
}

static inline uint32_t *vao_edge_at(const vao_triangulation *mesh, uint32_t edge) {
    return &mesh->triangles[edge / 3].edges[edge % 3];
}

/* These two return the site and the position of the corner that comes `steps` after this one. */
static inline uint32_t vao_site_after(const vao_triangulation *mesh, uint32_t corner,
                                      uint32_t steps) {
    return vao_corner_at(mesh, vao_next_corner(corner, steps))->site;
}

static inline vec3 vao_point_after(const vao_triangulation *mesh, uint32_t corner, uint32_t steps) {
    return mesh->positions[vao_corner_at(mesh, vao_next_corner(corner, steps))->vertex];
}

static inline void vao_points_of(const vao_triangulation *mesh, uint32_t triangle, vec3 points[3]) {
    for (int k = 0; k < 3; k++) {
        points[k] = mesh->positions[mesh->triangles[triangle].corners[k].vertex];
    }
}

static inline float vao_area_of(const vao_triangulation *mesh, uint32_t triangle) {
    vec3 points[3];
    vao_points_of(mesh, triangle, points);
    return vao_area(points);
}

static inline vao_barycentric vao_barycentric_in(const vao_triangulation *mesh, uint32_t triangle) {
    vec3 points[3];
    vao_points_of(mesh, triangle, points);
    return vao_barycentric_of(points);
}

static inline bool vao_is_gone(const vao_triangulation *mesh, uint32_t triangle) {
    return mesh->triangles[triangle].patch == VAO_NONE;
}

static inline bool vao_is_source_edge(uint32_t kind) {
    return kind < VAO_PARTING_EDGE;
}

static inline const vao_part *vao_source_part(const vao_triangulation *mesh, uint32_t source) {
    return &mesh->stage->parts[mesh->source[source].part];
}

static inline const vao_part *vao_part_of(const vao_triangulation *mesh, uint32_t triangle) {
    return vao_source_part(mesh, mesh->triangles[triangle].patch);
}

static inline float vao_scale_at(const vao_triangulation *mesh, uint32_t triangle) {
    return vao_part_scale(vao_part_of(mesh, triangle));
}

static inline vao_segment vao_segment_of(const vao_triangulation *mesh, uint32_t edge) {
    vec3 start = vao_point_after(mesh, edge, 1);
    return (vao_segment){start, subtract(vao_point_after(mesh, edge, 2), start), 0};
}

/* Returns twice the way from a corner to the middle of the edge opposite it. */
static inline vec3 vao_toward_far_edge(const vao_triangulation *mesh, uint32_t corner) {
    return along(add(vao_point_after(mesh, corner, 1), vao_point_after(mesh, corner, 2)),
                 vao_point_after(mesh, corner, 0), -2);
}

static inline vec3 vao_site_point(const vao_triangulation *mesh, uint32_t site) {
    return vao_point_after(mesh, mesh->sites[site].first_corner, 0);
}

/* These two enter a triangle's corners at their sites, and take them out again. */
void vao_link_triangle(const vao_triangulation *mesh, uint32_t triangle);
void vao_unlink_triangle(const vao_triangulation *mesh, uint32_t triangle);

/* Finds the edges between two sites, and returns how many there are. Only `most` are written. */
uint32_t vao_edges_between(const vao_triangulation *mesh, uint32_t a, uint32_t b, uint32_t *edges,
                           uint32_t most);

/* Returns the same edge in the other triangle of its patch, or VAO_NONE if it is a source edge. */
uint32_t vao_edge_across(const vao_triangulation *mesh, uint32_t edge);

static inline bool vao_is_locked(const vao_triangulation *mesh, uint32_t edge) {
    uint32_t kind = *vao_edge_at(mesh, edge);
    return vao_is_source_edge(kind) && mesh->source[kind / 3].locked_edges >> kind % 3 & 1;
}

static inline bool vao_is_parting(const vao_triangulation *mesh, uint32_t edge) {
    uint32_t kind = *vao_edge_at(mesh, edge);
    return vao_is_source_edge(kind) ? mesh->source[kind / 3].parting_edges >> kind % 3 & 1
                                    : kind == VAO_PARTING_EDGE;
}

/* Moves the point to the nearest junction that the edge lacks. Returns false if it lacks none. */
bool vao_snap_to_junction(const vao_triangulation *mesh, uint32_t edge, vec3 *point);

/* Goes straight from a point on a triangle toward another in its plane, as far as the first source
 * edge. Returns the triangle where it ends, and sets `*to` to that spot. */
uint32_t vao_step_toward(const vao_triangulation *mesh, uint32_t triangle, vec3 from, vec3 *to);

/* Does the same, but returns VAO_NONE if a source edge is in the way. */
uint32_t vao_step_to(const vao_triangulation *mesh, uint32_t triangle, vec3 from, vec3 to);

static inline vec3 vao_middle_of(const vec3 points[3]) {
    return scaled(add(add(points[0], points[1]), points[2]), 1.0F / 3);
}

/* Returns the least height over the longest edge. It is negative if the triangle faces away from
 * `normal`. */
static inline float vao_aspect(const vec3 points[3], vec3 normal) {
    return dot(vao_area_normal(points), normal) / (square(vao_longest_edge(points)) + 1e-36F);
}

#endif
