/* The walk through a tree, for tree_walk_*.c to compile at each level of vector instructions.
 *
 * A usual walk waits for each test to choose the next, and guesses half its branches wrong. This
 * one runs in passes over lists, whose items are independent and have no branches:
 *
 * 1. Open the nodes close to the origin, testing no rays. Their other children are the frontier.
 * 2. Test the close leaves against all rays. That ends many of them.
 * 3. Test each box of the frontier against all rays, nearest first, and list the pairs that meet.
 * 4. Whenever enough pairs have gathered, follow each ray down by itself, 16 children at a time.
 *
 * A fan with few live rays has too little to share, so its rays start at the roots with pass 4.
 *
 * A pass tests a whole batch before it lists any outcome. Most tests fail, and need no more work.
 * And a store whose place depends on a test can hold up the loads of the next one.
 */
#include "tree_leaves.h"

/* A box is close if its squared distance is within this fraction of its squared radius. */
#define CLOSE 0.004F

enum {
    FEW_RAYS = 4,
    MOST_OPENED = 48,
    MOST_AROUND = (MOST_OPENED + 1) * VAO_TREE_WIDTH,
    MOST_PAIRS = (BATCH + 2) * VAO_TREE_WIDTH
};

static const uint32_t lane_numbers[WIDE_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                  8, 9, 10, 11, 12, 13, 14, 15};

/* An opened node, with its boxes measured from the fan's origin. */
typedef struct {
    rows3 centres, halves;
    const vao_node *node;
    const vao_turns *turns;
} opened_node;

typedef struct {
    opened_node opened[MOST_OPENED];
    uint32_t leaves[MOST_AROUND];
    uint32_t frontier[MOST_AROUND]; /* 16 * the opened node + the child; the deepest last */
    size_t leaf_count, frontier_count;
} surroundings;

/* One vector along the axes of each child's box. */
WIDE_INLINE wide3 along_each(const vao_turns *turns, wide3 vector) {
    return (wide3){dot3(strided3(turns->axes[0][0], WIDE_LANES), vector),
                   dot3(strided3(turns->axes[1][0], WIDE_LANES), vector),
                   dot3(strided3(turns->axes[2][0], WIDE_LANES), vector)};
}

/* Many vectors along the axes of one child's box. */
WIDE_INLINE wide3 along_one(const vao_turns *turns, uint32_t child, wide3 vectors) {
    wide along[3];
    for (int axis = 0; axis < 3; axis++) {
        const float (*rows)[VAO_TREE_WIDTH] = turns->axes[axis];
        along[axis] = dot3(all3((vec3){rows[0][child], rows[1][child], rows[2][child]}), vectors);
    }
    return (wide3){along[0], along[1], along[2]};
}

/* Lists up to two roots as a node lists its children, and returns the end of the list. */
WIDE_INLINE uint32_t *list_roots(const vao_tree *tree, const vao_query *query, uint32_t *list) {
    const uint32_t roots[2] = {tree->common_root, tree->owner_roots
                                                      ? tree->owner_roots[query->viewer->owner]
                                                      : VAO_NO_ROOT};
    for (int i = 0; i < 2; i++) {
        *list = roots[i] * VAO_FAN;
        list += roots[i] != VAO_NO_ROOT;
    }
    return list;
}

