/* Cuts emissive triangles into patches that glow about evenly. A shadow ray goes to any spot of its
 * emitter, and so would seldom find a small bright mark on a large triangle. */
#ifndef VAO_GLOW_H
#define VAO_GLOW_H

#include "colors.h"

/* A triangle within a mesh's triangle, with parallel sides. Its spot (s, t) has the barycentric
 * coordinates (u + size * s, v + size * t), and the size may be negative. */
typedef struct {
    float u, v, size;
    float mean; /* the brightness of its emission, which is above 0 */
    uint32_t triangle;
} vao_glow_patch;

typedef struct {
    vao_glow_patch *patches;
    size_t count;
} vao_glow;

/* `mesh_count` meshes share the time that may go into reading large images. */
bool vao_find_glow(vao_task *task, const vao_mesh *mesh, size_t mesh_count, vao_glow *glow);

#endif
