#include "pieces.h"

#include "base/stretches.h"
#include "base/tuning.h"
#include "neighbours.h"

/* Past this cosine one triangle lies on the other, so neither tells how the other should face. */
#define FOLDED_FLAT (-0.99F)

typedef struct {
    const vao_mesh *mesh;
    vao_pieces *found;
    uint32_t *sites; /* three per triangle: its vertices, welded */
    vao_neighbours neighbours;
} finding;

/* A patch is a set of joined triangles that are wound alike without any being reversed. */
typedef struct {
    float outline, opposed; /* the lengths of all its outer edges, and of those that disagree */
    /* If the patch leads a piece, these are that piece's areas with its winding and against it. */
    float areas[2];
    bool culled;
} patch;

static vec3 corner_point(const vao_mesh *mesh, uint32_t corner) {
    return vao_mesh_point(mesh, corner / 3, corner % 3);
}

static vec3 edge_span(const vao_mesh *mesh, uint32_t edge) {
    return subtract(corner_point(mesh, vao_next_corner(edge, 2)),
                    corner_point(mesh, vao_next_corner(edge, 1)));
}

static bool is_opposed(const finding *find, uint32_t edge) {
    uint32_t other = find->neighbours.opposite[edge];
    return vao_has_neighbour(other) && !vao_wound_alike(find->sites, edge, other);
}

static float fold_at(const finding *find, uint32_t edge) {
    vec3 start = corner_point(find->mesh, vao_next_corner(edge, 1));
    vec3 span = unit_or(edge_span(find->mesh, edge), (vec3){0});
    vec3 apex = subtract(corner_point(find->mesh, edge), start);
    vec3 other = subtract(corner_point(find->mesh, find->neighbours.opposite[edge]), start);
    return dot(unit_or(cross(span, apex), (vec3){0}), unit_or(cross(other, span), (vec3){0}));
}

/* Numbers the patches, and tells whether any two disagree. */
static bool find_patches(const finding *find) {
    vao_pieces *found = find->found;
    bool disagree = false;
    for (uint32_t edge = 0; edge < 3 * find->mesh->triangle_count; edge++) {
        uint32_t other = find->neighbours.opposite[edge];
        found->marks[edge / 3] |= (uint8_t)((other == VAO_BORDER) << edge % 3);
        if (other < edge && is_opposed(find, edge)) {
            disagree = true;
        } else if (other < edge) {
            vao_sets_join(found->numbers, edge / 3, other / 3);
        }
    }
    found->count = vao_sets_number(found->numbers, find->mesh->triangle_count);
    return disagree;
}

static void measure_patches(const finding *find, patch *patches) {
    const uint32_t *numbers = find->found->numbers;
    for (uint32_t edge = 0; edge < 3 * find->mesh->triangle_count; edge++) {
        patch *sums = &patches[numbers[edge / 3]];
        sums->culled |= vao_material_of(find->mesh, edge / 3)->culled;
        if (is_opposed(find, edge)) {
            float span = length(edge_span(find->mesh, edge));
            sums->outline += span;
            sums->opposed += fold_at(find, edge) > VAO_CREASE ? 2 * span : span;
        } else if (!vao_has_neighbour(find->neighbours.opposite[edge])) {
            sums->outline += length(edge_span(find->mesh, edge));
        }
    }
}

/* In a level, two faces that have nothing to do with each other can share an edge. So a patch is
 * taken for reversed only if it disagrees along much of its outline. */
static bool are_one_piece(const patch *a, const patch *b) {
    return !a->culled && !b->culled &&
           (a->opposed > 0.4F * a->outline || b->opposed > 0.4F * b->outline);
}

/* In `sides`, item 2 * p stands for patch p as it is, and the next for its reverse. */
static void join_opposed(const finding *find, const patch *patches, uint32_t *sides) {
    const uint32_t *numbers = find->found->numbers;
    for (uint32_t edge = 0; edge < 3 * find->mesh->triangle_count; edge++) {
        if (!is_opposed(find, edge)) {
            continue;
        }
        uint32_t a = numbers[edge / 3];
        uint32_t b = numbers[find->neighbours.opposite[edge] / 3];
        if (are_one_piece(&patches[a], &patches[b]) && fold_at(find, edge) > FOLDED_FLAT &&
            vao_sets_leader(sides, 2 * a) != vao_sets_leader(sides, 2 * b)) {
            vao_sets_join(sides, 2 * a, 2 * b + 1);
            vao_sets_join(sides, 2 * a + 1, 2 * b);
        }
    }
}

