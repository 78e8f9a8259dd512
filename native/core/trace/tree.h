/* A bounding volume tree that is 16 wide in its nodes and its leaves, walked once for a whole fan.
 *
 * Embree treats each ray of a packet as having its own origin. A fan's rays share theirs, so the
 * work that depends on the origin alone is done once, and whatever lies out of reach or below the
 * horizon is dropped before any ray is tested. Each layer has a root of its own. A stage with
 * instances goes to Embree instead.
 */
#ifndef VAO_TREE_H
#define VAO_TREE_H

#include "hits.h"

enum { VAO_TREE_WIDTH = 16, VAO_TREE_DEPTH = 20 };

#define VAO_NO_ROOT UINT32_MAX

/* The axes of each child's box, by axis, coordinate and child. */
typedef struct {
    alignas(64) float axes[3][3][VAO_TREE_WIDTH];
} vao_turns;

typedef struct {
    alignas(64) float centres[3][VAO_TREE_WIDTH];
    float halves[3][VAO_TREE_WIDTH];
    /* 16 * the index of a node or a leaf: a walk keeps a ray's number in the last four bits. */
    uint32_t children[VAO_TREE_WIDTH];
    uint32_t used, leaves;  /* one bit per child */
    const vao_turns *turns; /* null, or the boxes are measured along these */
} vao_node;

/* By corner, axis and triangle. Spare triangles are NaN, which fails every test. */
typedef struct {
    alignas(64) float corners[3][3][VAO_TREE_WIDTH];
} vao_leaf;

/* Which triangles a leaf holds. Kept apart, since most walks never ask. */
typedef struct {
    vao_surface surfaces[VAO_TREE_WIDTH];
} vao_leaf_surfaces;

/* The same triangles' families and owners, as floats for the vector comparison. */
typedef struct {
    alignas(64) float families[VAO_TREE_WIDTH];
    float owners[VAO_TREE_WIDTH];
} vao_leaf_levels;

typedef struct vao_tree vao_tree;

/* `nearest` finds all that the query's rays meet. `any` ends a ray at the first opaque surface that
 * it comes across, wherever that lies. */
typedef void vao_walk(const vao_tree *tree, vao_query *query);

typedef struct {
    vao_walk *any, *nearest;
    /* Fills a sight from the opaque surfaces that were entered straight into `ends`. `fading` is
     * the weight that a hit loses for each unit of distance. */
    void (*read_ends)(const vao_query *query, float fading, vao_sight *sight);
} vao_walks;

struct vao_tree {
    const vao_stage *stage;
    vao_node *nodes;
    vao_turns *turns;
    uint32_t
        *owner_roots; /* one per owner: a node, or VAO_NO_ROOT. Null in the tree of one part. */
    uint32_t common_root;
    size_t leaf_count;
    vao_leaf *leaves;
    vao_leaf_surfaces *surfaces;
    vao_leaf_levels *levels; /* null if no part has a family */
    uint16_t *offered;       /* for each leaf, one bit per triangle that `vao_offer` must judge */
    uint16_t *slivers; /* the same for triangles that are over 100 times as long as they are wide */
    bool offers;       /* some bit of `offered` may be set */
    vao_walks walks;
    /* The tree is too large for the cache, so a pass fetches all its items before it tests any. */
    bool outgrows_cache;
};

extern const vao_walks vao_walks_portable, vao_walks_avx2, vao_walks_avx512;

vao_walks vao_walks_for(vao_simd limit);

/* Over the triangles of one part, all taken as opaque, or if that is null, of all that cast. */
bool vao_tree_build(vao_task *task, const vao_stage *stage, const vao_part *only, vao_simd limit,
                    vao_tree *tree);
/* Reads the triangles' winding and thinness again. The tree must be that of all that cast. */
bool vao_tree_refresh(vao_task *task, vao_tree *tree);
void vao_tree_free(vao_task *task, vao_tree *tree);

#endif
