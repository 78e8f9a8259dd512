/* An empty room and a solid that is inside out are the same shape. Furniture and lamps tell them
 * apart. A small thing is easily missed from the walls, so the rays start from the thing. */
#include "side_survey.h"

enum {
    SLICES = 16,         /* the threads take a part's pieces in this many slices */
    MOST_BOXES = 200,    /* with more hollows than this, every piece is tried */
    MOST_PIECES = 100000 /* about this many pieces are tried, over all parts */
};

typedef struct {
    const vao_side_survey *survey;
    const vao_suspect *hollows[MOST_BOXES];
    size_t hollow_count;
} search;

static vao_verdict *verdict_of(vao_part_piece piece) {
    return &piece.part->shape->verdicts[piece.number];
}

static void occupy(vao_part_piece room) {
    if (!verdict_of(room)->is_no_room) {
        verdict_of(room)->occupied = true;
        room.part->shape->verdicts[room.part->shape->pieces.count].occupied = true;
    }
}

static bool may_be_contained(const search *find, vao_part_piece piece) {
    vec3 centre = vao_centre_of(&piece.part->shape->pieces.pieces[piece.number].facing);
    centre = vao_transformed(&piece.part->transform, centre);
    bool near = find->hollow_count > MOST_BOXES;
    for (size_t i = 0; !near && i < find->hollow_count; i++) {
        near = distance_to_box(centre, find->hollows[i]->low, find->hollows[i]->high) == 0;
    }
    return near;
}

/* The open pieces of a mesh that is inside out are its walls and scraps, unless they are as flat
 * and as large as a rug or a poster. */
static bool is_furniture(vao_part_piece piece, vao_part_piece room) {
    const vao_shape *shape = piece.part->shape;
    const size_t whole = shape->pieces.count;
    if (verdict_of(piece)->side != 0 || room.part != piece.part) {
        return verdict_of(piece)->side != 0 || !shape->verdicts[whole].turning;
    }
    const vao_facing *facing = &shape->pieces.pieces[piece.number].facing;
    return room.number < whole && vao_flatness(facing) > VAO_FLAT_SHEET &&
           facing->area > VAO_LEAST_RUG * shape->pieces.pieces[room.number].facing.area;
}

/* A piece that shows outside as well is only stuck in a solid. */
static void find_room_of(const vao_probing *probing, vao_part_piece piece) {
    const vao_lookout lookout = vao_lookout_on(&probing->tracer, &probing->rays, piece);
    vao_view view = {0};
    float outside = 0;
    while (view.fans < VAO_LEAST_FANS && 2 * outside < VAO_LEAST_FANS) {
        float contained = view.contained;
        /* A face that looks down may be sunk into the floor. */
        bool counts = vao_look_out(&lookout, false, &view).z > -0.3F;
        outside += (float)(counts && view.contained == contained);
    }
    if (view.contained <= outside || !view.container.part) {
        return;
    }
    const vao_verdict *room = verdict_of(view.container);
    if (vao_shown_side(room) < 0 && room->turned == verdict_of(piece)->turned &&
        is_furniture(piece, view.container)) {
        occupy(view.container);
    }
}

static void find_furniture(void *context, size_t item) {
    const search *find = context;
    const vao_stage *stage = find->survey->probing.stage;
    const vao_part *part = &stage->parts[item / SLICES];
    const vao_verdict *verdicts = part->shape->verdicts;
    const uint32_t count =
        part->casts == VAO_CASTS_NOBODY ? 0 : (uint32_t)part->shape->pieces.count;
    const uint32_t step = (uint32_t)(count * stage->part_count / MOST_PIECES + 1);
    for (uint32_t number = item % SLICES * step; number < count; number += SLICES * step) {
        if (!verdicts[number].turning && may_be_contained(find, (vao_part_piece){part, number})) {
            find_room_of(&find->survey->probing, (vao_part_piece){part, number});
        }
    }
}

