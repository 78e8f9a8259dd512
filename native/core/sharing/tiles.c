#include "tiles.h"

#include "measure/measure.h"

#define TOUCHING 1e-3 /* A gap or a thickness below this fraction of the tile's size is none. */

enum { MOST_REPEATS = 1 << 20 };

/* Returns the largest of the marked placements, whose axes the tile takes, or the count if there is
 * none. */
static size_t largest_of(const vao_layout *layout, const bool *marked) {
    size_t largest = layout->scene.placement_count;
    double most = -1;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        if (marked[i] && vao_box_diagonal(&layout->boxes[i]) > most) {
            most = vao_box_diagonal(&layout->boxes[i]);
            largest = i;
        }
    }
    return largest;
}

static bool *baked_flags(vao_task *task, const vao_layout *layout) {
    bool *flags = VAO_NEW(task, bool, layout->scene.placement_count);
    for (size_t i = 0; flags && i < layout->scene.placement_count; i++) {
        flags[i] = layout->placements[i].baked;
    }
    return flags;
}

/* Returns the placement's axes at unit length, so that a box along them is in world units. */
static vao_transform axes_of(const vao_placement *placement) {
    vao_transform axes = vao_transform_of(placement->matrix);
    for (int axis = 0; axis < 3; axis++) {
        double length = vao_axis_length(placement->matrix, axis);
        for (int row = 0; row < 3; row++) {
            axes.rows[row][axis] = length > 0 ? axes.rows[row][axis] / length : 0;
        }
    }
    for (int axis = 0; axis < 3; axis++) { /* A floor may be scaled to no height. */
        int a = (axis + 1) % 3;
        int b = (axis + 2) % 3;
        for (int row = 0; row < 3 && vao_axis_length(placement->matrix, axis) == 0; row++) {
            const double *next = axes.rows[(row + 1) % 3];
            const double *last = axes.rows[(row + 2) % 3];
            axes.rows[row][axis] = next[a] * last[b] - last[a] * next[b];
        }
    }
    return axes;
}

static vao_box box_along(const vao_transform *axes, const vao_placement *placement) {
    vao_transform relative;
    if (!vao_relative_transform(axes->rows, placement->matrix, &relative)) {
        return vao_empty_box();
    }
    return vao_mesh_box(placement->mesh, ((const vao_transform *)&relative)->rows);
}

typedef struct {
    vao_transform axes;
    vao_box along, world; /* its box along its axes, and in the world */
    double reach;
} tile;

/* Adds a placement to the tile, if it is within reach and lies beside the tile only along axes that
 * do not repeat. */
static bool take_in(tile *grown, const vao_layout *layout, const vao_options *options, size_t i) {
    double touching = TOUCHING * vao_box_diagonal(&grown->world);
    if (!(vao_box_gap(&grown->world, &layout->boxes[i]) <= fmax(grown->reach, touching))) {
        return false;
    }
    vao_box box = box_along(&grown->axes, &layout->placements[i]);
    for (int axis = 0; axis < 3; axis++) {
        if (options->tile[axis] && (box.ends[0][axis] > grown->along.ends[1][axis] + touching ||
                                    box.ends[1][axis] < grown->along.ends[0][axis] - touching)) {
            return false;
        }
    }
    vao_box_include(&grown->along, &box);
    vao_box_include(&grown->world, &layout->boxes[i]);
    return true;
}

bool vao_group_tiles(vao_task *task, const vao_layout *layout, const vao_options *options,
                     vao_groups *tiles, size_t *count) {
    size_t placements = layout->scene.placement_count;
    *tiles = (vao_groups){VAO_ZEROS(task, uint32_t, placements + 1),
                          VAO_NEW(task, uint32_t, placements)};
    bool *left = baked_flags(task, layout);
    uint32_t end = 0;
    *count = 0;
    while (vao_task_continues(task)) {
        size_t first = largest_of(layout, left);
        if (first == placements) {
            break;
        }
        const vao_placement *largest = &layout->placements[first];
        tile grown = {axes_of(largest), .world = layout->boxes[first],
                      .reach = largest->findings->distance};
        grown.along = box_along(&grown.axes, largest);
        left[first] = false;
        tiles->members[end++] = (uint32_t)first;
        for (uint32_t before = 0; before < end && vao_task_continues(task);) {
            before = end;
            for (uint32_t i = 0; i < placements; i++) {
                if (left[i] && take_in(&grown, layout, options, i)) {
                    left[i] = false;
                    tiles->members[end++] = i;
                }
            }
        }
        tiles->starts[++*count] = end;
    }
    return vao_task_continues(task);
}

/* The repeats lie from -counts to counts steps away along each axis. */
typedef struct {
    double steps[3][3]; /* by axis, in world space */
    int counts[3];
} lattice;

