/* An edit is a local change to a triangulation that leaves its surface as it is. Planning an edit
 * works out the change, and alters nothing. */
#ifndef VAO_CHANGES_H
#define VAO_CHANGES_H

#include "triangulation.h"

enum { VAO_MOST_CHANGED = 16 };

typedef enum {
    VAO_SPLIT,   /* splits an edge at a point on it */
    VAO_INSERT,  /* adds a vertex at a point inside the corner's triangle */
    VAO_FLIP,    /* flips an edge */
    VAO_MOVE,    /* moves the corner's vertex to a point */
    VAO_COLLAPSE /* merges the corner's vertex into the one that comes `steps` after it */
} vao_action;

typedef struct {
    vao_action action;
    uint32_t corner; /* for a split or a flip, the edge */
    uint32_t steps;
    vec3 point;
} vao_edit;

/* A change lists some triangles and those that would take their place. New vertices, unknowns and
 * sites have the next numbers that the triangulation has not used. */
typedef struct {
    uint32_t old_count, count;
    uint32_t old[VAO_MOST_CHANGED];
    vao_triangle triangles[VAO_MOST_CHANGED];
    vec3 points[VAO_MOST_CHANGED][3];
    uint32_t new_vertices, new_unknowns, new_sites;
    uint32_t moved_site; /* or VAO_NONE */
    uint32_t first_new_site;
} vao_change;

/* Returns whether the change adds or moves this site. */
static inline bool vao_places_site(const vao_change *change, uint32_t site) {
    return site >= change->first_new_site || site == change->moved_site;
}

typedef enum {
    VAO_SOUND_SHAPES,
    VAO_THIN_SHAPES, /* needles, which an attempt will mend, but no edge that is too short */
    VAO_ANY_SHAPES   /* for a split or an insertion that prevents a seam */
} vao_shapes;

/* Returns false if the edit would change the surface, open a crack or make other shapes. */
bool vao_plan(const vao_triangulation *mesh, const vao_edit *edit, vao_shapes shapes,
              vao_change *change);

/* Returns whether a triangle is thinner than the limit. */
bool vao_is_needle(const vao_triangulation *mesh, const vao_triangle *triangle,
                   const vec3 points[3]);

/* Returns how much thinner the change makes the triangles. It is a sum of logarithms, in which an
 * equilateral triangle counts 0. */
float vao_added_thinness(const vao_triangulation *mesh, const vao_change *change);

/* The leeway tells where an added vertex may go: nowhere, along the straight line of edges that it
 * lies on, or anywhere in its plane. */
typedef struct {
    enum { VAO_FIXED, VAO_SLIDES, VAO_ROAMS } freedom;
    uint32_t ends[2]; /* if it slides: the sites before and after it on its line */
    vec3 direction;   /* of that line, as a unit vector */
} vao_leeway;

vao_leeway vao_leeway_of(const vao_triangulation *mesh, uint32_t site);

#endif
