/* The scene as the survey's rays see it: without the ground, a falloff or an offset. */
#ifndef VAO_PROBING_H
#define VAO_PROBING_H

#include "surface_rays.h"
#include "trace/prepared.h"

typedef struct {
    const vao_stage *stage;
    vao_tracer tracer;
    vao_surface_rays rays;
    const vao_part **parts; /* one for each placement; null if it is not on the stage */
    vao_layout apart;       /* the layout of a stage that is not the bake's */
    void *mark;
} vao_probing;

/* With null for `probed`, rays start from the baked placements and see what the bake's rays see.
 * Otherwise it flags the placements that they start from, and they see all round those, even what
 * casts no shade. Either way it uses the layout's prepared scene if it can, and builds that first.
 */
bool vao_probing_open(vao_task *task, vao_layout *layout, const bool *probed,
                      const vao_options *options, vao_probing *probing);

/* Frees all that was allocated since it was opened, except the layout's prepared scene. */
void vao_probing_close(vao_task *task, const vao_probing *probing);

enum { VAO_SPOTS = 64 };

/* Some of a part's triangles, measured in stage space. */
typedef struct {
    vec3 low, high;
    float diagonal;
    float flatness; /* the length of their mean normal, as they are wound */
    uint32_t triangles;
    uint32_t spots[VAO_SPOTS]; /* the triangles of spots that are spread evenly by area */
} vao_region;

vao_region vao_measure_region(const vao_stage *stage, const vao_part *part, vao_members triangles);

#endif