static size_t cell_count(const lattice *grid) {
    return (size_t)(2 * grid->counts[0] + 1) * (size_t)(2 * grid->counts[1] + 1) *
           (size_t)(2 * grid->counts[2] + 1);
}

static lattice lattice_of(const vao_layout *layout, const vao_options *options,
                          const vao_placement *largest, size_t members) {
    /* The limit on the repeats to each side depends on the number of axes. What lies farther is too
     * low on the horizon to matter. */
    static const int most_steps[] = {0, 64, 12, 3};
    const vao_transform axes = axes_of(largest);
    vao_box box = vao_empty_box();
    double reach = vao_least_range(options);
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        if (layout->placements[i].baked) {
            vao_box member_box = box_along(&axes, &layout->placements[i]);
            vao_box_include(&box, &member_box);
            reach = fmax(reach, layout->placements[i].findings->distance);
        }
    }
    lattice grid = {0};
    int most = most_steps[options->tile[0] + options->tile[1] + options->tile[2]];
    do {
        for (int axis = 0; axis < 3; axis++) {
            double extent = box.ends[1][axis] - box.ends[0][axis];
            double size = options->tile_size[axis] > 0 ? options->tile_size[axis] : extent;
            if (options->tile[axis] && extent >= 0 && size > TOUCHING * vao_box_diagonal(&box)) {
                grid.counts[axis] = (int)fmin(floor((reach + extent) / size), most);
                for (int row = 0; row < 3; row++) {
                    grid.steps[axis][row] = size * axes.rows[row][axis];
                }
            }
        }
    } while (--most > 0 && cell_count(&grid) * members > MOST_REPEATS);
    return grid;
}

/* The middle cell is the tile itself. */
static void find_shift(const lattice *grid, size_t cell, double shift[3]) {
    shift[0] = shift[1] = shift[2] = 0;
    for (int axis = 0; axis < 3; axis++) {
        size_t side = 2 * (size_t)grid->counts[axis] + 1;
        double steps = (double)(cell % side) - grid->counts[axis];
        cell /= side;
        for (int row = 0; row < 3; row++) {
            shift[row] += steps * grid->steps[axis][row];
        }
    }
}

static void add_repeat(vao_layout *layout, const lattice *grid, size_t cell, size_t original) {
    size_t i = layout->scene.placement_count++;
    layout->placements[i] = layout->placements[original];
    layout->placements[i].baked = false;
    layout->boxes[i] = layout->boxes[original];
    double shift[3];
    find_shift(grid, cell, shift);
    for (int row = 0; row < 3; row++) {
        layout->placements[i].matrix[row][3] += shift[row];
        layout->boxes[i].ends[0][row] += shift[row];
        layout->boxes[i].ends[1][row] += shift[row];
    }
}

/* Only the repeats next to the tile are taken to touch it. */
static void link_repeats(lattice grid, vao_links *links) {
    for (int axis = 0; axis < 3; axis++) {
        grid.counts[axis] = grid.counts[axis] > 0;
    }
    links->shift_count = cell_count(&grid) - 1;
    for (size_t i = 0; i < links->shift_count; i++) {
        find_shift(&grid, i + (i >= links->shift_count / 2), links->shifts[i]);
    }
}

uint32_t *vao_add_repeats(vao_task *task, vao_layout *layout, const vao_options *options) {
    const size_t count = layout->scene.placement_count;
    const bool *baked = baked_flags(task, layout);
    size_t members = 0;
    for (size_t i = 0; baked && i < count; i++) {
        members += baked[i];
    }
    lattice grid = {0};
    if (members > 0) {
        grid = lattice_of(layout, options, &layout->placements[largest_of(layout, baked)], members);
    }
    size_t cells = cell_count(&grid);
    size_t total = count + (cells - 1) * members;
    vao_placement *placements = VAO_NEW(task, vao_placement, total);
    vao_box *boxes = VAO_NEW(task, vao_box, total);
    uint32_t *originals = VAO_NEW(task, uint32_t, total);
    layout->links = VAO_NEW(task, vao_links, 1);
    if (!baked || !placements || !boxes || !originals || !layout->links) {
        return NULL;
    }
    link_repeats(grid, layout->links);
    layout->scene.placements = layout->placements =
        memcpy(placements, layout->placements, count * sizeof *placements);
    layout->boxes = memcpy(boxes, layout->boxes, count * sizeof *boxes);
    for (uint32_t i = 0; i < count; i++) {
        originals[i] = i;
        for (size_t cell = 0; baked[i] && cell < cells; cell++) {
            if (cell != cells / 2) {
                originals[layout->scene.placement_count] = i;
                add_repeat(layout, &grid, cell, i);
            }
        }
    }
    return originals;
}
