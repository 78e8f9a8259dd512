/* Each pass asks for proposals on all threads. One thread then makes them, the best first, and
 * passes over any that an earlier one has disturbed. So the threads do not affect the result. */
#include "rounds.h"

#include "attempts.h"
#include "contacts.h"
#include "parting.h"
#include "proposals.h"

#include <stdlib.h>

enum { CHUNK = 16, CANCEL_INTERVAL = 256, MOST_ROUNDS = 100 };

typedef struct {
    vao_proposer *propose;
    bool by_triangle;
    uint32_t since; /* the last pass of this kind */
    uint32_t made;  /* how many edits that pass made */
    float unmade;   /* the best merit that the price or the budget kept that pass from making */
} pass_kind;

typedef struct {
    const vao_refiner *refiner;
    const pass_kind *kind;
    vao_proposal *proposals;
} asking;

static void ask(void *context, size_t item) {
    const asking *query = context;
    query->proposals[item] =
        query->kind->propose(query->refiner, (uint32_t)item, query->kind->since);
}

static int by_merit(const void *first, const void *second) {
    const vao_proposal *a = first;
    const vao_proposal *b = second;
    return a->merit != b->merit
               ? (a->merit < b->merit) - (a->merit > b->merit)
               : (a->edit.corner > b->edit.corner) - (a->edit.corner < b->edit.corner);
}

static bool is_undisturbed(const vao_refiner *refiner, const vao_proposal *proposal,
                           vao_change *change) {
    const vao_edit *edit = &proposal->edit;
    bool undisturbed =
        refiner->shades[edit->corner / 3].changed < refiner->pass &&
        (edit->action != VAO_MOVE ||
         vao_leeway_of(&refiner->mesh, vao_site_after(&refiner->mesh, edit->corner, 0)).freedom !=
             VAO_FIXED) &&
        vao_plan(&refiner->mesh, edit, proposal->shapes, change);
    for (uint32_t i = 0; undisturbed && i < change->old_count; i++) {
        undisturbed = refiner->shades[change->old[i]].changed < refiner->pass;
    }
    return undisturbed;
}

static bool make(vao_refiner *refiner, const vao_proposal *proposal, const vao_change *change) {
    if (proposal->shapes == VAO_SOUND_SHAPES) {
        return vao_apply(refiner, change);
    }
    vao_change room[VAO_MOST_UNDONE];
    vao_begin_attempt(refiner, room);
    const bool made = vao_end_attempt(refiner, vao_apply(refiner, change));
    refiner->shades[proposal->edit.corner / 3].is_unmendable = !made;
    return made;
}

static bool run_pass(vao_refiner *refiner, pass_kind *kind) {
    const vao_triangulation *mesh = &refiner->mesh;
    vao_task *task = refiner->task;
    size_t items =
        kind->by_triangle ? mesh->triangle_count : mesh->site_count - mesh->source_site_count;
    vao_proposal *proposals = VAO_NEW(task, vao_proposal, items);
    if (!vao_for_each(task, items, CHUNK, ask, &(asking){refiner, kind, proposals})) {
        return false;
    }
    size_t count = 0;
    for (size_t item = 0; item < items; item++) {
        if (proposals[item].merit > 0) {
            proposals[count++] = proposals[item];
        }
    }
    qsort(proposals, count, sizeof *proposals, by_merit);
    kind->since = ++refiner->pass;
    kind->made = 0;
    kind->unmade = 0;
    for (size_t i = 0; i < count; i++) {
        const vao_proposal *proposal = &proposals[i];
        vao_change change;
        if (!is_undisturbed(refiner, proposal, &change)) {
            continue;
        }
        if (change.count > change.old_count &&
            (proposal->merit < vao_price_at(refiner, proposal->edit.corner / 3) ||
             !vao_fits_budget(refiner, &change))) {
            kind->unmade = greater(proposal->merit, kind->unmade);
        } else if (make(refiner, proposal, &change) && ++kind->made % CANCEL_INTERVAL == 0 &&
                   !vao_task_continues(task)) {
            return false;
        }
    }
    vao_free(task, proposals);
    return vao_task_continues(task);
}

typedef struct {
    vao_refiner *refiner;
    pass_kind vertices, flips, moves, removals;
    vao_contacts contacts;
} schedule;

static bool polish(schedule *plan) {
    vao_refiner *refiner = plan->refiner;
    return vao_add_samples(refiner, false) && run_pass(refiner, &plan->flips) &&
           run_pass(refiner, &plan->moves) && run_pass(refiner, &plan->flips);
}

static bool add_vertices(schedule *plan) {
    return vao_add_samples(plan->refiner, true) && run_pass(plan->refiner, &plan->vertices);
}

/* On its way to a sharp edge, the refiner leaves rows of vertices on both sides. Taking them out at
 * once lets the rest move onto the edge, which halves the error there. Soft shade gains nothing. */
