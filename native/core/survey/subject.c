#include "subject.h"

#include "base/stretches.h"
#include "base/tuning.h"

#include <stdlib.h>

enum { MOST_BACKDROPS = 8, MOST_STRAYS = 24 };

/* A piece in the world, or a whole placement if its mesh has many. */
typedef struct {
    vao_box box;
    double key; /* for sorting */
    double area, triangles;
    double square_area; /* the area that is level or upright, as in buildings */
    bool convex;
} item;

typedef struct {
    item *first, *end;
} item_range;

/* What an item is measured from. */
typedef struct {
    const vao_placement *placement;
    const uint32_t *triangles;
    size_t count; /* 0 for a whole placement, which needs no measuring */
} source;

typedef struct {
    const source *sources;
    item *items;
} measuring;

static size_t count_triangles(const void *context, size_t list) {
    return ((const measuring *)context)->sources[list].count;
}

static void measure_stretch(void *context, vao_stretch stretch, void *sum) {
    const measuring *measure = context;
    const source *from = &measure->sources[stretch.list];
    const vao_placement *placement = from->placement;
    item measured = {.box = vao_empty_box(), .triangles = stretch.end - stretch.begin};
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
        double world[3][3];
        vec3 points[3];
        for (size_t k = 0; k < 3; k++) {
            vao_place_point(placement->matrix,
                            vao_mesh_point(placement->mesh, from->triangles[i], k), world[k]);
            vao_box_include_point(&measured.box, world[k]);
            points[k] =
                (vec3){(float)(world[k][0] - world[0][0]), (float)(world[k][1] - world[0][1]),
                       (float)(world[k][2] - world[0][2])};
        }
        vec3 normal = vao_area_normal(points);
        double area = sqrt((double)normal.x * normal.x + (double)normal.y * normal.y +
                           (double)normal.z * normal.z) /
                      2;
        double rise = fabs(normal.z / (2 * area));
        measured.area += area;
        measured.square_area += rise < 0.02 || rise > 0.999 ? area : 0;
    }
    *(item *)sum = measured;
}

static item whole_item(const vao_placement *placement, const vao_box *box,
                       const vao_pieces *pieces) {
    vao_transform transform = vao_transform_of(placement->matrix);
    double scale = cbrt(fabs(vao_determinant(&transform)));
    return (item){.box = *box,
                  .area = scale * scale * pieces->pieces[pieces->count].facing.area + 1e-300,
                  .triangles = (double)placement->mesh->triangle_count};
}

static int by_key(const void *a, const void *b) {
    double difference = ((const item *)a)->key - ((const item *)b)->key;
    return (difference > 0) - (difference < 0);
}

static void sort_items(item_range items) {
    qsort(items.first, (size_t)(items.end - items.first), sizeof(item), by_key);
}

static void add_item(item *sum, const item *more) {
    vao_box_include(&sum->box, &more->box);
    sum->area += more->area;
    sum->square_area += more->square_area;
    sum->triangles += more->triangles;
}

/* Fills `sums` with the sum of each item and all after it. */
static void sum_backward(item_range items, item *sums) {
    item sum = {.box = vao_empty_box()};
    for (const item *each = items.end; each-- > items.first;) {
        add_item(&sum, each);
        sums[each - items.first] = sum;
    }
}

/* Neither one huge face nor a dense speck weighs much. */
static double weight_of(const item *group) {
    return sqrt(group->area * group->triangles);
}

/* Keeps the heavier side of the first wide gap along an axis. Tells whether there was one. */
static bool drop_stray(item_range *items, int axis, item *sums) {
    for (item *each = items->first; each < items->end; each++) {
        each->key = each->box.ends[0][axis];
    }
    sort_items(*items);
    sum_backward(*items, sums);
    item before = *items->first;
    for (item *each = items->first + 1; each < items->end; add_item(&before, each++)) {
        const item *after = &sums[each - items->first];
        bool keeps_before = weight_of(&before) >= weight_of(after);
        const item *heavy = keeps_before ? &before : after;
        const item *light = keeps_before ? after : &before;
        double size = vao_box_diagonal(&heavy->box);
        double gap = each->key - before.box.ends[1][axis];
        if (gap > 0.1 * size && gap * weight_of(heavy) > VAO_WIDE_GAP * size * weight_of(light)) {
            *(keeps_before ? &items->end : &items->first) = each;
            return true;
        }
    }
    return false;
}

static void drop_strays(item_range *items, item *sums) {
    for (int dropped = 0, axis = 0, tried = 0; tried < 3 && dropped < MOST_STRAYS;) {
        bool found = drop_stray(items, axis, sums);
        dropped += found;
        tried = found ? 0 : tried + 1;
        axis = (axis + !found) % 3;
    }
}

static double side_of(const vao_box *box, int axis) {
    return box->ends[1][axis] - box->ends[0][axis];
}

static bool is_lower_than(const item *tried, double ratio) {
    return side_of(&tried->box, 2) <=
           ratio * fmin(side_of(&tried->box, 0), side_of(&tried->box, 1));
}