WIDE_INLINE void open_close_nodes(const vao_tree *tree, const vao_query *query,
                                  surroundings *around) {
    const vao_fan *fan = query->fan;
    const float farthest = -wide_least(wide_subtract(wide_all(0), wide_load(query->ends)));
    uint32_t opened[MOST_OPENED + VAO_TREE_WIDTH];
    uint32_t *opened_end = list_roots(tree, query, opened);
    uint32_t *leaves_end = around->leaves;
    uint32_t *frontier_end = around->frontier;
    for (const uint32_t *next = opened; next < opened_end; next++) {
        const vao_node *node = &tree->nodes[*next / VAO_FAN];
        wide3 origin = all3(fan->origin);
        wide3 facing = all3(fan->facing);
        if (__builtin_expect(node->turns != NULL, 0)) {
            origin = along_each(node->turns, origin);
            facing = along_each(node->turns, facing);
        }
        wide3 centre = subtract3(strided3(node->centres[0], WIDE_LANES), origin);
        wide3 half = strided3(node->halves[0], WIDE_LANES);
        const uint32_t number = (uint32_t)(next - opened);
        store3(&around->opened[number].centres, centre);
        store3(&around->opened[number].halves, half);
        around->opened[number].node = node;
        around->opened[number].turns = node->turns;
        wide3 gap = subtract3(abs3(centre), half);
        gap = (wide3){wide_max(gap.x, wide_all(0)), wide_max(gap.y, wide_all(0)),
                      wide_max(gap.z, wide_all(0))};
        wide squared = dot3(gap, gap);
        wide height = wide_add(dot3(centre, facing), dot3(half, abs3(facing)));
        uint32_t seen = node->used & wide_up_to(squared, wide_all(square(farthest))) &
                        wide_up_to(wide_all(0), height);
        uint32_t close =
            seen & wide_up_to(squared, wide_multiply(dot3(half, half), wide_all(CLOSE)));
        if (opened_end - opened > MOST_OPENED - VAO_TREE_WIDTH) {
            close &= node->leaves;
        }
        wide children = wide_load(node->children);
        opened_end = wide_append(opened_end, close & ~node->leaves, children);
        leaves_end = wide_append(leaves_end, close & node->leaves, children);
        frontier_end =
            wide_append(frontier_end, seen & ~close,
                        wide_or(wide_all_bits(number * VAO_TREE_WIDTH), wide_load(lane_numbers)));
    }
    around->leaf_count = (size_t)(leaves_end - around->leaves);
    around->frontier_count = (size_t)(frontier_end - around->frontier);
}

WIDE_INLINE uint32_t boxes_met(wide3 centre, wide3 half, wide3 inverse, wide3 size, wide start,
                               wide end) {
    wide3 middle = {wide_multiply(centre.x, inverse.x), wide_multiply(centre.y, inverse.y),
                    wide_multiply(centre.z, inverse.z)};
    wide enter = wide_max(wide_max(wide_less_product(half.x, size.x, middle.x),
                                   wide_less_product(half.y, size.y, middle.y)),
                          wide_max(wide_less_product(half.z, size.z, middle.z), start));
    wide leave = wide_min(wide_min(wide_add_product(half.x, size.x, middle.x),
                                   wide_add_product(half.y, size.y, middle.y)),
                          wide_min(wide_add_product(half.z, size.z, middle.z), end));
    return wide_up_to(enter, wide_multiply(leave, wide_all(1 + 1e-6F)));
}

WIDE_INLINE wide inverse_of(wide direction) {
    return wide_flip(wide_divide(wide_all(1), wide_max(wide_abs(direction), wide_all(1e-18F))),
                     direction);
}

WIDE_INLINE wide3 inverses_of(wide3 direction) {
    return (wide3){inverse_of(direction.x), inverse_of(direction.y), inverse_of(direction.z)};
}

/* These two are rare, and kept out of the loops that call them. */
__attribute__((noinline)) WIDE_CODE static uint32_t
turned_boxes_met(const vao_node *node, const vao_query *query, int ray) {
    const vao_fan *fan = query->fan;
    wide3 origin = along_each(node->turns, all3(fan->origin));
    wide3 inverse = inverses_of(along_each(node->turns, lane3(&fan->directions, ray)));
    return boxes_met(subtract3(strided3(node->centres[0], WIDE_LANES), origin),
                     strided3(node->halves[0], WIDE_LANES), inverse, abs3(inverse),
                     wide_all(fan->start[ray]), wide_all(query->ends[ray]));
}

