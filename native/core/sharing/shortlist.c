#include "shortlist.h"

#include "geometry/twins.h"
#include "survey/enclosure.h"

/* A user of another scale may be lighter than the first is alone. So this fraction of the mesh's
 * own shade counts as lost light too. */
#define OWN_SHADE 0.2F
/* Single precision cannot trace from a user that lies more than so many of its sizes away. */
#define MOST_REMOTENESS 1000

enum {
    /* With fewer of either, the contests would cost about as much as they save. */
    LEAST_USERS = 16,
    LEAST_TRIANGLES = 2000,
    /* A cell has the corners in one box of a grid that face one of six ways. Buried corners and
     * those of large triangles have cells of their own. */
    GRID = 7,
    CELLS = GRID * GRID * GRID * 6 * 2 * 2
};

/* Only where the lightest wins can a user be without effect. The edge of a lamp's shadow is too
 * sharp for a few spots to stand for the rest. */
static bool can_spare(const vao_results *results, const vao_measure *measure,
                      const vao_options *options) {
    return options->method == VAO_METHOD_SURFACE && !vao_is_tiled(options) &&
           results->channels == 1 && results->rules->winner == VAO_LIGHTEST &&
           !measure->has_sharp_edges && options->pack_count == 0;
}

/* A contest must see what the user's bake would, and nothing else may need that bake. */
static bool may_enter(const vao_results *results, const vao_layout *layout, size_t index,
                      const bool *has_own_casters) {
    const vao_placement *user = &layout->placements[index];
    return user->baked && results->users[results->primaries[index]] >= LEAST_USERS &&
           user->mesh == layout->placements[results->primaries[index]].mesh &&
           user->mesh->triangle_count >= LEAST_TRIANGLES && user->casts == VAO_CASTS_EVERYBODY &&
           !has_own_casters[user->owner] && !user->origin && !user->pinned &&
           layout->next_twins[index] == VAO_NO_TWIN;
}

/* Groups the entrants by their primaries. */
static bool group_entrants(vao_task *task, const vao_results *results, const vao_layout *layout,
                           vao_groups *groups) {
    const size_t count = layout->scene.placement_count;
    bool *has_own_casters = VAO_ZEROS(task, bool, count);
    uint32_t *keys = VAO_NEW(task, uint32_t, count);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (const vao_placement *each = layout->placements; each < layout->placements + count;
         each++) {
        has_own_casters[each->owner] |= each->casts == VAO_CASTS_OWNER;
    }
    const vao_box *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const vao_box *box = &layout->boxes[i];
        bool enters = may_enter(results, layout, i, has_own_casters);
        first = enters && !first ? box : first;
        enters = enters && vao_box_gap(first, box) < MOST_REMOTENESS * vao_box_diagonal(box);
        keys[i] = enters ? results->primaries[i] : (uint32_t)count;
    }
    return vao_group_by_key(task, keys, count, count + 1, groups);
}

static bool add_field(vao_task *task, vao_shortlist *list, vao_members users) {
    const vao_mesh *mesh = list->results->scene->placements[*users.first].mesh;
    vao_field *field = &list->fields[list->field_count++];
    *field = (vao_field){.entrants = VAO_NEW(task, vao_entrant, vao_member_count(users)),
                         .count = vao_member_count(users),
                         .alone = vao_new_shading(task, mesh->corner_count, mesh->triangle_count),
                         .examined = VAO_ZEROS(task, uint32_t, CELLS)};
    for (size_t i = 0; field->entrants && i < field->count; i++) {
        field->entrants[i] =
            (vao_entrant){list->overview.parts[users.first[i]], users.first[i], .listed = i == 0};
        list->waiting[users.first[i]] = i > 0;
    }
    return vao_task_continues(task);
}

static bool open_sampling(vao_task *task, const vao_layout *layout, uint32_t anchor,
                          const vao_options *options, vao_shortlist *list) {
    if (!vao_overview_open(task, layout, anchor, options, &list->overview)) {
        return false;
    }
    vao_tracer *tracer = &list->overview.prepared->tracer;
    list->sampling = (vao_sampling){.tracer = tracer, .measure = &list->measure};
    return vao_measure_enclosure(task, tracer, options, true) &&
           vao_measure_prepare(task, tracer, options, &list->measure) &&
           vao_surface_rays_open(task, tracer->stage, options, &list->sampling.rays);
}

