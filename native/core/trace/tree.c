/* Built top-down: a node splits its largest child until it has 16. */
#include "tree.h"

#include "base/simd.h"
#include "geometry/opacity.h"
#include "tree_boxes.h"
#include "tree_turns.h"

#include <string.h>

enum {
    LEAF_CHUNK = 128,
    CACHED_TRIANGLES = 250000,
    HEURISTIC_DEPTH = 12,     /* below it ranges are halved, which bounds the depth */
    SMALLEST_POSTPONED = 4096 /* triangles in a subtree that is worth another thread's while */
};

typedef struct {
    range whole;
    uint32_t node, depth;
} subtree;

typedef struct {
    vao_task *task;
    const vao_stage *stage;
    vao_tree *tree;
    box *boxes;
    uint32_t *leaf_ranges; /* 16 * the first box + the count - 1 */
    atomic_uint node_count, leaf_count, turn_count;
    subtree *pending, *postponed; /* this level's subtrees, and those left for the next */
    atomic_uint postponed_count;
    size_t most_turns;
    bool has_families;
} building;

static int split_into_children(building *build, const subtree *parent, range *children) {
    bool halve = parent->depth >= HEURISTIC_DEPTH;
    children[0] = parent->whole;
    int count = size_of(children) > 0;
    while (count < VAO_TREE_WIDTH && !atomic_load(&build->task->cancelled)) {
        range *largest = NULL;
        float most = -1;
        for (range *child = children; child < children + count; child++) {
            float size = halve ? (float)size_of(child) : area_of(child->bounds);
            if (size_of(child) > VAO_TREE_WIDTH && size > most) {
                most = size;
                largest = child;
            }
        }
        if (!largest) {
            break;
        }
        vao_split_boxes(build->boxes, largest, &children[count++], halve);
    }
    return count;
}

static bool is_sliver(const vec3 points[3]) {
    return square(vao_longest_edge(points)) > 100 * length(vao_area_normal(points));
}

/* Fills a leaf from the surfaces that it names. */
static void describe_leaf(void *context, size_t index) {
    const vao_tree *tree = context;
    vao_leaf *leaf = memset(&tree->leaves[index], 0xFF, sizeof *leaf);
    const vao_surface *surfaces = tree->surfaces[index].surfaces;
    tree->slivers[index] = tree->offered[index] = 0;
    for (size_t lane = 0; lane < VAO_TREE_WIDTH && surfaces[lane].part != VAO_NO_PART; lane++) {
        const vao_part *part = &tree->stage->parts[surfaces[lane].part];
        if (tree->offers && !vao_is_plain(vao_material_at(part, surfaces[lane].triangle))) {
            tree->offered[index] |= 1U << lane;
        }
        vec3 points[3];
        vao_triangle_points(tree->stage, part->first.triangles + surfaces[lane].triangle, points);
        for (int k = 0; k < 3; k++) {
            leaf->corners[k][0][lane] = points[k].x;
            leaf->corners[k][1][lane] = points[k].y;
            leaf->corners[k][2][lane] = points[k].z;
        }
        tree->slivers[index] |= (unsigned)is_sliver(points) << lane;
        if (tree->levels) {
            tree->levels[index].families[lane] = (float)part->placement->family;
            tree->levels[index].owners[lane] = (float)part->placement->owner;
        }
    }
}

static void fill_leaves(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const building *build = context;
    const vao_part *part = build->stage->parts;
    for (size_t index = begin; index < end; index++) {
        const box *boxes = build->boxes + build->leaf_ranges[index] / VAO_TREE_WIDTH;
        vao_leaf_surfaces *named = memset(&build->tree->surfaces[index], 0xFF, sizeof *named);
        for (size_t i = 0; i <= build->leaf_ranges[index] % VAO_TREE_WIDTH; i++) {
            size_t triangle = triangle_of(&boxes[i]);
            if (triangle < part->first.triangles || triangle >= vao_part_triangle_end(part)) {
                part = vao_part_of_triangle(build->stage, triangle);
            }
            named->surfaces[i] = (vao_surface){(uint32_t)(part - build->stage->parts),
                                               (uint32_t)(triangle - part->first.triangles)};
        }
        describe_leaf(build->tree, index);
    }
}

