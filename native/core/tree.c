/* Top-down, with the binned surface area heuristic: Wald, "On fast Construction of SAH-based
 * Bounding Volume Hierarchies", 2007. A node splits its largest child until it has 16. */
#include "tree.h"

#include "simd.h"

#include <string.h>

enum {
    BINS = 8,
    LEAF_CHUNK = 512,
    BINNED_SAMPLES = 128,  /* a larger range is judged by about this many of its boxes */
    HEURISTIC_DEPTH = 12,  /* below it ranges are halved, which bounds the depth */
    SMALLEST_SHARED = 4096 /* triangles in a subtree that is worth another thread's while */
};

typedef float quad __attribute__((vector_size(16)));
typedef int32_t quad_bits __attribute__((vector_size(16)));

/* The fourth lane of `low` carries the triangle, as the mantissa of an ordinary float. */
typedef struct {
    quad low, high;
} box;

#define TRIANGLE_TAG 0x40000000

typedef struct {
    box bounds;
    uint32_t begin, end;
} range;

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
    atomic_uint node_count, leaf_count;
    subtree *pending, *postponed; /* this level's subtrees, and those left for the next */
    atomic_uint postponed_count;
} building;

#if defined(__x86_64__)
#include <xmmintrin.h>
#define quad_min _mm_min_ps
#define quad_max _mm_max_ps
#else
#include <arm_neon.h>
#define quad_min vminq_f32
#define quad_max vmaxq_f32
#endif

static const box empty_box = {{INFINITY, INFINITY, INFINITY, INFINITY},
                              {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};

static box joined(box a, box b) {
    return (box){quad_min(a.low, b.low), quad_max(a.high, b.high)};
}
static uint32_t size_of(const range *boxes) {
    return boxes->end - boxes->begin;
}

static float area_of(box bounds) {
    quad sides = bounds.high - bounds.low;
    return sides[0] * (sides[1] + sides[2]) + sides[1] * sides[2];
}

static range range_of(const box *boxes, uint32_t begin, uint32_t end) {
    range result = {empty_box, begin, end};
    for (uint32_t i = begin; i < end; i++) {
        result.bounds = joined(result.bounds, boxes[i]);
    }
    return result;
}

typedef struct {
    int axis;    /* negative if the boxes cannot be told apart */
    float limit; /* on twice the centre */
} plane;

static float cost_of(box bounds, uint32_t count) {
    return area_of(bounds) * (float)count;
}

static plane best_plane(const box *boxes, const range *whole) {
    uint32_t stride = (size_of(whole) / BINNED_SAMPLES) | 1;
    box centres = empty_box;
    for (uint32_t i = whole->begin; i < whole->end; i += stride) {
        quad centre = boxes[i].low + boxes[i].high;
        centres = joined(centres, (box){centre, centre});
    }
    quad steps = (centres.high - centres.low) * (1.001F / BINS) + 1e-30F;
    quad scale = 1 / steps;
    box bins[3][BINS];
    uint32_t counts[3][BINS] = {0};
    for (int bin = 0; bin < 3 * BINS; bin++) {
        bins[bin / BINS][bin % BINS] = empty_box;
    }
    for (uint32_t i = whole->begin; i < whole->end; i += stride) {
        quad_bits bin = __builtin_convertvector(
            (boxes[i].low + boxes[i].high - centres.low) * scale, quad_bits);
        for (int axis = 0; axis < 3; axis++) {
            bins[axis][bin[axis]] = joined(bins[axis][bin[axis]], boxes[i]);
            counts[axis][bin[axis]] += stride;
        }
    }
    plane best = {-1, 0};
    float least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        float costs[BINS]; /* of all bins from this one up; NaN while they are empty */
        box side = empty_box;
        uint32_t count = 0;
        for (int bin = BINS - 1; bin > 0; bin--) {
            side = joined(side, bins[axis][bin]);
            count += counts[axis][bin];
            costs[bin] = cost_of(side, count);
        }
        side = empty_box;
        count = 0;
        for (int bin = 1; bin < BINS; bin++) {
            side = joined(side, bins[axis][bin - 1]);
            count += counts[axis][bin - 1];
            float cost = costs[bin] + cost_of(side, count);
            if (cost < least) {
                least = cost;
                best = (plane){axis, centres.low[axis] + (float)bin * steps[axis]};
            }
        }
    }
    return best;
}

/* Swaps every box, since that is cheaper than the branches that guess wrong. */
static uint32_t partition(box *boxes, const range *whole, plane cut) {
    uint32_t middle = whole->begin;
    for (uint32_t i = whole->begin; i < whole->end; i++) {
        box own = boxes[i];
        bool below = boxes[i].low[cut.axis] + boxes[i].high[cut.axis] < cut.limit;
        boxes[i] = boxes[middle];
        boxes[middle] = own;
        middle += below;
    }
    return middle;
}

static void split(box *boxes, range *first, range *second, bool halve) {
    plane cut = halve ? (plane){-1, 0} : best_plane(boxes, first);
    uint32_t middle = cut.axis < 0 ? first->begin : partition(boxes, first, cut);
    if (middle == first->begin || middle == first->end) {
        middle = first->begin + size_of(first) / 2;
    }
    *second = range_of(boxes, middle, first->end);
    *first = range_of(boxes, first->begin, middle);
}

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
        split(build->boxes, largest, &children[count++], halve);
    }
    return count;
}

