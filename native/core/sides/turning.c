/* A piece is turned if its back can be seen and its front cannot. Where both can, as with a room
 * under the open sky, the winding wins. */
#include "side_survey.h"

enum { CHUNK = 2, ROUNDS = 3 };

typedef struct {
    const vao_side_survey *survey;
    bool trusts_sky; /* a sheet may be turned to face nothing but the sky */
} round_of_looks;

static bool is_whole_mesh(const vao_suspect *suspect) {
    return suspect->number == suspect->part->shape->pieces.count;
}

static float fans_for(const vao_lookout *lookout) {
    const float size = lookout->region.diagonal / lookout->piece.part->diagonal;
    const size_t fans = fewer(VAO_LEAST_FANS + lookout->region.triangles / 8, VAO_SPOTS);
    return lesser((float)fans, ceilf(1 + VAO_FANS_BY_SIZE * size));
}

static vao_view view_from(const vao_lookout *lookout, bool back, float fans) {
    vao_view view = {0};
    while (view.fans < fans) {
        vao_look_out(lookout, back, &view);
    }
    return view;
}

/* Whether a hollow has no way in but for cracks. Props often have no bottom, and rooms never lack a
 * floor. */
static bool is_sealed(const vao_lookout *lookout, const vao_mesh_piece *piece, bool turned,
                      const vao_view *front) {
    vec3 rows[3];
    vao_normal_rows(&lookout->piece.part->transform, rows);
    float rise = (float)vao_flatness(&piece->facing) * vao_rise(&piece->facing, rows);
    float most_leaks = VAO_STRAY_RAYS + VAO_BOTTOM_LEAKS * greater(turned ? rise : -rise, 0);
    bool has_window = front->windows > 0 && front->floors > VAO_LEAST_FLOOR * front->fans;
    return front->leaks <= most_leaks * front->fans && !has_window;
}

/* A hollow is a solid that is inside out, unless it is a cavity in another or shows to be a room.
 */
static bool is_inside_out(const vao_lookout *lookout, vao_verdict *verdict) {
    const vao_mesh_piece *piece = &lookout->piece.part->shape->pieces.pieces[lookout->piece.number];
    const float fans = fans_for(lookout);
    const vao_view back = view_from(lookout, true, fans);
    const bool is_cavity = back.solid_backs >= VAO_CAVITY * fans;
    vao_view front = view_from(lookout, false, fans);
    verdict->is_no_room = front.floors < VAO_LEAST_FLOOR * fans &&
                          back.wound_fronts + back.solid_backs > VAO_AMONG_THINGS * fans;
    if (is_cavity || piece->rim * piece->rim < VAO_WATERTIGHT * piece->facing.area) {
        return verdict->sealed = !is_cavity;
    }
    while (front.fans < lesser(VAO_LEAST_FANS * fans, VAO_WINDOW_FANS) &&
           2 * front.floors > VAO_LEAST_FLOOR * front.fans &&
           is_sealed(lookout, piece, verdict->turned, &front)) {
        vao_look_out(lookout, false, &front);
    }
    verdict->sealed = is_sealed(lookout, piece, verdict->turned, &front);
    /* Backs of open pieces mean that the outside is the void behind a level. */
    bool is_in_level = back.backs - back.solid_backs > back.fronts + VAO_STRAY_RAYS * fans;
    bool is_lined = front.fronts > VAO_STRAY_RAYS * front.fans && back.fronts == 0;
    return verdict->sealed && !is_in_level && !is_lined;
}

/* Whether another piece lies back to back with this one, and shows the other side already. */
static bool is_doubled(const vao_lookout *lookout) {
    const vao_part *part = lookout->piece.part;
    const uint32_t triangle = lookout->region.spots[VAO_SPOTS / 2];
    const vao_facet back = vao_mesh_facet(lookout->rays, part, triangle, true);
    vao_fan fan;
    vao_sight sight;
    vao_sample_fan(lookout->rays, &back, 0, &fan);
    vao_fan_of_one(&fan, fan.origin, scaled(fan.facing, -1), 2 * back.lift);
    vao_look(lookout->tracer, part, &fan, VAO_LOOK_DISTANCES, &sight);
    return sight.stopped & ~sight.back;
}

/* An open piece whose front sees only the void below is a floor if things stand on its back. */
static bool is_back_to_front(vao_lookout *lookout, bool trusts_sky, vao_verdict *verdict) {
    const float fans = fans_for(lookout);
    vao_view front = {0};
    while (front.fans < fans && !verdict->settled) {
        vao_look_out(lookout, false, &front);
        verdict->settled = front.exposed > VAO_UNSEEN * fans;
        if (!trusts_sky && front.below == 0 && front.fans == 2) {
            return false;
        }
    }
    bool faces_void = front.below > front.backs;
    if (verdict->settled || !(faces_void || trusts_sky) || is_doubled(lookout)) {
        return false;
    }
    lookout->distance = VAO_ROOMY * lookout->region.diagonal;
    const vao_view back = view_from(lookout, true, faces_void ? VAO_SPOTS : fans);
    return lesser(back.exposed, back.open) > VAO_PLAINLY_SEEN * back.fans &&
           (!faces_void || back.fronts > VAO_MAJORITY * back.backs);
}

