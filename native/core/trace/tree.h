/* A bounding volume tree that is 16 wide in its nodes and its leaves, walked once for a whole fan.
 *
 * Embree treats each ray of a packet as having its own origin. A fan's rays share theirs, so the
 * work that depends on the origin alone is done once, and whatever lies out of reach or below the
 * horizon is dropped before any ray is tested. It serves plain stages: opaque, with no instances,
 * and the same for every viewer. Embree serves the rest.
 */
#ifndef VAO_TREE_H
#define VAO_TREE_H

#include "fan.h"
#include "stage/stage.h"

enum { VAO_TREE_WIDTH = 16, VAO_TREE_DEPTH = 20 };

typedef struct {
    alignas(64) float centres[3][VAO_TREE_WIDTH];
    float halves[3][VAO_TREE_WIDTH];
    /* 16 * the index of a node or a leaf: a walk keeps a ray's number in the last four bits. */
    uint32_t children[VAO_TREE_WIDTH];
    uint32_t used, leaves; /* one bit a child */
} vao_node;

/* By corner, axis and triangle. Spare triangles are NaN, which fails every test. */
typedef struct {
    alignas(64) float corners[3][3][VAO_TREE_WIDTH];
} vao_leaf;

typedef struct vao_tree vao_tree;

/* `any` fills only `hit`. `nearest` adds `distance` and `back`. */
typedef void vao_walk(const vao_tree *tree, const vao_fan *fan, vao_hits *hits);

typedef struct {
    vao_walk *any, *nearest;
} vao_walks;

struct vao_tree {
    vao_node *nodes; /* the root first */
    vao_leaf *leaves;
    vao_walks walks;
    bool outgrows_cache; /* so a pass fetches all its items before it tests the first */
};

extern const vao_walks vao_walks_portable, vao_walks_avx2, vao_walks_avx512;

/* Over the triangles of one part, or if that is null, of all that cast. */
bool vao_tree_build(vao_task *task, const vao_stage *stage, const vao_part *only, vao_simd limit,
                    vao_tree *tree);
void vao_tree_free(vao_task *task, vao_tree *tree);

#endif