static bool clear_edges(schedule *plan) {
    return !plan->refiner->sampling->measure->has_sharp_edges ||
           run_pass(plan->refiner, &plan->removals);
}

/* Takes out the vertices that no longer pay, and spends their triangles elsewhere. */
static bool trade_vertices(schedule *plan, float budget, float lowest_price) {
    vao_refiner *refiner = plan->refiner;
    if (!run_pass(refiner, &plan->removals)) {
        return false;
    }
    do {
        refiner->price = greater(refiner->price * VAO_PRICE_STEP, lowest_price);
        if (!add_vertices(plan) || !polish(plan)) {
            return false;
        }
    } while ((float)refiner->spare > 1 + budget / 10 && refiner->price > lowest_price);
    return true;
}

/* Splits the edges at every junction that the rounds have not found worth a vertex. Taking the one
 * nearest the middle each time leaves the best shapes. */
static bool conform_to_junctions(vao_refiner *refiner) {
    const vao_triangulation *mesh = &refiner->mesh;
    refiner->pass++;
    for (bool made = true; made && vao_task_continues(refiner->task);) {
        made = false;
        for (uint32_t edge = 0; edge < 3 * mesh->triangle_count; edge++) {
            if (!vao_is_gone(mesh, edge / 3) && vao_is_locked(mesh, edge)) {
                const vao_segment segment = vao_segment_of(mesh, edge);
                vao_edit edit = {VAO_SPLIT, edge, 0, along(segment.start, segment.span, 0.5F)};
                made |= vao_snap_to_junction(mesh, edge, &edit.point) &&
                        vao_try_edit(refiner, edit, VAO_ANY_SHAPES);
            }
        }
    }
    return vao_task_continues(refiner->task);
}

static float greatest_error(const vao_refiner *refiner) {
    float greatest = 0;
    for (uint32_t triangle = 0; triangle < refiner->mesh.triangle_count; triangle++) {
        greatest = greater(refiner->errors[triangle], greatest);
    }
    return greatest;
}

static float lowest_price(const vao_refiner *refiner) {
    const vao_stage *stage = refiner->mesh.stage;
    float scale = INFINITY;
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        float part_scale = vao_part_scale(&stage->parts[part]);
        scale = part_scale > 0 ? lesser(part_scale, scale) : scale;
    }
    return greater(refiner->least_price * square(scale), 1e-30F);
}

bool vao_refine_in_rounds(vao_refiner *refiner, float progress) {
    schedule plan = {refiner,
                     {vao_propose_vertex, .by_triangle = true},
                     {vao_propose_flip, .by_triangle = true, .since = 1},
                     {vao_propose_move, .since = 1},
                     {vao_propose_removal, .since = 1},
                     {0}};
    const float lowest = lowest_price(refiner);
    /* Each junction takes one triangle. Those are set aside first, since a seam is worse than any
     * other error. */
    const uint32_t reserve =
        refiner->source.junction_starts[3 * (size_t)refiner->source.triangle_count];
    refiner->spare -= reserve;
    const float budget = (float)refiner->spare;
    refiner->price = greater(greatest_error(refiner) / 8, lowest);
    if (!vao_part_creases(refiner) || !vao_find_contacts(refiner, &plan.contacts)) {
        return false;
    }
    const float highest = refiner->price;
    for (int round = 0; round < MOST_ROUNDS && refiner->spare > 1; round++) {
        if (!vao_cut_contacts(refiner, &plan.contacts) || !add_vertices(&plan)) {
            return false;
        }
        /* Clearing sharp edges gives a little of a spent budget back in every round, so this asks
         * before that whether it is spent. */
        const bool is_at_limit =
            (refiner->spare <= 1 && refiner->sampling->measure->has_sharp_edges) ||
            refiner->price <= lowest;
        if (!polish(&plan) || !clear_edges(&plan)) {
            return false;
        }
        float spent = 1 - (float)refiner->spare / budget;
        float fallen = logf(highest / refiner->price) / (logf(highest / lowest) + 1);
        vao_task_reach(refiner->task, 0.8F * progress * greater(spent, square(square(fallen))));
        if (is_at_limit && (float)plan.vertices.made <= spent * budget / 100) {
            break;
        }
        refiner->price = refiner->spare > 1 ? greater(refiner->price * VAO_PRICE_STEP, lowest)
                                            : greater(plan.vertices.unmade, refiner->price);
    }
    refiner->spare += reserve;
    if ((reserve > 0 && (!conform_to_junctions(refiner) ||
                         !vao_finish_partings(refiner, &plan.contacts) || !polish(&plan))) ||
        !trade_vertices(&plan, budget, lowest)) {
        return false;
    }
    return vao_add_samples(refiner, false) && vao_task_reach(refiner->task, progress);
}
