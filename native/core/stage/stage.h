/* The scene as the algorithms see it: one triangle list in stage space.
 *
 * Stage space is world space moved to the centre of the baked placements, in double precision, and
 * scaled so that their diagonal is 1. No later step knows world units.
 */
#ifndef VAO_STAGE_H
#define VAO_STAGE_H

#include "base/task.h"
#include "base/transform.h"

typedef struct {
    uint32_t of[3];
} vao_triple;

typedef struct {
    size_t vertices, corners, triangles;
} vao_counts;

/* A placement that is baked, or that casts within reach of one that is. */
typedef struct {
    const vao_placement *placement;
    vao_transform transform; /* from the mesh's space to stage space */
    vao_counts first;        /* where it starts in the stage's arrays, unless it is instanced */
    float diagonal;
    bool mirrored;  /* its triangles' last two corners are swapped, to keep them facing out */
    bool instanced; /* not in the stage's arrays: its mesh is used too often to copy */
} vao_part;

typedef struct {
    const vao_scene *scene;
    double centre[3], scale; /* stage = (world - centre) * scale */
    vao_box box;             /* of the baked parts */
    float reach, offset;     /* the options' distance and offset; the reach may be infinite */

    vao_part *parts; /* the baked ones first, in the scene's order */
    size_t part_count, baked_part_count;

    vao_counts all, baked; /* the baked parts' elements come first */
    vec3 *positions;
    vao_triple *triangle_vertices;
    /* These three cover only the baked parts. */
    vao_triple *triangle_corners;
    uint32_t *corner_vertices;
    vec3 *normals; /* 1 a corner; unit length, or zero where the input has no direction */
} vao_stage;

/* `distance` 0 is automatic. The scene must have passed its checks. */
bool vao_stage_build(vao_task *task, const vao_scene *scene, double distance, double offset,
                     vao_stage *stage);

/* The part that holds a triangle of the stage's arrays. */
const vao_part *vao_part_of_triangle(const vao_stage *stage, size_t triangle);

static inline size_t vao_part_triangle_end(const vao_part *part) {
    return part->first.triangles + (part->instanced ? 0 : part->placement->mesh->triangle_count);
}

static inline void vao_triangle_points(const vao_stage *stage, size_t triangle, vec3 points[3]) {
    for (int k = 0; k < 3; k++) {
        points[k] = stage->positions[stage->triangle_vertices[triangle].of[k]];
    }
}

/* Along the front's normal, and twice as long as the area. A sliver needs the double precision. */
static inline vec3 vao_area_normal(const vec3 points[3]) {
    const vec3 from = points[0];
    const double a[3] = {(double)points[1].x - from.x, (double)points[1].y - from.y,
                         (double)points[1].z - from.z};
    const double b[3] = {(double)points[2].x - from.x, (double)points[2].y - from.y,
                         (double)points[2].z - from.z};
    return (vec3){(float)(a[1] * b[2] - a[2] * b[1]), (float)(a[2] * b[0] - a[0] * b[2]),
                  (float)(a[0] * b[1] - a[1] * b[0])};
}

/* Copies one value for each baked corner into the placements' shadings, through `indices`. */
void vao_stage_deliver(const vao_stage *stage, const float *values, const uint32_t *indices);

#endif
