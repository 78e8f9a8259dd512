#include "emitter_tree.h"

#include "base/lanes.h"
#include "geometry/morton.h"

/* The emitters of a group that looks small still differ in colour and aim, by this much. */
#define LEAST_GROUP_SPREAD 0.25F
/* An emitter gets no more rays than one for each step of this angle across it. */
#define ANGLE_FOR_A_RAY 0.005F

/* A node has up to four children, so that one register judges them all. Each is another node or an
 * emitter. A spare lane has no power. */
typedef struct vao_emitter_node {
    vao_lanes3 centres;
    vao_lanes radii, powers;
    const struct vao_emitter_node *nodes[VAO_LANES];
    const vao_emitter *emitters[VAO_LANES];
    bool distant;
} node;

typedef struct {
    const vao_emitters *emitters;
    const uint64_t *keys;
    const uint32_t *order;
    node *next;
} building;

/* The sphere round some emitters, and the box round their centres. */
typedef struct {
    vec3 centre, low, high;
    float radius, power;
} bounds;

/* Splits the largest part until there are four, and returns how many there are. */
static size_t split_range(const uint64_t *keys, size_t starts[VAO_LANES + 1]) {
    size_t count = 1;
    for (; count < fewer(starts[count] - starts[0], VAO_LANES); count++) {
        size_t *largest = starts;
        for (size_t *part = starts; part < starts + count; part++) {
            largest = part[1] - part[0] > largest[1] - largest[0] ? part : largest;
        }
        const size_t middle = vao_split_keys(keys, largest[0], largest[1]);
        memmove(largest + 2, largest + 1, (size_t)(starts + count - largest) * sizeof *starts);
        largest[1] = middle;
    }
    return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded by the keys' bits */
static bounds add_node(building *build, size_t begin, size_t end) {
    node *parent = build->next++;
    size_t starts[VAO_LANES + 1] = {begin, end};
    const size_t count = split_range(build->keys, starts);
    *parent = (node){.distant = build->emitters->items->kind == VAO_EMITTER_DISTANT};
    bounds children[VAO_LANES];
    bounds all = {.low = {INFINITY, INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = 0; i < count; i++) {
        if (starts[i + 1] - starts[i] > 1) {
            parent->nodes[i] = build->next;
            children[i] = add_node(build, starts[i], starts[i + 1]);
        } else {
            const vao_emitter *one = &build->emitters->items[build->order[starts[i]]];
            parent->emitters[i] = one;
            children[i] = (bounds){one->centre, one->centre, one->centre, one->radius, one->power};
        }
        vao_set_lane(&parent->centres, i, children[i].centre);
        parent->radii[i] = children[i].radius;
        all.power += parent->powers[i] = children[i].power;
        all.low = lowest(all.low, children[i].low);
        all.high = highest(all.high, children[i].high);
    }
    all.centre = scaled(add(all.low, all.high), 0.5F);
    for (const bounds *child = children; child < children + count; child++) {
        all.radius =
            greater(length(subtract(child->centre, all.centre)) + child->radius, all.radius);
    }
    return all;
}

static bool build_tree(vao_task *task, const vao_emitters *emitters, node **root) {
    if (emitters->count == 0) {
        return true;
    }
    *root = VAO_NEW(task, node, emitters->count);
    uint64_t *keys = VAO_NEW(task, uint64_t, emitters->count);
    for (size_t i = 0; keys && i < emitters->count; i++) {
        keys[i] = vao_morton_key(emitters->items[i].centre);
    }
    uint32_t *order = vao_sort_keys(task, keys, emitters->count);
    if (order) {
        add_node(&(building){emitters, keys, order, *root}, 0, emitters->count);
    }
    vao_free(task, keys);
    vao_free(task, order);
    return vao_task_continues(task);
}

bool vao_emitter_forest_build(vao_task *task, const vao_emitters *distant,
                              const vao_emitters *local, vao_emitter_forest *forest) {
    *forest = (vao_emitter_forest){0};
    return build_tree(task, distant, &forest->distant) && build_tree(task, local, &forest->local);
}

/* An emissive surface shines on those whom it would shade. */
static bool shines_on(const vao_placement *emissive, const vao_placement *viewer) {
    return !emissive || emissive->owner == viewer->owner ||
           (emissive->casts != VAO_CASTS_OWNER &&
            (viewer->family == 0 || emissive->family != viewer->family));
}

/* About how much of its power a flat emitter sends this way. It is 0 only if none gets there. */
static float flat_aim(const vao_emitter *flat, const vao_receiver *receiver, vec3 toward,
                      float distance) {
    const vec3 *sides = flat->flat.sides;
    float height = -dot(toward, flat->flat.normal);
    float rises[2] = {greater(dot(sides[0], receiver->normal), 0),
                      greater(dot(sides[1], receiver->normal), 0)};
    bool triangle = flat->kind == VAO_EMITTER_TRIANGLE;
    float top = dot(subtract(flat->flat.corner, receiver->origin), receiver->normal) +
                (triangle ? greater(rises[0], rises[1]) : rises[0] + rises[1]);
    height = triangle ? fabsf(height) : height;
    float beam = height * flat->flat.spread;
    float aside = length(cross(toward, flat->flat.normal));
    if (top <= 0 || height <= 0 || aside > flat->radius + beam ||
        !shines_on(flat->flat.placement, receiver->viewer->placement)) {
        return 0;
    }
    /* A beam is no brighter at a distance than where it is as wide as the lamp. */
    float gain = lesser(flat->flat.gain, 1 + square(distance / flat->radius));
    return gain * height / greater(distance - flat->radius, height);
}

static float leaf_aim(const vao_emitter *emitter, const vao_receiver *receiver, vec3 toward,
                      float distance) {
    if (!vao_is_linked(&emitter->links, receiver)) {
        return 0;
    }
    if (emitter->kind == VAO_EMITTER_DISTANT) {
        return 1;
    }
    float falloff = vao_falloff_at(emitter, receiver, distance + emitter->radius);
    if (emitter->kind == VAO_EMITTER_BULB) {
        float ahead = 2 * emitter->radius - dot(toward, emitter->round.axis);
        return ahead >= (emitter->round.widest - 1e-5F) * distance ? falloff : 0.0F;
    }
    return falloff * flat_aim(emitter, receiver, toward, distance);
}

/* A node's children as one receiver sees them. */
typedef struct {
    vao_lanes importances; /* estimates of their light without shadows; 0 only for none */
    vao_lanes angles;      /* roughly those that they subtend, up to 1 */
} view;

static inline view view_of(const node *parent, const vao_receiver *receiver) {
    const vao_lanes one = 1 + (vao_lanes){0};
    vao_lanes3 toward = parent->centres;
    vao_lanes nearness = one;
    vao_lanes distances = one;
    vao_lanes importances = parent->powers;
    /* A distant emitter's radius is a sine, which is shorter than the chord that bounds it. */
    vao_lanes extents = 1.42F * parent->radii;
    if (!parent->distant) {
        toward = vao_lanes_from(receiver->origin, toward);
        const vao_lanes squared = vao_lanes_dot(toward, toward) + 1e-24F;
        extents = parent->radii;
        importances /= vao_lanes_greater(squared, extents * extents / 4);
        distances = vao_lanes_root(squared);
        nearness = 1 / distances;
    }
    const vao_lanes rises = vao_lanes_dot(toward, vao_in_all_lanes(receiver->normal)) + extents;
    importances *= vao_lanes_lesser(rises * nearness, one);
    importances = vao_lanes_greater(importances, (vao_lanes){0});
    for (size_t i = 0; i < VAO_LANES; i++) {
        if (parent->emitters[i] && importances[i] > 0) {
            importances[i] *=
                leaf_aim(parent->emitters[i], receiver, vao_lane(toward, i), distances[i]);
        }
    }
    return (view){importances, vao_lanes_lesser(2 * parent->radii * nearness, one)};
}

/* One child of a node, which has rays of its own. */
typedef struct {
    const node *node;
    const vao_emitter *emitter;
    float importance, angle;
    uint32_t rays;
} group;

/* What one more ray would gain: a node is opened, and a single emitter gets softer shadows. */
static float gain_of(const group *seen) {
    if (seen->node) {
        return seen->importance * greater(seen->angle, LEAST_GROUP_SPREAD);
    }
    float rays = (float)seen->rays;
    return seen->angle > ANGLE_FOR_A_RAY * rays ? seen->importance * seen->angle / (rays + 1) : 0;
}

typedef struct {
    group groups[VAO_FAN + VAO_LANES];
    float gains[VAO_FAN + VAO_LANES];
    size_t count;
    uint32_t rays;
} cut;

/* Enters the children that give light, if there are rays for them all beside `freed` more. */
static bool enter_children(cut *open, const node *parent, const vao_receiver *receiver,
                           uint32_t freed) {
    const view seen = view_of(parent, receiver);
    size_t count = open->count;
    for (size_t i = 0; i < VAO_LANES; i++) {
        open->groups[count] =
            (group){parent->nodes[i], parent->emitters[i], seen.importances[i], seen.angles[i], 1};
        open->gains[count] = gain_of(&open->groups[count]);
        count += seen.importances[i] > 0;
    }
    const uint32_t rays = open->rays + (uint32_t)(count - open->count) - freed;
    if (rays <= VAO_FAN) {
        open->count = count;
        open->rays = rays;
    }
    return rays <= VAO_FAN;
}

/* Spends rays on the group that has most to gain. Returns false if none has anything. */
static bool improve(cut *open, const vao_receiver *receiver) {
    size_t place = 0;
    float most = 0;
    for (size_t i = 0; i < open->count; i++) {
        place = open->gains[i] > most ? i : place;
        most = greater(open->gains[i], most);
    }
    if (!(most > 0)) {
        return false;
    }
    group *best = &open->groups[place];
    if (best->emitter) {
        best->rays++;
        open->rays++;
        open->gains[place] = gain_of(best);
    } else if (enter_children(open, best->node, receiver, best->rays)) {
        *best = open->groups[--open->count];
        open->gains[place] = open->gains[open->count];
    } else {
        open->gains[place] = 0;
    }
    return true;
}

/* Takes a choice one level down from its node, and returns the node that it has reached. The
 * choice's weight becomes 0 if no child gives light. */
static const node *descend(const node *parent, const vao_receiver *receiver, float chance,
                           vao_choice *choice) {
    const vao_lanes parts = view_of(parent, receiver).importances;
    const float sums[VAO_LANES] = {parts[0], parts[0] + parts[1], parts[0] + parts[1] + parts[2],
                                   parts[0] + parts[1] + parts[2] + parts[3]};
    const float place = chance * sums[3];
    const int child = (place >= sums[0]) + (place >= sums[1]) + (place >= sums[2]);
    if (!(parts[child] > 0 && sums[3] < INFINITY)) {
        choice->weight = 0;
        return NULL;
    }
    choice->weight *= sums[3] / parts[child];
    choice->emitter = parent->emitters[child];
    return parent->nodes[child];
}

size_t vao_choose_emitters(const vao_emitter_forest *forest, const vao_receiver *receiver,
                           uint32_t bits, vao_choice choices[VAO_FAN]) {
    /* Groups that turn out to give no light free their rays, so this bounds the time. */
    enum { MOST_STEPS = 2 * VAO_FAN };
    cut open;
    open.count = open.rays = 0;
    if (forest->distant) {
        enter_children(&open, forest->distant, receiver, 0);
    }
    if (forest->local) {
        enter_children(&open, forest->local, receiver, 0);
    }
    for (int step = 0; step < MOST_STEPS && open.rays < VAO_FAN && improve(&open, receiver);) {
        step++;
    }
    uint32_t descending = 0;
    for (size_t i = 0; i < open.count; i++) {
        choices[i] = (vao_choice){open.groups[i].emitter, 1, open.groups[i].rays};
        descending |= open.groups[i].node ? vao_ray_bits[i] : 0;
    }
    /* The choices go down side by side, so that their waits for divisions overlap. */
    while (descending) {
        for (uint32_t rest = descending; rest; rest &= rest - 1) {
            const int i = vao_first_ray(rest);
            const node **at = &open.groups[i].node;
            *at = descend(*at, receiver, fraction(bits = mix_bits(bits, 0)), &choices[i]);
            descending ^= *at ? 0 : vao_ray_bits[i];
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < open.count; i++) {
        choices[count] = choices[i];
        count += choices[i].weight > 0;
    }
    return count;
}
