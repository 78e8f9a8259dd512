/* The stage's casting parts as Embree scenes, and fans traced through them in packets. */
#ifndef VAO_EMBREE_SCENE_H
#define VAO_EMBREE_SCENE_H

#include "hits.h"

#include <embree4/rtcore.h>

/* One Embree scene. Its geometries are numbered from 0, and `parts` gives the part of each. */
typedef struct {
    RTCScene scene; /* null if nothing is in it */
    const uint32_t *parts;
} vao_embree_layer;

typedef struct {
    const vao_stage *stage;
    RTCDevice device;
    /* One for each owner, with what shades only that owner, and then the common one. */
    vao_embree_layer *layers;
    size_t layer_count;
    /* One for each mesh, and null unless it is instanced. */
    RTCScene *prototypes;
    size_t prototype_count;
} vao_embree;

/* Returns null on failure. Freeing the result releases what Embree holds. */
vao_embree *vao_embree_build(vao_task *task, const vao_stage *stage);

/* These do what the walks of tree.h do. */
void vao_embree_any(const vao_embree *embree, vao_query *query);
void vao_embree_nearest(const vao_embree *embree, vao_query *query);

typedef struct {
    const vec3 *positions; /* from `vao_allocate` */
    const vao_triple *triangles;
    size_t vertex_count, count;
} vao_triangle_list;

/* Builds a scene of one geometry. The caller releases `*scene` unless it is null, even on failure.
 */
bool vao_embree_scene_of(vao_task *task, RTCDevice device, vao_triangle_list list, bool filtered,
                         RTCScene *scene);

/* Fails the task, in plain words, if Embree has reported an error since the last call. */
bool vao_embree_is_well(vao_task *task, RTCDevice device);

#endif
