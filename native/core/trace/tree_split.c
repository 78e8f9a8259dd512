/* The binned surface area heuristic: Wald, "On fast Construction of SAH-based Bounding Volume
 * Hierarchies", 2007. */
#include "tree_split.h"

#include "tree.h"

enum {
    BINS = 16,
    BINNED_SAMPLES = 512 /* a larger range is judged by about this many of its boxes */
};

typedef struct {
    int axis;    /* negative if the boxes cannot be told apart */
    float limit; /* compared with twice a box's centre */
} plane;

/* A leaf takes as long to test however few of its lanes are in use. */
static float cost_of(box bounds, uint32_t count) {
    const uint32_t leaves = (count + VAO_TREE_WIDTH - 1) / VAO_TREE_WIDTH;
    return area_of(bounds) * (float)leaves;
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
        /* Each is the cost of all bins from that one up, and NaN while they are empty. */
        float costs[BINS];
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
        box moved = boxes[i];
        bool below = boxes[i].low[cut.axis] + boxes[i].high[cut.axis] < cut.limit;
        boxes[i] = boxes[middle];
        boxes[middle] = moved;
        middle += below;
    }
    return middle;
}

void vao_split_boxes(box *boxes, range *first, range *second, bool halve) {
    plane cut = halve ? (plane){-1, 0} : best_plane(boxes, first);
    uint32_t middle = cut.axis < 0 ? first->begin : partition(boxes, first, cut);
    if (middle == first->begin || middle == first->end) {
        middle = first->begin + size_of(first) / 2;
    }
    *second = range_of(boxes, middle, first->end);
    *first = range_of(boxes, first->begin, middle);
}
