/* The stage's casting parts as Embree scenes, and fans traced through them in packets. */
#ifndef VAO_EMBREE_SCENE_H
#define VAO_EMBREE_SCENE_H

#include "fan.h"
#include "stage/stage.h"

#include <embree4/rtcore.h>

/* One Embree scene. Its geometries are numbered from 0, and `parts` gives the part of each. */
typedef struct {
    RTCScene scene; /* null if nothing is in it */
    const uint32_t *parts;
} vao_layer;

typedef struct {
    const vao_stage *stage;
    RTCDevice device;
    RTCScene *prototypes; /* 1 a mesh; null unless it is instanced */
    vao_layer *layers;    /* 1 an owner, for what shades only that owner, and last the common one */
    size_t layer_count;
} vao_embree;

/* Call `vao_embree_release` afterwards, whether this succeeds or not. */
bool vao_embree_build(vao_task *task, const vao_stage *stage, vao_embree *embree);
void vao_embree_release(vao_embree *embree);

/* The live rays that hit anything that `owner` sees. */
uint32_t vao_embree_any(const vao_embree *embree, uint32_t owner, const vao_fan *fan);
void vao_embree_nearest(const vao_embree *embree, uint32_t owner, const vao_fan *fan,
                        vao_hits *hits);

#endif