__attribute__((noinline)) WIDE_CODE static uint32_t
rays_at_turned_box(const opened_node *opened, uint32_t child, const vao_query *query) {
    const vao_fan *fan = query->fan;
    wide3 inverse = inverses_of(along_one(opened->turns, child, load3(&fan->directions)));
    return boxes_met(lane3(&opened->centres, (int)child), lane3(&opened->halves, (int)child),
                     inverse, abs3(inverse), wide_load(fan->start), wide_load(query->ends));
}

/* Pairs of a child and a ray that meets its box. */
typedef struct {
    rows3 inverses, inverse_sizes;
    sheared_fan sheared;
    uint32_t nodes[VAO_TREE_DEPTH * MOST_PAIRS], leaves[2 * MOST_PAIRS];
} walking;

WIDE_INLINE void follow_pairs(const vao_tree *tree, vao_query *query, walking *walk,
                              uint32_t *nodes_end, uint32_t *leaves_end, bool any, bool plain) {
    const vao_fan *fan = query->fan;
    const wide3 origin = all3(fan->origin);
    do {
        uint32_t batch[BATCH];
        size_t count = fewer((size_t)(nodes_end - walk->nodes), BATCH);
        nodes_end -= count;
        memcpy(batch, nodes_end, sizeof batch);
        for (size_t i = 0; tree->outgrows_cache && i < count; i++) {
            prefetch(&tree->nodes[batch[i] / VAO_FAN], sizeof(vao_node));
        }
        uint32_t boxes[BATCH];
        uint32_t fruitful = 0;
        for (size_t i = 0; i < count; i++) {
            const vao_node *node = &tree->nodes[batch[i] / VAO_FAN];
            int ray = (int)(batch[i] % VAO_FAN);
            uint32_t met =
                __builtin_expect(node->turns != NULL, 0)
                    ? turned_boxes_met(node, query, ray)
                    : boxes_met(subtract3(strided3(node->centres[0], WIDE_LANES), origin),
                                strided3(node->halves[0], WIDE_LANES), lane3(&walk->inverses, ray),
                                lane3(&walk->inverse_sizes, ray), wide_all(fan->start[ray]),
                                wide_all(query->ends[ray]));
            boxes[i] = met & node->used;
            fruitful |= (uint32_t)(boxes[i] != 0) << i;
        }
        for (; fruitful; fruitful &= fruitful - 1) {
            const int i = __builtin_ctz(fruitful);
            const vao_node *node = &tree->nodes[batch[i] / VAO_FAN];
            wide pairs = wide_or(wide_load(node->children), wide_all_bits(batch[i] % VAO_FAN));
            nodes_end = wide_append(nodes_end, boxes[i] & ~node->leaves, pairs);
            leaves_end = wide_append(leaves_end, boxes[i] & node->leaves, pairs);
        }
        if (nodes_end > walk->nodes && leaves_end - walk->leaves < BATCH) {
            continue;
        }
        for (const uint32_t *pair = walk->leaves; tree->outgrows_cache && pair < leaves_end;
             pair++) {
            prefetch(&tree->leaves[*pair / VAO_FAN], sizeof(vao_leaf));
        }
        for (const uint32_t *pairs = walk->leaves; pairs < leaves_end; pairs += BATCH) {
            meet_single_rays(tree, pairs, fewer((size_t)(leaves_end - pairs), BATCH), query,
                             &walk->sheared, any, plain);
        }
        leaves_end = walk->leaves;
    } while (nodes_end > walk->nodes);
}