/* A level that is open to the sky shows nothing but its underside to the void. */
static bool is_upside_down(const vao_lookout *lookout) {
    const vao_view front = view_from(lookout, false, VAO_LEAST_FANS);
    if (front.below <= front.sky + front.fronts) {
        return false;
    }
    const vao_view under = view_from(lookout, false, VAO_SPOTS);
    const vao_view over = view_from(lookout, true, VAO_SPOTS);
    return under.below > VAO_MAJORITY * (under.sky + under.fronts) &&
           over.sky > VAO_MAJORITY * over.backs && over.floors > VAO_STRAY_RAYS * over.fans;
}

static void look_at_suspect(void *context, size_t index) {
    const round_of_looks *round = context;
    vao_suspect *suspect = &round->survey->suspects[index];
    vao_verdict *verdict = suspect->verdict;
    const int side = vao_shown_side(verdict);
    verdict->turning = false;
    if (verdict->settled || verdict->card || verdict->occupied || side > 0) {
        return;
    }
    vao_lookout lookout = vao_lookout_of(round->survey, suspect);
    verdict->turning = side < 0 ? is_inside_out(&lookout, verdict)
                       : is_whole_mesh(suspect)
                           ? is_upside_down(&lookout)
                           : is_back_to_front(&lookout, round->trusts_sky, verdict);
    verdict->settled |= is_whole_mesh(suspect);
    suspect->low = lookout.region.low;
    suspect->high = lookout.region.high;
}

/* Takes the winding of these suspects to be wrong throughout. The rounds that follow turn back
 * those for which it was right. */
static void reverse_all(vao_suspect *first, const vao_suspect *end) {
    for (vao_suspect *each = first; each < end; each++) {
        each->verdict->settled &= each->verdict->turned || is_whole_mesh(each);
        each->verdict->turned = true;
        each->verdict->occupied = false;
    }
}

/* Returns whether anything was turned. */
static bool run_round(vao_task *task, const vao_side_survey *survey, bool trusts_sky) {
    const vao_suspect *end = survey->suspects + survey->suspect_count;
    if (!vao_for_each(task, survey->suspect_count, CHUNK, look_at_suspect,
                      &(round_of_looks){survey, trusts_sky}) ||
        !vao_find_occupants(task, survey)) {
        return false;
    }
    bool any = false;
    vao_suspect *first_of_mesh = survey->suspects;
    for (vao_suspect *each = survey->suspects; each < end; each++) {
        vao_verdict *verdict = each->verdict;
        first_of_mesh = first_of_mesh->placement == each->placement ? first_of_mesh : each;
        if (!verdict->turning || verdict->occupied) {
            continue;
        }
        if (!verdict->turned && is_whole_mesh(each)) {
            reverse_all(first_of_mesh, each);
        }
        verdict->turned = !verdict->turned;
        any = verdict->settled = true;
    }
    return any;
}

static bool is_witness(const vao_suspect *suspect) {
    return suspect->verdict->sealed && !suspect->verdict->occupied;
}

/* Whether nearly all the closed pieces among these are inside out, and their outsides look onto the
 * backs of the rest. Open pieces that are all flipped agree with one another, so only this can tell
 * a flipped car from a room. A fan that sees the sky is surely outside, and counts far more. */
static bool are_all_flipped(const vao_side_survey *survey, const vao_suspect *first,
                            const vao_suspect *end) {
    float witnesses = 0;
    float solids = 0;
    for (const vao_suspect *each = first; each < end; each++) {
        witnesses += (float)is_witness(each);
        solids += (float)(each->verdict->side > 0);
    }
    if (witnesses <= VAO_MAJORITY * solids || witnesses < VAO_LEAST_WITNESSES) {
        return false;
    }
    float due = 0;
    float fans = 0;
    float balance = 0;
    for (const vao_suspect *each = first; each < end; each++) {
        due += is_witness(each) ? VAO_WITNESS_FANS / witnesses : 0;
        const vao_lookout lookout = fans < due ? vao_lookout_of(survey, each) : (vao_lookout){0};
        while (fans < due) {
            vao_view view = {.fans = fans++};
            vao_look_out(&lookout, !each->verdict->turned, &view);
            balance +=
                (VAO_UNSEEN + view.sky) * (view.backs - view.solid_backs - view.wound_fronts);
        }
    }
    return balance > 0;
}

bool vao_turn_pieces(vao_task *task, const vao_side_survey *survey) {
    vao_suspect *end = survey->suspects + survey->suspect_count;
    bool turns = run_round(task, survey, false);
    bool all = are_all_flipped(survey, survey->suspects, end);
    for (vao_suspect *mesh = survey->suspects; mesh < end; mesh = vao_end_of_mesh(mesh, end)) {
        if (all || are_all_flipped(survey, mesh, vao_end_of_mesh(mesh, end))) {
            reverse_all(mesh, vao_end_of_mesh(mesh, end));
            turns = true;
        }
    }
    for (int round = 1; turns && round < ROUNDS; round++) {
        turns = run_round(task, survey, false);
    }
    /* A closed level has the sky behind every face, so that is the weakest evidence, and the last.
     */
    run_round(task, survey, true);
    vao_turn_lit_shells(survey);
    return vao_task_continues(task);
}
