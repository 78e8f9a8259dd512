/* A job's own copy of the scene, with where each placement lies in world space.
 *
 * Its steps may change the copy: which placements are baked now, which triangles cast, and where
 * results go. Placements keep their numbers.
 */
#ifndef VAO_LAYOUT_H
#define VAO_LAYOUT_H

#include "base/task.h"
#include "mesh.h"

typedef struct {
    vao_scene scene;           /* of the next two arrays */
    vao_mesh *meshes;          /* with room for one variant of each of the caller's */
    vao_placement *placements; /* each has findings, which hold its distance */
    vao_box *boxes;            /* 1 a placement: exact if it is baked, and else round its mesh's */
    uint32_t *next_twins;      /* 1 a placement: the next that needs its result; see twins.h */
    double offset;             /* the lift of ray origins; 0 is automatic */
    double range;              /* casters count this far off, even past a placement's distance */
    double ground, top;        /* the heights of the lowest and the highest baked point */
    uint32_t channels;         /* numbers for each corner */
    struct vao_links *links;   /* why corners of different placements share a value, or null */
} vao_layout;

/* A placement, and where its box begins along the axis of a sweep. */
typedef struct {
    double low;
    uint32_t placement;
} vao_sweep_key;

/* For qsort, on keys or on structs that begin with one. */
int vao_by_low(const void *first, const void *second);

static inline bool vao_is_tiled(const vao_options *options) {
    return options->tile[0] || options->tile[1] || options->tile[2];
}

/* The scene must have passed its checks. The distances start at 0, and there is one channel. */
bool vao_layout_open(vao_task *task, const vao_scene *scene, vao_layout *layout);

/* Round the baked placements. Empty if they have no triangles. */
vao_box vao_baked_box(const vao_layout *layout);

/* The box that rays of this length cannot leave, from anywhere in `box`. */
vao_box vao_reach_box(const vao_box *box, double distance, double offset);

#endif