bool vao_shortlist_open(vao_task *task, const vao_results *results, const vao_layout *layout,
                        const vao_options *options, vao_shortlist *list) {
    const size_t count = layout->scene.placement_count;
    *list = (vao_shortlist){results, VAO_NEW(task, vao_field, count / LEAST_USERS),
                            .waiting = VAO_ZEROS(task, bool, count),
                            .measure = vao_measure_of(options)};
    vao_groups groups;
    if (!can_spare(results, &list->measure, options) ||
        !group_entrants(task, results, layout, &groups)) {
        return vao_task_continues(task);
    }
    for (size_t primary = 0; primary < count; primary++) {
        const vao_members users = vao_members_of(&groups, primary);
        if (vao_member_count(users) >= LEAST_USERS &&
            !((list->field_count > 0 || open_sampling(task, layout, *users.first, options, list)) &&
              add_field(task, list, users))) {
            return false;
        }
    }
    return true;
}

/* A lead of this much is more than noise. It is about what a tally takes off its lightest vote. */
static float least_lead(const vao_tally_rule *rule, float value) {
    return rule->noise / 2 + 1.5F * vao_noise_at(rule, value);
}

typedef struct {
    const vao_shortlist *list;
    vao_field *field;
    const vao_mesh *mesh;
    vao_contest *contests;
    size_t count;
    const vao_entrant *newcomer;
} examining;

/* The light that a corner has lost in the users so far, and whether it is buried in them all. */
typedef struct {
    float light;
    bool buried;
} loss;

static loss loss_at(const examining *exam, uint32_t corner) {
    const uint32_t number = exam->mesh->triangles[corner];
    const float alone = exam->field->alone.values[number];
    const vao_standing so_far =
        vao_standing_of(exam->list->results, exam->field->entrants->placement, number);
    return (loss){alone + OWN_SHADE * (1 - alone) - so_far.value + (so_far.buried ? 1.0F : 0.0F),
                  so_far.buried};
}

static size_t cell_of(const vao_box *box, const vec3 points[3], size_t k, bool buried) {
    const vec3 normal = vao_area_normal(points);
    const float facing[3] = {normal.x, normal.y, normal.z};
    const float place[3] = {points[k].x, points[k].y, points[k].z};
    size_t cell = 0;
    size_t way = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double side = box->ends[1][axis] - box->ends[0][axis];
        const double steps = side > 0 ? GRID * (place[axis] - box->ends[0][axis]) / side : 0;
        cell = GRID * cell + fewer((size_t)steps, GRID - 1);
        way = fabsf(facing[axis]) > fabsf(facing[way]) ? axis : way;
    }
    const bool large = GRID * vao_longest_edge(points) > vao_box_diagonal(box) / 2;
    return ((6 * cell + 2 * way + (facing[way] < 0)) * 2 + large) * 2 + buried;
}

typedef struct {
    uint32_t corner, corner_count;
    float lost;
} worst_corner;

/* What the mesh buries itself is buried in every user, and is left out. */
static void find_worst_corners(const examining *exam, worst_corner *cells) {
    const vao_box box = vao_mesh_box(exam->mesh, NULL);
    for (uint32_t triangle = 0; triangle < exam->mesh->triangle_count; triangle++) {
        vec3 points[3];
        vao_mesh_points(exam->mesh, triangle, points);
        const bool shows =
            exam->field->alone.exposure[triangle] >= VAO_OPEN_EXPOSURE && vao_area(points) > 0;
        for (uint32_t k = 0; shows && k < 3; k++) {
            const loss lost = loss_at(exam, 3 * triangle + k);
            worst_corner *worst = &cells[cell_of(&box, points, k, lost.buried)];
            if (worst->corner_count++ == 0 || lost.light > worst->lost) {
                worst->corner = 3 * triangle + k;
                worst->lost = lost.light;
            }
        }
    }
}

/* The loss at a cell's last contest is one that all users have, so only a greater one is in doubt.
 * The first round has a contest in every cell, which also tells whether the users differ. */
