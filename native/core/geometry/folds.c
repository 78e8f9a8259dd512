#include "folds.h"

#include "morton.h"
#include "neighbours.h"
#include "weld.h"

/* A smaller angle, in radians, is only the rounding of a flat face. */
#define LEAST_ANGLE 1e-4F
/* A group that is no larger than this fraction of the radius counts as a point. */
#define SMALL 0.3F
/* On a triangle with no edge longer than this fraction of it, the sum is as good as linear. */
#define FINE 0.6F

/* Past this cosine with a group's mean normal, hardly any of its folds can count. */
#define AWAY (-0.85F)

enum { LEAF_SIZE = 4, CHUNK = 4096 };

typedef struct {
    vec3 start, along; /* `along` is of unit length */
    vec3 normal;
    float length, angle;
} fold;

/* A node is a group of folds. Nodes are stored depth first. */
typedef struct {
    /* The centre is the folds' mean, weighted by their angles, and the radius holds them all. */
    vec3 centre;
    float radius;
    vec3 normal; /* the mean normal, weighted in the same way */
    float sum;   /* the sum of the angles times the lengths */
    /* The sum's first moment about the centre is kept, since convex and concave folds cancel. */
    vec3 moment;
    uint32_t next;       /* the node after all below it */
    uint32_t begin, end; /* the range of its folds */
} node;

struct vao_folds {
    fold *folds;
    node *nodes;
    uint32_t node_count;
    uint32_t *pieces; /* one per triangle */
    const vao_stage *stage;
    uint32_t *sites; /* three per triangle */
    vec3 *normals;   /* one per site, of any length */
    /* Each site's sum is NaN until it is first asked for. Any thread would find the same one. */
    _Atomic float *sums;
    uint32_t *first_nodes; /* one per piece, and one more */
};

typedef struct {
    const vao_stage *stage;
    uint32_t *sites; /* three per triangle */
    vao_neighbours neighbours;
    float *angles; /* three per triangle: at the edge opposite each corner, from one side only */
} finding;

static bool find_sites(vao_task *task, finding *find) {
    const vao_stage *stage = find->stage;
    find->sites = VAO_NEW(task, uint32_t, 3 * stage->baked.triangles);
    uint32_t *welded = vao_weld_within_parts(task, stage);
    for (size_t corner = 0; welded && corner < 3 * stage->baked.triangles; corner++) {
        find->sites[corner] = welded[stage->triangle_vertices[corner / 3].of[corner % 3]];
    }
    vao_free(task, welded);
    return vao_task_continues(task) &&
           vao_find_neighbours(task, find->sites, stage->baked.triangles, stage->baked.vertices,
                               &find->neighbours);
}

static fold fold_at(const finding *find, uint32_t edge) {
    uint32_t other = find->neighbours.opposite[edge];
    vec3 points[3];
    vec3 beyond[3];
    vao_triangle_points(find->stage, edge / 3, points);
    vao_triangle_points(find->stage, other / 3, beyond);
    vec3 normal = unit_or(vao_area_normal(points), (vec3){0});
    vec3 next = unit_or(vao_area_normal(beyond), normal);
    next = scaled(next, vao_wound_alike(find->sites, edge, other) ? 1 : -1);
    vec3 span = subtract(points[(edge + 2) % 3], points[(edge + 1) % 3]);
    vec3 along = unit_or(span, (vec3){0});
    /* A face that is doubled back on itself is a sheet, and bends neither way. */
    bool bends = dot(normal, normal) > 0 && dot(normal, next) > -0.99999F;
    float angle = (float)atan2((double)dot(cross(normal, next), along), (double)dot(normal, next));
    return (fold){points[(edge + 1) % 3], along, unit_or(add(normal, next), normal), length(span),
                  bends ? angle : 0};
}

static void measure_angles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const finding *find = context;
    for (uint32_t edge = (uint32_t)begin; edge < end; edge++) {
        uint32_t other = find->neighbours.opposite[edge];
        find->angles[edge] =
            vao_has_neighbour(other) && edge < other ? fold_at(find, edge).angle : 0;
    }
}

static vec3 middle_of(const fold *edge) {
    return along(edge->start, edge->along, edge->length / 2);
}