WIDE_INLINE void cross_frontier(const vao_tree *tree, vao_query *query, const surroundings *around,
                                walking *walk, bool any, bool plain) {
    const vao_fan *fan = query->fan;
    for (size_t left = around->frontier_count; left > 0;) {
        const wide3 inverse = load3(&walk->inverses);
        const size_t count = fewer(left, BATCH);
        const uint32_t *last = &around->frontier[left - 1];
        left -= count;
        uint32_t rays[BATCH];
        uint32_t met = 0;
        for (size_t i = 0; i < count; i++) {
            const opened_node *opened = &around->opened[*(last - i) / VAO_TREE_WIDTH];
            const uint32_t child = *(last - i) % VAO_TREE_WIDTH;
            rays[i] = __builtin_expect(opened->turns != NULL, 0)
                          ? rays_at_turned_box(opened, child, query)
                          : boxes_met(lane3(&opened->centres, (int)child),
                                      lane3(&opened->halves, (int)child), inverse, abs3(inverse),
                                      wide_load(fan->start), wide_load(query->ends));
            met |= (uint32_t)(rays[i] != 0) << i;
        }
        uint32_t *nodes_end = walk->nodes;
        uint32_t *leaves_end = walk->leaves;
        for (; met; met &= met - 1) {
            const int i = __builtin_ctz(met);
            const vao_node *node = around->opened[*(last - i) / VAO_TREE_WIDTH].node;
            const uint32_t child = *(last - i) % VAO_TREE_WIDTH;
            const uint32_t to_leaf = rays[i] & -(node->leaves >> child & 1);
            wide pairs = wide_or(wide_all_bits(node->children[child]), wide_load(lane_numbers));
            nodes_end = wide_append(nodes_end, rays[i] & ~to_leaf, pairs);
            leaves_end = wide_append(leaves_end, to_leaf, pairs);
        }
        follow_pairs(tree, query, walk, nodes_end, leaves_end, any, plain);
    }
}

WIDE_INLINE void walk_tree(const vao_tree *tree, vao_query *query, bool any) {
    bool plain = !tree->offers && !query->identifies && !(tree->levels && query->viewer->family);
    const vao_fan *fan = query->fan;
    walking walk;
    const wide3 inverse = inverses_of(load3(&fan->directions));
    store3(&walk.inverses, inverse);
    store3(&walk.inverse_sizes, abs3(inverse));
    shear_fan(fan, &walk.sheared);
    if (vao_ray_count(fan->live) <= FEW_RAYS) {
        uint32_t roots[2];
        const uint32_t *roots_end = list_roots(tree, query, roots);
        uint32_t *nodes_end = walk.nodes;
        for (const uint32_t *root = roots; root < roots_end; root++) {
            nodes_end = wide_append(nodes_end, fan->live,
                                    wide_or(wide_all_bits(*root), wide_load(lane_numbers)));
        }
        follow_pairs(tree, query, &walk, nodes_end, walk.leaves, any, plain);
        return;
    }
    surroundings around;
    open_close_nodes(tree, query, &around);
    for (size_t i = 0; i < around.leaf_count; i++) {
        meet_all_rays(tree, around.leaves[i] / VAO_FAN, query, any, plain);
    }
    cross_frontier(tree, query, &around, &walk, any, plain);
}

WIDE_CODE static void walk_any(const vao_tree *tree, vao_query *query) {
    walk_tree(tree, query, true);
}

WIDE_CODE static void walk_nearest(const vao_tree *tree, vao_query *query) {
    walk_tree(tree, query, false);
}

WIDE_CODE static void read_ends(const vao_query *query, float fading, vao_sight *sight) {
    const vao_fan *fan = query->fan;
    wide ends = wide_load(query->ends);
    uint32_t back = wide_below(wide_all(1), wide_or(wide_and(ends, wide_all_bits(1)), wide_all(1)));
    wide nearer = wide_multiply(wide_subtract(ends, wide_all(query->tolerance)),
                                wide_all(1 / (1 + VAO_RELATIVE_TOLERANCE)));
    wide distance = wide_select(back, nearer, ends);
    uint32_t stopped =
        wide_below(ends, wide_load(query->limits)) & wide_below(distance, wide_all(fan->end));
    wide faded = wide_multiply(wide_all(fading), wide_subtract(distance, wide_load(fan->start)));
    wide weight = wide_min(wide_max(wide_subtract(wide_all(1), faded), wide_all(0)), wide_all(1));
    wide_store(sight->occlusion, wide_select(stopped, weight, wide_all(0)));
    wide_store(sight->distance, distance);
    sight->stopped = stopped;
    sight->back = stopped & back;
    sight->first_crossing = INFINITY;
}