static bool needs_offers(const vao_stage *stage) {
    bool plain = true;
    for (size_t part = 0; plain && part < stage->part_count; part++) {
        plain = vao_part_is_plain(&stage->parts[part]);
    }
    return !plain;
}

bool vao_tree_refresh(vao_task *task, vao_tree *tree) {
    tree->offers = needs_offers(tree->stage);
    return vao_for_each(task, tree->leaf_count, LEAF_CHUNK, describe_leaf, tree);
}

static void set_bounds(vao_node *node, int child, box bounds) {
    for (int axis = 0; axis < 3; axis++) {
        float low = bounds.low[axis];
        float high = bounds.high[axis];
        node->centres[axis][child] = (low + high) / 2;
        /* Padded, so that rounding never makes a ray miss the box of a triangle that it hits. */
        node->halves[axis][child] = (high - low) / 2 + 2e-7F * (fabsf(low) + fabsf(high));
    }
}

static void build_node(building *build, const subtree *parent) { /* NOLINT(misc-no-recursion) */
    range children[VAO_TREE_WIDTH];
    int count = split_into_children(build, parent, children);
    vao_node *node = &build->tree->nodes[parent->node];
    *node = (vao_node){.used = (1U << count) - 1};
    vao_turns turns;
    bool has_room = build->turn_count + build->task->thread_count <= build->most_turns;
    if (has_room && vao_turn_boxes(build->stage, build->boxes, children, count, node, &turns)) {
        node->turns = memcpy(&build->tree->turns[build->turn_count++], &turns, sizeof turns);
    }
    for (int child = 0; child < count && !atomic_load(&build->task->cancelled); child++) {
        if (!node->turns) {
            set_bounds(node, child, children[child].bounds);
        }
        uint32_t size = size_of(&children[child]);
        if (size <= VAO_TREE_WIDTH) {
            node->leaves |= 1U << child;
            uint32_t leaf = build->leaf_count++;
            node->children[child] = leaf * VAO_FAN;
            build->leaf_ranges[leaf] = children[child].begin * VAO_TREE_WIDTH + size - 1;
            continue;
        }
        subtree below = {children[child], build->node_count++, parent->depth + 1};
        node->children[child] = below.node * VAO_FAN;
        if (size >= SMALLEST_POSTPONED || parent->depth == 0) {
            build->postponed[build->postponed_count++] = below;
        } else {
            build_node(build, &below);
        }
    }
}

static void build_subtree(void *context, size_t i) {
    building *build = context;
    build_node(build, &build->pending[i]);
}

/* Starts a tree over these ranges, which follow one another, and returns its root. */
static uint32_t add_root(building *build, const range *first, const range *end) {
    if (first == end || first->begin == end[-1].end) {
        return VAO_NO_ROOT;
    }
    range whole = {empty_box, first->begin, end[-1].end};
    for (const range *each = first; each < end; each++) {
        whole.bounds = joined(whole.bounds, each->bounds);
    }
    uint32_t root = build->node_count++;
    build->pending[root] = (subtree){whole, root, 0};
    return root;
}

static bool add_part(building *build, const vao_part *part) {
    range whole;
    uint32_t number = (uint32_t)(part - build->stage->parts);
    if (!vao_box_parts(build->task, build->stage, &number, 1, false, build->boxes, &whole)) {
        return false;
    }
    build->tree->common_root = add_root(build, &whole, &whole + 1);
    return true;
}

static bool add_layers(building *build) {
    const vao_stage *stage = build->stage;
    vao_tree *tree = build->tree;
    size_t owners = stage->scene->placement_count;
    vao_groups layers;
    tree->owner_roots = VAO_NEW(build->task, uint32_t, owners);
    if (!vao_group_layers(build->task, stage, &layers)) {
        return false;
    }
    tree->offers = needs_offers(stage);
    for (size_t part = 0; part < stage->part_count; part++) {
        build->has_families |= stage->parts[part].placement->family != 0;
    }
    size_t casting = layers.starts[owners + 1];
    range *ranges = VAO_NEW(build->task, range, casting);
    if (!ranges || !vao_box_parts(build->task, stage, layers.members, casting, tree->offers,
                                  build->boxes, ranges)) {
        return false;
    }
    for (size_t layer = 0; layer <= owners; layer++) {
        *(layer < owners ? &tree->owner_roots[layer] : &tree->common_root) =
            add_root(build, ranges + layers.starts[layer], ranges + layers.starts[layer + 1]);
    }
    vao_free(build->task, ranges);
    vao_groups_free(build->task, &layers);
    return true;
}

