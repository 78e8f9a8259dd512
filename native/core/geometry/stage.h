/* The baked placements and what is within their reach, as one triangle list in stage space.
 *
 * Stage space is world space moved to the middle of the baked triangles, in double precision, and
 * scaled so that their diagonal is 1. It depends on all that is baked, so it must decide nothing
 * but rounding: a tolerance or a budget is measured against a part's own size or reach.
 */
#ifndef VAO_STAGE_H
#define VAO_STAGE_H

#include "layout.h"

typedef struct {
    uint32_t of[3];
} vao_triple;

typedef struct {
    size_t vertices, corners, triangles;
} vao_counts;

/* A placement that is baked, or that casts within reach of one that is. */
typedef struct {
    const vao_placement *placement;
    const vao_shape *shape;
    vao_casts casts;         /* the placement's, except in a tracer of solids */
    bool opaque;             /* its materials are ignored, as they are in a tracer of solids */
    vao_transform transform; /* from the mesh's space to stage space */
    vao_counts first;        /* where it starts in the stage's arrays, unless it is instanced */
    vec3 low, high;          /* a box round it */
    float diagonal;
    float reach;    /* the length of its rays, if it is baked; may be infinite */
    bool mirrored;  /* its triangles' last two corners are swapped, to keep them facing out */
    bool instanced; /* not in the stage's arrays: its mesh is used too often to copy */
} vao_part;

typedef struct {
    const vao_scene *scene;
    const vao_shape *shapes;   /* the layout's */
    double centre[3], scale;   /* stage = (world - centre) * scale */
    float offset, ground, top; /* the layout's, in stage space */
    uint32_t channels;
    struct vao_links *links; /* the layout's */

    vao_part *parts; /* the baked ones first, and each kind in the scene's order */
    size_t part_count, baked_part_count;

    vao_counts all, baked; /* the baked parts' elements come first */
    vec3 *positions;
    vao_triple *triangle_vertices;
    /* These three cover only the baked parts. */
    vao_triple *triangle_corners;
    uint32_t *corner_vertices;
    vec3 *normals; /* one per corner; unit length, or zero where the input has no direction */
    /* Null, or each corner's site in place of welding. Only a site's corners can share a value. */
    const uint32_t *corner_sites;
    size_t site_count;
} vao_stage;

bool vao_stage_build(vao_task *task, const vao_layout *layout, vao_stage *stage);
void vao_stage_free(vao_task *task, vao_stage *stage);

/* Takes the distances, the offset and the links from a copy of the layout that it was built from.
 * No distance may have grown. */
void vao_stage_follow(vao_stage *stage, const vao_layout *layout);

/* Copies the winding and the normals again from each mesh that has turned triangles. */
bool vao_stage_turn(vao_task *task, vao_stage *stage);

/* The transform from the space of a placement or a lamp to stage space. */
vao_transform vao_stage_transform(const vao_stage *stage, const double matrix[3][4]);

vec3 vao_stage_point(const vao_stage *stage, const double world[3]);

/* The length in stage space of rays that go this far in the world. It may be infinite. */
float vao_stage_reach(const vao_stage *stage, double distance);

/* The part that holds a triangle of the stage's arrays. */
const vao_part *vao_part_of_triangle(const vao_stage *stage, size_t triangle);

static inline size_t vao_part_triangle_end(const vao_part *part) {
    return part->first.triangles + (part->instanced ? 0 : part->placement->mesh->triangle_count);
}

/* Steps to the part that holds `triangle`, from one at or before it. */
static inline const vao_part *vao_part_from(const vao_part *part, size_t triangle) {
    while (triangle >= vao_part_triangle_end(part)) {
        part++;
    }
    return part;
}

/* Which corner of the mesh's triangle is corner `k` of the stage's, and the other way round. */
static inline size_t vao_mesh_corner(const vao_part *part, size_t k) {
    return part->mirrored ? (3 - k) % 3 : k;
}

static inline void vao_triangle_points(const vao_stage *stage, size_t triangle, vec3 points[3]) {
    assert(triangle < stage->all.triangles);
    for (int k = 0; k < 3; k++) {
        points[k] = stage->positions[stage->triangle_vertices[triangle].of[k]];
    }
}

/* The same for a triangle of a part's mesh, which may be instanced. */
void vao_part_points(const vao_stage *stage, const vao_part *part, size_t triangle, vec3 points[3]);

/* The length against which small distances on a baked part are measured. */
static inline float vao_part_scale(const vao_part *part) {
    return lesser(part->diagonal, part->reach);
}

/* How far a ray's origin on this triangle must be lifted to clear it. */
float vao_automatic_lift(const vao_part *part, const vec3 points[3]);

/* Fills the shadings' values. Each baked corner takes the channels of the entry of `values` that
 * `indices` names for it. An entry that a pinned corner names is first given that corner's. */
bool vao_stage_deliver(vao_task *task, const vao_stage *stage, float *values,
                       const uint32_t *indices);

/* The values that a corner of a part's mesh is pinned at, or null. */
static inline const float *vao_pinned_values(const vao_stage *stage, const vao_part *part,
                                             size_t corner) {
    const float *pinned = part->placement->pinned;
    return pinned && !isnan(pinned[stage->channels * corner]) ? &pinned[stage->channels * corner]
                                                              : NULL;
}

#endif