static node node_of(const fold *folds, uint32_t begin, uint32_t end) {
    node group = {.centre = middle_of(&folds[begin]), .begin = begin, .end = end};
    float total = 1e-30F;
    for (const fold *each = folds + begin; each < folds + end; each++) {
        float weight = fabsf(each->angle) * each->length;
        total += weight;
        group.centre = along(group.centre, subtract(middle_of(each), group.centre), weight / total);
        group.normal = along(group.normal, each->normal, weight);
    }
    group.normal = unit_or(group.normal, (vec3){0});
    for (const fold *each = folds + begin; each < folds + end; each++) {
        vec3 offset = subtract(middle_of(each), group.centre);
        group.radius = greater(length(offset) + each->length / 2, group.radius);
        group.sum += each->angle * each->length;
        group.moment = along(group.moment, offset, each->angle * each->length);
    }
    return group;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded by the keys' bits */
static void add_nodes(vao_folds *tree, const uint64_t *keys, uint32_t begin, uint32_t end) {
    /* Folds that face different ways are never one point. */
    bool mixed = (keys[begin] ^ keys[end - 1]) >> VAO_MORTON_BITS;
    node *added = mixed ? NULL : &tree->nodes[tree->node_count++];
    if (mixed || end - begin > LEAF_SIZE) {
        uint32_t middle = (uint32_t)vao_split_keys(keys, begin, end);
        add_nodes(tree, keys, begin, middle);
        add_nodes(tree, keys, middle, end);
    }
    if (added) {
        *added = node_of(tree->folds, begin, end);
        added->next = tree->node_count;
    }
}

static size_t number_pieces(vao_task *task, const finding *find, vao_folds *tree) {
    size_t triangles = find->stage->baked.triangles;
    tree->pieces = vao_sets_new(task, triangles);
    const vao_groups *corners = &find->neighbours.corners;
    for (size_t site = 0; tree->pieces && site < find->stage->baked.vertices; site++) {
        for (uint32_t i = corners->starts[site] + 1; i < corners->starts[site + 1]; i++) {
            vao_sets_join(tree->pieces, corners->members[i - 1] / 3, corners->members[i] / 3);
        }
    }
    return tree->pieces ? vao_sets_number(tree->pieces, triangles) : 0;
}

/* Sorts the edges by piece, then by the way that they face, then by place. */
static bool plant_trees(vao_task *task, const finding *find, uint32_t *edges, size_t count,
                        vao_folds *tree) {
    size_t piece_count = number_pieces(task, find, tree);
    tree->first_nodes = VAO_ZEROS(task, uint32_t, piece_count + 1);
    tree->folds = VAO_NEW(task, fold, count);
    tree->nodes = VAO_NEW(task, node, 2 * count);
    void *mark = vao_mark(task);
    uint64_t *keys = VAO_NEW(task, uint64_t, count);
    uint64_t *grouped = VAO_NEW(task, uint64_t, count);
    uint32_t *pieces = VAO_NEW(task, uint32_t, count);
    for (size_t i = 0; keys && i < count; i++) {
        fold edge = fold_at(find, edges[i]);
        keys[i] = vao_facing_key(middle_of(&edge), edge.normal);
    }
    const uint32_t *order = vao_task_continues(task) ? vao_sort_keys(task, keys, count) : NULL;
    for (size_t i = 0; order && i < count; i++) {
        pieces[i] = tree->pieces[edges[order[i]] / 3];
    }
    vao_groups groups;
    if (!order || !vao_group_by_key(task, pieces, count, piece_count, &groups)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        tree->folds[i] = fold_at(find, edges[order[groups.members[i]]]);
        grouped[i] = keys[groups.members[i]];
    }
    for (size_t piece = 0; piece < piece_count && vao_task_continues(task); piece++) {
        if (groups.starts[piece] < groups.starts[piece + 1]) {
            add_nodes(tree, grouped, groups.starts[piece], groups.starts[piece + 1]);
        }
        tree->first_nodes[piece + 1] = tree->node_count;
    }
    vao_free_since(task, mark);
    return vao_task_continues(task);
}

static bool open_sites(vao_task *task, const finding *find, vao_folds *tree) {
    const vao_stage *stage = tree->stage = find->stage;
    tree->sites = find->sites;
    tree->normals = VAO_ZEROS(task, vec3, stage->baked.vertices);
    tree->sums = VAO_NEW(task, _Atomic float, stage->baked.vertices);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t site = 0; site < stage->baked.vertices; site++) {
        atomic_init(&tree->sums[site], NAN);
    }
    for (size_t triangle = 0; triangle < stage->baked.triangles; triangle++) {
        vec3 points[3];
        vao_triangle_points(stage, triangle, points);
        for (size_t k = 0; k < 3; k++) {
            vec3 *normal = &tree->normals[tree->sites[3 * triangle + k]];
            *normal = add(*normal, vao_area_normal(points));
        }
    }
    return true;
}

