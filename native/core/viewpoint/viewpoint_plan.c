/* Builds the capture plan: sorts the points into layers by what shades them, and frames each layer
 * on its points.
 *
 * A caster that shades every object is drawn once for each view. One that shades only its owner
 * is drawn in that owner's frame. So the work is linear in the objects.
 */
#include "viewpoint.h"

#include "base/grouping.h"
#include "base/stretches.h"

#include <string.h>

/* In texels. With the half texel to the nearest centre and the lift that makes up for it, a point
 * strays less than 4 texels in all. */
#define INSET 0.85F
#define CONCAVE_LIFT 0.7F
/* This much lift covers the GPU's snapping of vertices. */
#define LEAST_LIFT 0.05F
#define MARGIN 4

/* A projection rounds by this fraction of the largest coordinate. */
#define ROUNDING 1e-6F

enum { CHUNK = 8192 };
/* The layer of shared casters, one with no casters for the points that need no others, and then one
 * for each owner that has casters of its own. */
enum { COMMON, UNOWNED, FIRST_OWNED };

/* Numbers the owners that need a layer. Returns the count of all layers. */
static size_t number_owners(const vao_stage *stage, uint32_t *owner_layers) {
    uint32_t count = FIRST_OWNED;
    for (const vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        const vao_placement *placement = part->placement;
        /* A level of detail is hidden from the common layer's family, its own triangles too. */
        bool needs_layer =
            placement->casts == VAO_CASTS_OWNER || (placement->baked && placement->family != 0);
        if (needs_layer && !owner_layers[placement->owner]) {
            owner_layers[placement->owner] = count++;
        }
    }
    return count;
}

/* Points that cannot be measured go to COMMON, which has no points of its own. */
static bool group_points(vao_task *task, const vao_points *points, const uint32_t *owner_layers,
                         size_t layer_count, vao_groups *groups) {
    uint32_t *keys = VAO_NEW(task, uint32_t, points->count);
    for (size_t i = 0; keys && i < points->count; i++) {
        const vao_point *point = &points->points[i];
        keys[i] = COMMON;
        if (point->part && dot(point->normal, point->normal) > 0) {
            uint32_t layer = owner_layers[point->part->placement->owner];
            keys[i] = layer ? layer : UNOWNED;
        }
    }
    bool grouped = keys && vao_group_by_key(task, keys, points->count, layer_count, groups);
    vao_free(task, keys);
    return grouped;
}

/* The sphere round some points. Its centre is the middle of their box. */
typedef struct {
    const vao_point *points;
    vao_members members;
    vec3 low, high;
    float squared_radius;
} sphere;

static size_t count_members(const void *context, size_t list) {
    (void)list;
    return vao_member_count(((const sphere *)context)->members);
}

static vec3 centre_of(const sphere *round) {
    return scaled(add(round->low, round->high), 0.5F);
}

static void measure_stretch(void *context, vao_stretch stretch, void *sum) {
    sphere part = *(const sphere *)context;
    const vec3 centre = centre_of(&part);
    part.squared_radius = 0;
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
        const vec3 position = part.points[part.members.first[i]].position;
        const vec3 offset = subtract(position, centre);
        part.low = lowest(part.low, position);
        part.high = highest(part.high, position);
        part.squared_radius = greater(part.squared_radius, dot(offset, offset));
    }
    *(sphere *)sum = part;
}

static void add_stretch(void *context, size_t list, const void *sum) {
    (void)list;
    sphere *whole = context;
    const sphere *part = sum;
    whole->low = lowest(whole->low, part->low);
    whole->high = highest(whole->high, part->high);
    whole->squared_radius = greater(whole->squared_radius, part->squared_radius);
}

/* One texel size serves all views: that of a sphere round the points. */
static void frame(vao_task *task, const vao_point *points, vao_members members, uint32_t resolution,
                  vao_capture_layer *layer) {
    const vec3 first = members.first < members.end ? points[*members.first].position : (vec3){0};
    sphere round = {points, members, first, first, 0};
    /* The first pass settles the centre, and the second the radius. */
    for (int pass = 0; pass < 2; pass++) {
        round.squared_radius = 0;
        vao_sum_lists(task, 1,
                      (vao_summing){count_members, measure_stretch, add_stretch, sizeof round},
                      &round);
    }
    const vec3 centre = centre_of(&round);
    float radius = sqrtf(round.squared_radius);
    float noise = ROUNDING * (largest_coordinate(centre) + radius) + 1e-9F;
    memcpy(layer->centre, &centre, sizeof centre);
    layer->texel = 2 * (radius + noise) / (float)(resolution - 2 * MARGIN);
    layer->lift = LEAST_LIFT + noise / layer->texel;
}

typedef struct {
    const vao_stage *stage;
    const vao_points *points;
    const size_t *places;
    /* The bits of each point's concavity, which is never negative, and so sorts as they do. */
    _Atomic uint32_t *concavities;
    vao_point_pack *packs;
} packing;

/* The usual lift clears a point's own plane, but where a smooth surface is concave its faces rise
 * above that. A point's concavity is the squared sine of its steepest rising edge. */
static void measure_concavities(void *context, size_t triangle) {
    const packing *pack = context;
    vec3 corners[3];
    vao_triangle_points(pack->stage, triangle, corners);
    for (int k = 0; k < 3; k++) {
        uint32_t i = pack->points->corner_points[pack->stage->triangle_corners[triangle].of[k]];
        vec3 edge = subtract(corners[(k + 1) % 3], corners[k]);
        float rise = greater(dot(edge, pack->points->points[i].normal), 0);
        uint32_t bits = bits_of(greater(square(rise) / (dot(edge, edge) + 1e-37F), 0));
        uint32_t known = pack->concavities[i];
        while (known < bits && !atomic_compare_exchange_weak(&pack->concavities[i], &known, bits)) {
        }
    }
}