/* Returns what a lamp sees all round. It has no container unless it is shut in. */
static vao_view view_from_lamp(const vao_probing *probing, const vao_lamp *lamp) {
    const vao_lookout lookout = {&probing->tracer, .piece.part = probing->stage->parts,
                                 .sees_itself = true};
    const double place[3] = {lamp->matrix[0][3], lamp->matrix[1][3], lamp->matrix[2][3]};
    vao_view view = {0};
    for (int number = 0; number < VAO_LEAST_FANS && lamp->kind != VAO_LAMP_SUN; number++) {
        vao_fan fan;
        vao_fan_of_one(&fan, vao_stage_point(probing->stage, place),
                       (vec3){0, 0, number % 2 ? 1 : -1}, INFINITY);
        const vao_frame frame = vao_frame_of(fan.facing);
        vao_turn(&frame, &probing->rays.sequence[number], &fan.directions);
        fan.live = VAO_WHOLE_FAN;
        vao_add_to_view(&lookout, &fan, &view);
    }
    return 2 * view.contained > view.fans && 4 * (view.sky + view.below) < view.fans
               ? view
               : (vao_view){0};
}

bool vao_find_occupants(vao_task *task, const vao_side_survey *survey) {
    search find = {.survey = survey};
    for (size_t i = 0; i < survey->suspect_count; i++) {
        const vao_suspect *suspect = &survey->suspects[i];
        if (suspect->verdict->turning && vao_shown_side(suspect->verdict) < 0) {
            find.hollows[find.hollow_count++ % MOST_BOXES] = suspect;
            suspect->verdict->occupied |=
                survey->lighting && vao_mesh_emits(suspect->placement->mesh);
        }
    }
    for (size_t i = 0; find.hollow_count && survey->lighting && i < survey->lighting->lamp_count;
         i++) {
        const vao_view view = view_from_lamp(&survey->probing, &survey->lighting->lamps[i]);
        if (view.container.part) {
            occupy(view.container);
        }
    }
    size_t items = find.hollow_count ? survey->probing.stage->part_count * SLICES : 0;
    return vao_for_each(task, items, 1, find_furniture, &find);
}

/* Whether a lamp has room in its shell, and makes it brighter than the world does. */
static bool lights_its_shell(const vao_side_survey *survey, const vao_lamp *lamp,
                             const vao_view *view) {
    const vao_probing *probing = &survey->probing;
    const vao_lookout shell = vao_lookout_on(&probing->tracer, &probing->rays, view->container);
    float distance = view->lengths / view->fans;
    double sphere = 4 * VAO_PI * square(distance / (float)probing->stage->scale);
    return distance > VAO_ROOMY * shell.region.diagonal &&
           largest_coordinate(vao_vector_at(lamp->color, 0)) / sphere > VAO_PI * survey->world;
}

void vao_turn_lit_shells(const vao_side_survey *survey) {
    const size_t count = survey->lighting ? survey->lighting->lamp_count : 0;
    bool all_shut_in = count > 0;
    for (size_t i = 0; all_shut_in && i < count; i++) {
        all_shut_in = view_from_lamp(&survey->probing, &survey->lighting->lamps[i]).fans > 0;
    }
    for (size_t i = 0; all_shut_in && i < count; i++) {
        const vao_lamp *lamp = &survey->lighting->lamps[i];
        const vao_view view = view_from_lamp(&survey->probing, lamp);
        const vao_pieces *pieces = view.fans > 0 ? &view.container.part->shape->pieces : NULL;
        if (!pieces || pieces->pieces[view.container.number].culled ||
            vao_shown_side(verdict_of(view.container)) < 0 ||
            !lights_its_shell(survey, lamp, &view)) {
            continue;
        }
        vao_verdict *verdicts = view.container.part->shape->verdicts;
        for (size_t number = 0; number <= pieces->count; number++) {
            bool is_wall = view.container.number == pieces->count && verdicts[number].side == 0;
            verdicts[number].turned ^= number == view.container.number || is_wall;
        }
    }
}