const vao_folds *vao_find_folds(vao_task *task, const vao_stage *stage) {
    const size_t edge_count = 3 * stage->baked.triangles;
    vao_folds *tree = VAO_ZEROS(task, vao_folds, 1);
    finding find = {.stage = stage, .angles = VAO_NEW(task, float, edge_count)};
    uint32_t *edges = VAO_NEW(task, uint32_t, edge_count / 2);
    if (!find_sites(task, &find) || !vao_parallel(task, edge_count, CHUNK, measure_angles, &find)) {
        return NULL;
    }
    size_t count = 0;
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        if (fabsf(find.angles[edge]) > LEAST_ANGLE) {
            edges[count++] = edge;
        }
    }
    bool planted = plant_trees(task, &find, edges, count, tree) && open_sites(task, &find, tree);
    vao_neighbours_free(task, &find.neighbours);
    vao_free(task, find.angles);
    vao_free(task, edges);
    return planted ? tree : NULL;
}

static float facing_weight(vec3 of_fold, vec3 normal) {
    return clamp01(1 + 2 * dot(of_fold, normal));
}

/* The integral of (a - t^2)^2 from 0 to t. */
static float integral_to(float a, float t) {
    return t * (square(a) - square(t) * (2.0F / 3 * a - square(t) / 5));
}

/* Integrates the weight along a fold, with lengths measured in radii. */
static float weighted_length(const fold *edge, vec3 position, float inverse_radius) {
    vec3 offset = scaled(subtract(edge->start, position), inverse_radius);
    float from = dot(offset, edge->along);
    vec3 aside = along(offset, edge->along, -from);
    float room = greater(1 - dot(aside, aside), 0);
    float half = sqrtf(room);
    float to = lesser(from + edge->length * inverse_radius, half);
    from = greater(from, -half);
    return to > from ? integral_to(room, to) - integral_to(room, from) : 0;
}

static float sum_at(const vao_folds *folds, size_t triangle, vec3 position, vec3 normal,
                    float radius) {
    const float inverse = 1 / radius;
    const uint32_t *firsts = &folds->first_nodes[folds->pieces[triangle]];
    float sum = 0;
    for (uint32_t index = firsts[0]; index < firsts[1];) {
        const node *group = &folds->nodes[index];
        vec3 offset = subtract(group->centre, position);
        float squared = dot(offset, offset);
        if (squared >= square(radius + group->radius) || dot(group->normal, normal) < AWAY) {
            index = group->next;
        } else if (group->radius < SMALL * radius) {
            float rest = greater(1 - squared * square(inverse), 0);
            sum += facing_weight(group->normal, normal) * rest *
                   (rest * group->sum - 4 * square(inverse) * dot(offset, group->moment));
            index = group->next;
        } else if (group->next == ++index) {
            for (const fold *each = folds->folds + group->begin; each < folds->folds + group->end;
                 each++) {
                sum += facing_weight(each->normal, normal) * each->angle * radius *
                       weighted_length(each, position, inverse);
            }
        }
    }
    return sum;
}

float vao_sum_folds(const vao_folds *folds, size_t triangle, vec3 position, vec3 normal,
                    float radius) {
    vec3 points[3];
    vao_triangle_points(folds->stage, triangle, points);
    if (vao_longest_edge(points) > FINE * radius) {
        return sum_at(folds, triangle, position, normal, radius);
    }
    float barycentric[3];
    const vao_barycentric plane = vao_barycentric_of(points);
    vao_barycentric_at(&plane, position, barycentric);
    float sum = 0;
    for (size_t k = 0; k < 3; k++) {
        uint32_t site = folds->sites[3 * triangle + k];
        float at_site = atomic_load_explicit(&folds->sums[site], memory_order_relaxed);
        if (isnan(at_site)) {
            at_site = sum_at(folds, triangle, points[k], unit_or(folds->normals[site], (vec3){0}),
                             radius);
            atomic_store_explicit(&folds->sums[site], at_site, memory_order_relaxed);
        }
        sum += clamp01(barycentric[k]) * at_site;
    }
    return sum;
}