static void put(float rows[3][VAO_PACK], size_t lane, vec3 vector) {
    rows[0][lane] = vector.x;
    rows[1][lane] = vector.y;
    rows[2][lane] = vector.z;
}

static void pack_point(void *context, size_t i) {
    const packing *pack = context;
    if (pack->places[i] != SIZE_MAX) {
        const vao_point *point = &pack->points->points[i];
        vao_point_pack *to = &pack->packs[pack->places[i] / VAO_PACK];
        size_t lane = pack->places[i] % VAO_PACK;
        put(to->positions, lane, point->position);
        put(to->normals, lane, point->normal);
        union {
            uint32_t bits;
            float value;
        } concavity = {pack->concavities[i]};
        float lift = CONCAVE_LIFT * concavity.value;
        put(to->insets, lane, along(scaled(point->inward, INSET), point->normal, lift));
        to->families[lane] = (float)point->part->placement->family;
    }
}

static bool lay_out_points(vao_task *task, const vao_stage *stage, const vao_points *points,
                           const vao_groups *groups, vao_capture_layer *layers,
                           vao_capture_plan *plan, size_t *places) {
    memset(places, 0xFF, points->count * sizeof *places);
    for (size_t number = UNOWNED; number < plan->layer_count; number++) {
        const uint32_t *members = groups->members + groups->starts[number];
        size_t count = groups->starts[number + 1] - groups->starts[number];
        frame(task, points->points, vao_members_of(groups, number), plan->resolution,
              &layers[number]);
        layers[number].first_pack = plan->pack_count;
        layers[number].pack_count = vao_pack_count(count);
        for (size_t i = 0; i < count; i++) {
            places[members[i]] = plan->pack_count * VAO_PACK + i;
        }
        plan->pack_count += layers[number].pack_count;
    }
    const vao_members measured = {groups->members + groups->starts[UNOWNED],
                                  groups->members + points->count};
    frame(task, points->points, measured, plan->resolution, &layers[COMMON]);
    layers[COMMON].pack_count = plan->pack_count;

    packing pack = {stage, points, places, VAO_ZEROS(task, _Atomic uint32_t, points->count),
                    VAO_ZEROS(task, vao_point_pack, plan->pack_count)};
    plan->points = pack.packs;
    vao_for_each(task, stage->baked.triangles, CHUNK, measure_concavities, &pack);
    vao_for_each(task, points->count, CHUNK, pack_point, &pack);
    vao_free(task, (void *)pack.concavities);
    return vao_task_continues(task);
}

/* Each pattern is a random shuffle of evenly spaced thresholds. So one pane lets through exactly
 * its fraction of the views, and the fractions of panes with different patterns multiply. */
static const float *dither_thresholds(vao_task *task, size_t axis_count) {
    float *thresholds = VAO_ZEROS(task, float, axis_count *VAO_DITHER_PATTERNS);
    for (uint32_t axis = 0; thresholds && axis < axis_count; axis++) {
        for (uint32_t pattern = 0; pattern < VAO_DITHER_PATTERNS; pattern++) {
            float *other =
                &thresholds[mix_bits(axis, pattern) % (axis + 1) * VAO_DITHER_PATTERNS + pattern];
            thresholds[axis * VAO_DITHER_PATTERNS + pattern] = *other;
            *other = ((float)axis + 0.5F) / (float)axis_count;
        }
    }
    return thresholds;
}

static bool any_transparency(const vao_capture_plan *plan) {
    for (const vao_capture_layer *layer = plan->layers; layer < plan->layers + plan->layer_count;
         layer++) {
        for (size_t batch = 0; batch < layer->batch_count; batch++) {
            if (layer->batches[batch].alpha_triangles) {
                return true;
            }
        }
    }
    return false;
}

static bool any_families(const vao_stage *stage) {
    bool baked = false;
    bool common = false;
    for (const vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        const vao_placement *placement = part->placement;
        baked |= placement->family != 0 && placement->baked;
        common |= placement->family != 0 && placement->casts == VAO_CASTS_EVERYBODY;
    }
    return baked && common;
}

bool vao_plan_captures(vao_task *task, const vao_stage *stage, const vao_points *points,
                       const vao_options *options, vao_capture_plan *plan, size_t *places) {
    *plan = (vao_capture_plan){.axis_count = vao_view_axis_count(options),
                               .resolution = options->resolution,
                               .min_cosine = (float)cos(options->spread * VAO_PI / 2),
                               .ground = options->ground,
                               .families = any_families(stage)};
    uint32_t *owner_layers = VAO_ZEROS(task, uint32_t, stage->scene->placement_count);
    vao_view_axis *axes = VAO_NEW(task, vao_view_axis, plan->axis_count);
    if (!owner_layers || !axes) {
        return false;
    }
    for (size_t axis = 0; axis < plan->axis_count; axis++) {
        axes[axis] = vao_view_axis_at(axis, plan->axis_count);
    }
    plan->axes = axes;
    plan->layer_count = number_owners(stage, owner_layers);
    vao_capture_layer *layers = VAO_ZEROS(task, vao_capture_layer, plan->layer_count);
    plan->layers = layers;
    vao_groups groups;
    if (!layers || !group_points(task, points, owner_layers, plan->layer_count, &groups) ||
        !lay_out_points(task, stage, points, &groups, layers, plan, places) ||
        !vao_batch_casters(task, stage, owner_layers, layers)) {
        return false;
    }
    vao_groups_free(task, &groups);
    plan->thresholds = any_transparency(plan) ? dither_thresholds(task, plan->axis_count) : NULL;
    return vao_task_continues(task);
}
