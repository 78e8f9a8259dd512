/* A job's copy of the scene, with where each placement lies and what is known of each mesh.
 *
 * The job's steps may change the copy: which placements are baked now, which way triangles face,
 * and where results go. Placements and meshes keep their numbers.
 */
#ifndef VAO_LAYOUT_H
#define VAO_LAYOUT_H

#include "pieces.h"

/* The survey's verdicts on a triangle. */
enum {
    VAO_TURNED = 1,  /* its back is baked, and the layout's mesh is wound to face that way */
    VAO_THIN = 2,    /* it is part of a card, which has no inside and so buries nothing */
    VAO_OUTLINE = 4, /* it is part of a toon outline shell, which casts nothing */
};

/* What is worked out once for a mesh, and serves all its placements on every stage. */
typedef struct {
    const uint32_t *sites; /* the result of `vao_weld_mesh`, or null */
    vao_pieces pieces;     /* empty unless the survey or the sampler needs them */
    /* While the sides are chosen, one for each piece and one for the whole mesh. Otherwise null. */
    struct vao_verdict *verdicts;
    uint8_t *flags;    /* the verdicts on each triangle, or null if there are none */
    uint8_t any_flags; /* the union of those flags */
} vao_shape;

typedef struct {
    vao_scene scene; /* a view of the next two arrays */
    vao_mesh *meshes;
    vao_placement *placements; /* each has findings, which hold its distance */
    vao_shape *shapes;         /* one for each mesh */
    /* Each baked placement has its exact box here, and any other a box round its mesh's box. */
    vao_box *boxes;
    uint32_t *next_twins;    /* one per placement: the next that needs its result; see twins.h */
    double offset;           /* the lift of ray origins; 0 is automatic */
    double range;            /* casters count this far off, even past a placement's distance */
    double ground, top;      /* the heights of the lowest and the highest baked point */
    uint32_t channels;       /* numbers for each corner */
    struct vao_links *links; /* why corners of different placements share a value, or null */
    struct vao_prepared *prepared; /* what the survey has built for the bake, or null */
    bool surveys_apart;            /* the bake's stage lacks something that the survey must see */
    bool has_many_users;           /* they are baked in batches, so no stage should copy them all */
} vao_layout;

static inline vao_shape *vao_shape_of(const vao_layout *layout, const vao_placement *placement) {
    return &layout->shapes[placement->mesh - layout->meshes];
}

/* Records a verdict on one of a mesh's triangles. Returns false on failure. */
bool vao_flag_triangle(vao_task *task, const vao_mesh *mesh, vao_shape *shape, size_t triangle,
                       uint8_t flags);

/* Those of a shape's flags that hold for this placement of it. */
static inline uint8_t vao_flags_for(const vao_placement *placement, uint8_t flags) {
    return placement->always_casts ? flags & ~VAO_OUTLINE : flags;
}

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

/* The box round the baked placements, which is empty if they have no triangles. */
vao_box vao_baked_box(const vao_layout *layout);

/* The box that the rays of the baked placements cannot leave. */
vao_box vao_baked_reach(const vao_layout *layout);

/* The box that rays of this length cannot leave, from anywhere in `box`. */
vao_box vao_reach_box(const vao_box *box, double distance, double offset);

#endif
