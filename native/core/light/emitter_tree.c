#include "emitter_tree.h"

#include "geometry/morton.h"

/* The emitters of a group that looks small still differ in colour and aim, by this much. */
#define LEAST_GROUP_SPREAD 0.25F
/* An emitter gets no more rays than one for each step of this angle across it. */
#define ANGLE_FOR_A_RAY 0.005F

/* Nodes are stored depth first, so a node's first child follows it. */
typedef struct vao_emitter_node {
    vec3 centre;
    float radius, power;
    uint32_t second;            /* how far on its second child is */
    const vao_emitter *emitter; /* null unless it is a leaf */
} node;

typedef struct {
    const vao_emitters *emitters;
    const uint64_t *keys;
    const uint32_t *order;
} building;

/* Fills the 2 * (end - begin) - 1 nodes from `parent` on, and the box round them.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is bounded by the keys' bits */
static void add_nodes(const building *build, size_t begin, size_t end, node *parent, vec3 box[2]) {
    if (end - begin == 1) {
        const vao_emitter *emitter = &build->emitters->items[build->order[begin]];
        *parent = (node){emitter->centre, emitter->radius, emitter->power, 0, emitter};
        box[0] = box[1] = emitter->centre;
        return;
    }
    size_t middle = vao_split_keys(build->keys, begin, end);
    *parent = (node){.second = (uint32_t)(2 * (middle - begin))};
    vec3 other[2];
    add_nodes(build, begin, middle, parent + 1, box);
    add_nodes(build, middle, end, parent + parent->second, other);
    box[0] = lowest(box[0], other[0]);
    box[1] = highest(box[1], other[1]);
    parent->centre = scaled(add(box[0], box[1]), 0.5F);
    for (int i = 0; i < 2; i++) {
        const node *child = parent + (i == 0 ? 1 : parent->second);
        parent->radius = greater(length(subtract(child->centre, parent->centre)) + child->radius,
                                 parent->radius);
        parent->power += child->power;
    }
}

static bool build_tree(vao_task *task, const vao_emitters *emitters, node **root) {
    if (emitters->count == 0) {
        return true;
    }
    *root = VAO_NEW(task, node, 2 * emitters->count - 1);
    uint64_t *keys = VAO_NEW(task, uint64_t, emitters->count);
    for (size_t i = 0; keys && i < emitters->count; i++) {
        keys[i] = vao_morton_key(emitters->items[i].centre);
    }
    uint32_t *order = vao_sort_keys(task, keys, emitters->count);
    if (order) {
        vec3 box[2];
        add_nodes(&(building){emitters, keys, order}, 0, emitters->count, *root, box);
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

/* A node as one receiver sees it. */
typedef struct {
    const node *node;
    float importance; /* an estimate of its light without shadows; 0 only if it gives none */
    float angle;      /* roughly the angle that it subtends, up to 1 */
    uint32_t rays;
    bool distant;
} group;

static group group_of(const node *subtree, bool distant, const vao_receiver *receiver) {
    vec3 toward = distant ? subtree->centre : subtract(subtree->centre, receiver->origin);
    float distance = distant ? 1 : length(toward) + 1e-12F;
    /* A distant emitter's radius is a sine, which is shorter than the chord that bounds it. */
    float extent = distant ? 1.42F * subtree->radius : subtree->radius;
    float rise = dot(toward, receiver->normal) + extent;
    if (rise <= 0) {
        return (group){.node = subtree};
    }
    float importance = subtree->power * lesser(rise / distance, 1);
    importance /= distant ? 1 : square(greater(distance, subtree->radius / 2));
    importance *= subtree->emitter ? leaf_aim(subtree->emitter, receiver, toward, distance) : 1;
    return (group){subtree, importance, lesser(2 * subtree->radius / distance, 1), 1, distant};
}

/* What one more ray would gain: a group is opened, and a single emitter gets softer shadows. */
static float gain_of(const group *seen) {
    if (!seen->node->emitter) {
        return seen->importance * greater(seen->angle, LEAST_GROUP_SPREAD);
    }
    float rays = (float)seen->rays;
    return seen->angle > ANGLE_FOR_A_RAY * rays ? seen->importance * seen->angle / (rays + 1) : 0;
}

typedef struct {
    group groups[VAO_FAN + 1];
    float gains[VAO_FAN + 1];
    size_t count;
    uint32_t rays;
} cut;

static void enter(cut *open, group seen) {
    if (seen.importance > 0) {
        open->groups[open->count] = seen;
        open->gains[open->count++] = gain_of(&seen);
        open->rays += seen.rays;
    }
}

/* Takes out the group that has most to gain. It has no node if none has anything. */
static group take_best(cut *open) {
    size_t place = 0;
    float most = 0;
    for (size_t i = 0; i < open->count; i++) {
        place = open->gains[i] > most ? i : place;
        most = greater(open->gains[i], most);
    }
    if (!(most > 0)) {
        return (group){0};
    }
    group best = open->groups[place];
    open->rays -= best.rays;
    open->groups[place] = open->groups[--open->count];
    open->gains[place] = open->gains[open->count];
    return best;
}

/* Goes down to one emitter. Its weight is 0 if the way ends where none gives light. */
static vao_choice choice_from(group seen, const vao_receiver *receiver, uint32_t bits) {
    vao_choice choice = {.weight = 1, .rays = seen.rays};
    for (uint32_t depth = 0; !seen.node->emitter; depth++) {
        group first = group_of(seen.node + 1, seen.distant, receiver);
        group second = group_of(seen.node + seen.node->second, seen.distant, receiver);
        float total = first.importance + second.importance;
        seen = fraction(mix_bits(bits, depth)) * total < first.importance ? first : second;
        if (!(seen.importance > 0 && total < INFINITY)) {
            return (vao_choice){0};
        }
        choice.weight *= total / seen.importance;
    }
    choice.emitter = seen.node->emitter;
    return choice;
}

size_t vao_choose_emitters(const vao_emitter_forest *forest, const vao_receiver *receiver,
                           uint32_t bits, vao_choice choices[VAO_FAN]) {
    /* Groups that turn out to give no light free their rays, so this bounds the time. */
    enum { MOST_STEPS = 4 * VAO_FAN };
    cut open;
    open.count = open.rays = 0;
    if (forest->distant) {
        enter(&open, group_of(forest->distant, true, receiver));
    }
    if (forest->local) {
        enter(&open, group_of(forest->local, false, receiver));
    }
    for (int step = 0; step < MOST_STEPS && open.rays < VAO_FAN; step++) {
        group best = take_best(&open);
        if (!best.node) {
            break;
        }
        if (best.node->emitter) {
            best.rays++;
            enter(&open, best);
        } else {
            enter(&open, group_of(best.node + 1, best.distant, receiver));
            enter(&open, group_of(best.node + best.node->second, best.distant, receiver));
        }
    }
    size_t count = 0;
    for (uint32_t i = 0; i < open.count; i++) {
        choices[count] = choice_from(open.groups[i], receiver, mix_bits(bits, i));
        count += choices[count].weight > 0;
    }
    return count;
}
