/* Which baked corners share a value.
 *
 * Corners at one site with one normal are one unknown, however the mesh is split. Unknowns at one
 * site whose normals differ by a gentle fold are one cluster, which the fit gives one value.
 */
#ifndef VAO_TOPOLOGY_H
#define VAO_TOPOLOGY_H

#include "base/tuning.h"
#include "stage.h"

typedef struct {
    size_t unknown_count, cluster_count;
    uint32_t *corner_unknowns;
    vao_triple *triangle_unknowns;
    vec3 *normals;            /* one per unknown */
    uint32_t *clusters;       /* one per unknown; never falls */
    uint32_t *cluster_starts; /* the first unknown of each cluster, and then the count */
} vao_topology;

/* With `whole_vertices`, the corners of a vertex in a `per_vertex` placement are one unknown. */
bool vao_topology_build(vao_task *task, const vao_stage *stage, bool whole_vertices,
                        vao_topology *topology);

#endif