/* Makes pieces of the patches. In each, the winding of the lesser area is marked as reversed. */
static bool join_patches(vao_task *task, const finding *find) {
    vao_pieces *found = find->found;
    patch *patches = VAO_ZEROS(task, patch, found->count);
    uint32_t *sides = vao_sets_new(task, 2 * found->count);
    uint32_t *pieces = vao_sets_new(task, found->count);
    if (!vao_task_continues(task)) {
        return false;
    }
    measure_patches(find, patches);
    join_opposed(find, patches, sides);
    for (size_t i = 0; i < find->mesh->triangle_count; i++) {
        vec3 points[3];
        vao_mesh_points(find->mesh, i, points);
        uint32_t side = vao_sets_leader(sides, 2 * found->numbers[i]);
        patches[side / 2].areas[side % 2] += length(vao_area_normal(points));
        pieces[found->numbers[i]] = side / 2;
    }
    found->count = vao_sets_number(pieces, found->count);
    for (size_t i = 0; i < find->mesh->triangle_count; i++) {
        uint32_t side = vao_sets_leader(sides, 2 * found->numbers[i]);
        const float *areas = patches[side / 2].areas;
        found->marks[i] |= side % 2 == (areas[1] > areas[0]) ? 0 : VAO_REVERSED;
        found->any_reversed |= (found->marks[i] & VAO_REVERSED) != 0;
        found->numbers[i] = pieces[found->numbers[i]];
    }
    vao_free(task, patches);
    vao_free(task, sides);
    vao_free(task, pieces);
    return true;
}

typedef struct {
    const finding *find;
    bool second_pass;
} measuring;

static size_t count_triangles(const void *context, size_t piece) {
    const uint32_t *starts = ((const measuring *)context)->find->found->triangles.starts;
    return starts[piece + 1] - starts[piece];
}

static void measure_stretch(void *context, vao_stretch stretch, void *sum) {
    const measuring *measure = context;
    const finding *find = measure->find;
    const vao_groups *triangles = &find->found->triangles;
    vao_mesh_piece sums = find->found->pieces[stretch.list];
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
        uint32_t triangle = triangles->members[triangles->starts[stretch.list] + i];
        vao_facing_add(&sums.facing, find->mesh, triangle,
                       find->found->marks[triangle] & VAO_REVERSED, measure->second_pass);
        sums.culled |= vao_material_of(find->mesh, triangle)->culled;
        for (uint32_t edge = 3 * triangle; !measure->second_pass && edge < 3 * triangle + 3;
             edge++) {
            if (!vao_has_neighbour(find->neighbours.opposite[edge])) {
                sums.rim += length(edge_span(find->mesh, edge));
            }
        }
    }
    *(vao_mesh_piece *)sum = sums;
}

static void include_piece(vao_mesh_piece *whole, const vao_mesh_piece *more, bool second_pass) {
    vao_facing_include(&whole->facing, &more->facing, second_pass);
    whole->rim += second_pass ? 0 : more->rim;
    whole->culled |= more->culled;
}

static void add_stretch(void *context, size_t piece, const void *sum) {
    const measuring *measure = context;
    include_piece(&measure->find->found->pieces[piece], sum, measure->second_pass);
}

static bool measure_pieces(vao_task *task, const finding *find) {
    const vao_summing summing = {count_triangles, measure_stretch, add_stretch,
                                 sizeof(vao_mesh_piece)};
    const vao_pieces *found = find->found;
    for (int pass = 0;
         pass < 2 && vao_sum_lists(task, found->count, summing, &(measuring){find, pass == 1});
         pass++) {
        for (size_t piece = 0; piece < found->count; piece++) {
            include_piece(&found->pieces[found->count], &found->pieces[piece], pass == 1);
        }
    }
    return vao_task_continues(task);
}

bool vao_find_pieces(vao_task *task, const vao_mesh *mesh, const uint32_t *sites,
                     vao_pieces *found) {
    size_t count = mesh->triangle_count;
    *found = (vao_pieces){.numbers = vao_sets_new(task, count),
                          .marks = VAO_ZEROS(task, uint8_t, count)};
    finding find = {.mesh = mesh, .found = found};
    find.sites = vao_connect_mesh(task, mesh, sites, &find.neighbours);
    if (!find.sites || (find_patches(&find) && !join_patches(task, &find))) {
        return false;
    }
    found->pieces = VAO_ZEROS(task, vao_mesh_piece, found->count + 1);
    if (!vao_group_by_key(task, found->numbers, count, found->count, &found->triangles) ||
        !measure_pieces(task, &find)) {
        return false;
    }
    vao_free(task, find.sites);
    vao_neighbours_free(task, &find.neighbours);
    return true;
}

int vao_piece_side(const vao_mesh_piece *piece) {
    const vao_facing *facing = &piece->facing;
    if (!vao_is_mostly_closed(facing)) {
        return 0;
    }
    /* A thin shell faces its centre as much as not. Its volume decides, if no opening could tip it.
     */
    double doubt = (0.05 * piece->rim * piece->rim + 1e-5 * facing->area) * sqrt(facing->area);
    if (fabs(facing->volume) > doubt) {
        return facing->volume > 0 ? 1 : -1;
    }
    return vao_faces_outward(facing) - vao_faces_inward(facing);
}