static void fill_leaves(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const building *build = context;
    for (size_t index = begin; index < end; index++) {
        vao_leaf *leaf = &build->tree->leaves[index];
        const box *boxes = build->boxes + build->leaf_ranges[index] / VAO_TREE_WIDTH;
        memset(leaf, 0xFF, sizeof *leaf);
        for (size_t i = 0; i <= build->leaf_ranges[index] % VAO_TREE_WIDTH; i++) {
            vec3 points[3];
            vao_triangle_points(build->stage, (size_t)(((quad_bits)boxes[i].low)[3] ^ TRIANGLE_TAG),
                                points);
            for (int k = 0; k < 3; k++) {
                leaf->corners[k][0][i] = points[k].x;
                leaf->corners[k][1][i] = points[k].y;
                leaf->corners[k][2][i] = points[k].z;
            }
        }
    }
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

static void build_node(building *build, const subtree *own) { /* NOLINT(misc-no-recursion) */
    range children[VAO_TREE_WIDTH];
    int count = split_into_children(build, own, children);
    vao_node *node = &build->tree->nodes[own->node];
    *node = (vao_node){.used = (1U << count) - 1};
    for (int child = 0; child < count && !atomic_load(&build->task->cancelled); child++) {
        set_bounds(node, child, children[child].bounds);
        uint32_t size = size_of(&children[child]);
        if (size <= VAO_TREE_WIDTH) {
            node->leaves |= 1U << child;
            uint32_t leaf = build->leaf_count++;
            node->children[child] = leaf * VAO_FAN;
            build->leaf_ranges[leaf] = children[child].begin * VAO_TREE_WIDTH + size - 1;
            continue;
        }
        subtree below = {children[child], build->node_count++, own->depth + 1};
        node->children[child] = below.node * VAO_FAN;
        if (size >= SMALLEST_SHARED || own->depth == 0) {
            build->postponed[build->postponed_count++] = below;
        } else {
            build_node(build, &below);
        }
    }
}

static void build_subtrees(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    building *build = context;
    for (size_t i = begin; i < end; i++) {
        build_node(build, &build->pending[i]);
    }
}

static uint32_t box_triangles(const vao_stage *stage, const vao_part *only, box *boxes) {
    uint32_t count = 0;
    const vao_part *parts = only ? only : stage->parts;
    for (const vao_part *part = parts; part < parts + (only ? 1 : stage->part_count); part++) {
        size_t end =
            !only && part->placement->casts == VAO_CASTS_NOBODY ? 0 : vao_part_triangle_end(part);
        for (size_t triangle = part->first.triangles; triangle < end; triangle++) {
            box bounds = empty_box;
            for (int k = 0; k < 3; k++) {
                vec3 point = stage->positions[stage->triangle_vertices[triangle].of[k]];
                quad corner = {point.x, point.y, point.z, 0};
                bounds = joined(bounds, (box){corner, corner});
            }
            quad_bits tag = {0, 0, 0, (int32_t)triangle | TRIANGLE_TAG};
            boxes[count++] = (box){(quad)((quad_bits)bounds.low | tag), bounds.high};
        }
    }
    return count;
}

static vao_walks walks_for(vao_simd level) {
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
    size_t most_subtrees = most / SMALLEST_SHARED + VAO_TREE_WIDTH;
    /* A node holds over 16 triangles or has 16 children, which bounds their number. */
    *tree =
        (vao_tree){VAO_NEW(task, vao_node, most / 7 + 1), NULL, walks_for(vao_simd_level(limit))};
    building build = {.task = task,
                      .stage = stage,
                      .tree = tree,
                      .boxes = VAO_NEW(task, box, most),
                      .leaf_ranges = VAO_NEW(task, uint32_t, most),
                      .node_count = 1,
                      .pending = VAO_NEW(task, subtree, most_subtrees),
                      .postponed = VAO_NEW(task, subtree, most_subtrees)};
    if (!vao_task_continues(task)) {
        return false;
    }
    uint32_t count = box_triangles(stage, only, build.boxes);
    build.pending[0] = (subtree){range_of(build.boxes, 0, count), 0, 0};
    for (size_t pending = 1; pending > 0; pending = atomic_exchange(&build.postponed_count, 0)) {
        if (!vao_parallel(task, pending, 1, build_subtrees, &build)) {
            return false;
        }
        subtree *done = build.pending;
        build.pending = build.postponed;
        build.postponed = done;
    }
    tree->leaves = VAO_NEW(task, vao_leaf, build.leaf_count);
    vao_parallel(task, build.leaf_count, LEAF_CHUNK, fill_leaves, &build);
    vao_free(task, build.boxes);
    vao_free(task, build.leaf_ranges);
    return vao_task_continues(task);
}

void vao_tree_free(vao_task *task, vao_tree *tree) {
    vao_free(task, tree->nodes);
    vao_free(task, tree->leaves);
    *tree = (vao_tree){0};
}