static void choose_spots(examining *exam, const worst_corner *cells) {
    for (size_t cell = 0; cell < CELLS; cell++) {
        uint32_t *examined = &exam->field->examined[cell];
        const float common = *examined ? loss_at(exam, *examined - 1).light : 0;
        if (cells[cell].corner_count > 0 &&
            (!exam->field->has_contested ||
             cells[cell].lost > common + least_lead(exam->list->results->rules, 0.5F))) {
            *examined = cells[cell].corner + 1;
            exam->contests[exam->count++] = (vao_contest){.corner = cells[cell].corner};
        }
    }
}

static void hold_contest(void *context, size_t index) {
    const examining *exam = context;
    vao_hold_contest(&exam->list->sampling, exam->field->entrants, exam->field->count,
                     &exam->contests[index]);
}

static void count_differing(const examining *exam, const worst_corner *cells) {
    const vao_results *results = exam->list->results;
    const vao_contest *contest = exam->contests;
    double corners = 0;
    for (const worst_corner *cell = cells; cell < cells + CELLS; cell++) {
        if (cell->corner_count > 0) {
            corners += vao_clearly_differ(results->rules, contest->darkest, contest->best)
                           ? cell->corner_count
                           : 0;
            contest++;
        }
    }
    vao_note_differing(results, exam->field->entrants->placement,
                       corners / (3 * (double)exam->mesh->triangle_count));
}

/* Returns how far the winner leads all that are listed, or 0 if noise can explain that. */
static float lead_in(const examining *exam, const vao_contest *contest) {
    const float lead = contest->best - contest->best_listed;
    return lead > least_lead(exam->list->results->rules, contest->best - lead / 2) ? lead : 0;
}

static void score_newcomer(void *context, size_t index) {
    const examining *exam = context;
    vao_contest *contest = &exam->contests[index];
    if (lead_in(exam, contest) > 0) {
        vao_score_listed(&exam->list->sampling, exam->newcomer, contest);
    }
}

/* Lists the winner with the most lead in all, until none has any. Returns how many it listed. */
static uint32_t list_winners(vao_task *task, examining *exam, uint32_t *placements) {
    float *leads = VAO_NEW(task, float, exam->field->count);
    uint32_t listed = 0;
    while (vao_task_continues(task)) {
        memset(leads, 0, exam->field->count * sizeof *leads);
        uint32_t first = 0;
        for (const vao_contest *each = exam->contests; each < exam->contests + exam->count;
             each++) {
            leads[each->winner] +=
                exam->field->entrants[each->winner].listed ? 0 : lead_in(exam, each);
            first = leads[each->winner] > leads[first] ? each->winner : first;
        }
        if (leads[first] == 0) {
            break;
        }
        vao_entrant *winner = &exam->field->entrants[first];
        winner->listed = true;
        exam->list->waiting[winner->placement] = false;
        placements[listed++] = winner->placement;
        exam->newcomer = winner;
        vao_for_each(task, exam->count, 1, score_newcomer, exam);
    }
    return listed;
}

static uint32_t extend_field(vao_task *task, const vao_shortlist *list, vao_field *field,
                             uint32_t *placements) {
    void *mark = vao_mark(task);
    worst_corner *cells = VAO_ZEROS(task, worst_corner, CELLS);
    examining exam = {list, field, field->entrants->part->placement->mesh,
                      .contests = VAO_NEW(task, vao_contest, CELLS)};
    if (!vao_task_continues(task)) {
        return 0;
    }
    find_worst_corners(&exam, cells);
    choose_spots(&exam, cells);
    if (!vao_for_each(task, exam.count, 1, hold_contest, &exam)) {
        return 0;
    }
    if (!field->has_contested) {
        count_differing(&exam, cells);
    }
    const uint32_t listed = list_winners(task, &exam, placements);
    for (size_t i = 0; i < exam.count; i++) {
        task->statistics.rays += exam.contests[i].rays;
    }
    field->has_contested = true;
    field->is_settled = listed == 0;
    vao_free_since(task, mark);
    return listed;
}

uint32_t vao_shortlist_extend(vao_task *task, const vao_shortlist *list, uint32_t *placements) {
    uint32_t count = 0;
    for (vao_field *field = list->fields;
         field < list->fields + list->field_count && vao_task_continues(task); field++) {
        count += field->is_settled ? 0 : extend_field(task, list, field, placements + count);
    }
    return vao_task_lap(task, VAO_STEP_TRACE) ? count : 0;
}