/* A level sheet shades nothing by itself, whatever its size. */
static void drop_level_sheets(item_range *items) {
    item *kept = items->first;
    for (const item *each = items->first; each < items->end; each++) {
        if (!is_lower_than(each, VAO_SHEET_HEIGHT)) {
            *kept++ = *each;
        }
    }
    items->end = kept > items->first ? kept : items->end;
}

static bool is_backdrop(const item *tried, const vao_box *rest) {
    double size = vao_box_diagonal(&tried->box) / vao_box_diagonal(rest);
    if (is_lower_than(tried, VAO_GROUND_HEIGHT)) {
        return size > VAO_GROUND_SIZE && tried->box.ends[0][2] <= rest->ends[0][2];
    }
    bool surrounds = tried->convex && tried->box.ends[1][2] > rest->ends[1][2];
    for (int axis = 0; axis < 2; axis++) {
        double margin = 0.2 * side_of(&tried->box, axis);
        surrounds &= tried->box.ends[0][axis] + margin < rest->ends[0][axis] &&
                     tried->box.ends[1][axis] - margin > rest->ends[1][axis];
    }
    /* Things stand on the floor of a room, while a sky box reaches far below them. */
    bool is_box = tried->square_area > tried->area / 2;
    surrounds &=
        !is_box || tried->box.ends[0][2] + 0.1 * side_of(&tried->box, 2) < rest->ends[0][2];
    return surrounds && size > (is_box ? VAO_SKY_BOX_SIZE : VAO_DOME_SIZE);
}

/* Drops as many of the largest items as are all backdrops to the rest. */
static void drop_backdrops(item_range *items, item *sums) {
    for (item *each = items->first; each < items->end; each++) {
        each->key = -vao_box_diagonal(&each->box);
    }
    sort_items(*items);
    sum_backward(*items, sums);
    for (size_t count = fewer((size_t)(items->end - items->first) - 1, MOST_BACKDROPS); count > 0;
         count--) {
        bool all = true;
        for (size_t i = 0; i < count; i++) {
            all &= is_backdrop(&items->first[i], &sums[count].box);
        }
        if (all) {
            items->first += count;
            return;
        }
    }
}

/* Lists a placement's items, and returns their count. With null for `items` it only counts them. */
static size_t list_items(const vao_layout *layout, size_t index, const uint32_t *uses, item *items,
                         source *sources) {
    const vao_placement *placement = &layout->placements[index];
    const vao_pieces *pieces = &vao_shape_of(layout, placement)->pieces;
    if (uses[placement->mesh - layout->meshes] > 1 && pieces->count > 0) {
        if (items) {
            *items = whole_item(placement, &layout->boxes[index], pieces);
            *sources = (source){0};
        }
        return 1;
    }
    for (size_t i = 0; items && i < pieces->count; i++) {
        const uint32_t *starts = &pieces->triangles.starts[i];
        items[i] =
            (item){.box = vao_empty_box(), .convex = vao_is_convex(&pieces->pieces[i].facing)};
        sources[i] =
            (source){placement, pieces->triangles.members + starts[0], starts[1] - starts[0]};
    }
    return pieces->count;
}

static void add_stretch(void *context, size_t list, const void *sum) {
    add_item(&((const measuring *)context)->items[list], sum);
}

/* Keeps the items that turn out to have an area. */
static bool measure_items(vao_task *task, const source *sources, item_range *items) {
    const vao_summing summing = {count_triangles, measure_stretch, add_stretch, sizeof(item)};
    if (!vao_sum_lists(task, (size_t)(items->end - items->first), summing,
                       &(measuring){sources, items->first})) {
        return false;
    }
    item *kept = items->first;
    for (const item *each = items->first; each < items->end; each++) {
        if (each->area > 0) {
            *kept++ = *each;
        }
    }
    items->end = kept;
    return true;
}

bool vao_find_subject(vao_task *task, const vao_layout *layout, vao_members placements,
                      const uint32_t *uses, vao_box *box) {
    size_t most = 0;
    for (const uint32_t *next = placements.first; next < placements.end; next++) {
        most += list_items(layout, *next, uses, NULL, NULL);
    }
    item *memory = VAO_NEW(task, item, 2 * most);
    source *sources = VAO_NEW(task, source, most);
    if (!memory || !sources) {
        return false;
    }
    item *sums = memory + most;
    item_range items = {memory, memory};
    for (const uint32_t *next = placements.first; next < placements.end; next++) {
        items.end += list_items(layout, *next, uses, items.end, sources + (items.end - memory));
    }
    if (!measure_items(task, sources, &items)) {
        return false;
    }
    if (items.first < items.end) {
        drop_strays(&items, sums);
        drop_level_sheets(&items);
        drop_backdrops(&items, sums);
        /* The backdrops may have bridged the gaps to more strays. */
        drop_strays(&items, sums);
    }
    *box = vao_empty_box();
    for (const item *each = items.first; each < items.end; each++) {
        vao_box_include(box, &each->box);
    }
    vao_free_since(task, memory);
    vao_free(task, memory);
    return vao_task_continues(task);
}