static bool build_nodes(building *build) {
    for (size_t pending = build->node_count; pending > 0;
         pending = atomic_exchange(&build->postponed_count, 0)) {
        if (!vao_for_each(build->task, pending, 1, build_subtree, build)) {
            return false;
        }
        subtree *done = build->pending;
        build->pending = build->postponed;
        build->postponed = done;
    }
    return true;
}

vao_walks vao_walks_for(vao_simd limit) {
    vao_simd level = vao_simd_level(limit);
#if VAO_HAS_X86_LEVELS
    if (level != VAO_SIMD_PORTABLE) {
        return level == VAO_SIMD_AVX512 ? vao_walks_avx512 : vao_walks_avx2;
    }
#endif
    (void)level;
    return vao_walks_portable;
}

bool vao_tree_build(vao_task *task, const vao_stage *stage, const vao_part *only, vao_simd limit,
                    vao_tree *tree) {
    size_t most = only ? only->placement->mesh->triangle_count : stage->all.triangles;
    size_t most_roots = only ? 1 : stage->part_count;
    size_t most_subtrees = most / SMALLEST_POSTPONED + VAO_TREE_WIDTH * most_roots;
    size_t most_turns = most / 24 + task->thread_count + 1; /* a few times the usual nodes */
    /* Any node but a root holds over 16 triangles or has 16 children, which bounds their number. */
    *tree = (vao_tree){.stage = stage,
                       .nodes = VAO_NEW(task, vao_node, most / 7 + most_roots),
                       .turns = VAO_NEW(task, vao_turns, most_turns),
                       .walks = vao_walks_for(limit),
                       .outgrows_cache = most > CACHED_TRIANGLES};
    building build = {.task = task,
                      .stage = stage,
                      .tree = tree,
                      .most_turns = most_turns,
                      .boxes = VAO_NEW(task, box, most),
                      .leaf_ranges = VAO_NEW(task, uint32_t, most),
                      .pending = VAO_NEW(task, subtree, most_subtrees),
                      .postponed = VAO_NEW(task, subtree, most_subtrees)};
    if (!vao_task_continues(task) || !(only ? add_part(&build, only) : add_layers(&build)) ||
        !build_nodes(&build)) {
        return false;
    }
    assert(build.node_count <= most / 7 + most_roots);
    tree->leaf_count = build.leaf_count;
    tree->leaves = VAO_NEW(task, vao_leaf, tree->leaf_count);
    tree->surfaces = VAO_NEW(task, vao_leaf_surfaces, tree->leaf_count);
    tree->offered = VAO_NEW(task, uint16_t, tree->leaf_count);
    tree->slivers = VAO_NEW(task, uint16_t, tree->leaf_count);
    tree->levels = build.has_families ? VAO_ZEROS(task, vao_leaf_levels, tree->leaf_count) : NULL;
    vao_parallel(task, tree->leaf_count, LEAF_CHUNK, fill_leaves, &build);
    vao_free(task, build.boxes);
    vao_free(task, build.leaf_ranges);
    vao_free(task, build.pending);
    vao_free(task, build.postponed);
    return vao_task_continues(task);
}

void vao_tree_free(vao_task *task, vao_tree *tree) {
    vao_free(task, tree->nodes);
    vao_free(task, tree->turns);
    vao_free(task, tree->owner_roots);
    vao_free(task, tree->leaves);
    vao_free(task, tree->surfaces);
    vao_free(task, tree->levels);
    vao_free(task, tree->offered);
    vao_free(task, tree->slivers);
    *tree = (vao_tree){0};
}
