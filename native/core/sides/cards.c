/* A card is a sheet that stands free, as hair and leaves do. Nothing here depends on how a sheet is
 * wound, so neither does its bake. */
#include "side_survey.h"

/* Tells the two sides apart where nothing else does. No usual face lies along it. */
#define ANY_SIDE ((vec3){0.54F, 0.32F, 0.78F})

enum { CHUNK = 4, TRIED_TRIANGLES = 4 };

typedef struct {
    const vao_probing *probing;
    const vao_part *part;
    float size;
    bool flat;
} sheet;

/* Whether a path leads round the edge from one side to the other. In a level, none does. */
static bool is_free(const sheet *tried, const vao_facet *facet, vec3 start, vec3 span) {
    vec3 outward = unit_or(cross(span, facet->frame.z), facet->frame.z);
    vec3 normal = scaled(facet->frame.z, dot(facet->frame.z, ANY_SIDE) < 0 ? -1 : 1);
    float height = greater(VAO_CARD_THICKNESS * tried->size, 2 * facet->lift);
    float width = greater(VAO_CARD_CLEARANCE * tried->size, 10 * height);
    bool upright = tried->flat && fabsf(normal.z) < 0.01F;
    vec3 beyond = along(along(start, span, 0.5F), outward, width - 2 * height);
    vao_fan fan;
    vao_sight sight;
    vao_fan_of_one(&fan, along(beyond, normal, height), scaled(outward, -1),
                   width + (upright ? VAO_WALL_OVERLAP * tried->size : 0));
    vao_set_direction(&fan.directions, 1,
                      unit_or(along(fan.facing, normal, -2 * height / width), fan.facing));
    fan.live = 3;
    vao_look_for_occlusion(&tried->probing->tracer, tried->part, &fan, &sight);
    return sight.occlusion[0] < 1 && sight.occlusion[1] < 1;
}

static void find_card(void *context, size_t index) {
    const vao_side_survey *survey = context;
    vao_suspect *suspect = &survey->suspects[index];
    if (!suspect->may_be_card) {
        return;
    }
    const vao_part *part = suspect->part;
    const vao_pieces *pieces = &part->shape->pieces;
    const vao_facing *facing = &pieces->pieces[suspect->number].facing;
    const double scale = cbrt(fabs(vao_determinant(&part->transform)));
    const sheet tried = {&survey->probing, part, (float)(scale * sqrt(facing->area)),
                         vao_flatness(facing) > VAO_FLAT_SHEET};
    const vao_members triangles = vao_piece_triangles(pieces, suspect->number);
    uint32_t on_rim = 0;
    for (const uint32_t *next = triangles.first; next < triangles.end; next++) {
        on_rim += pieces->marks[*next] % VAO_REVERSED != 0;
    }
    float balance = 0;
    uint32_t passed = 0;
    for (const uint32_t *next = triangles.first; passed < on_rim; next++) {
        if (pieces->marks[*next] % VAO_REVERSED == 0 ||
            passed++ * TRIED_TRIANGLES % on_rim >= TRIED_TRIANGLES) {
            continue;
        }
        vao_facet facet = vao_mesh_facet(&survey->probing.rays, part, *next, false);
        for (size_t k = 0; k < 3 && facet.usable; k++) {
            if (pieces->marks[*next] >> vao_mesh_corner(part, k) & 1) {
                vec3 start = facet.points[(k + 1) % 3];
                vec3 span = subtract(facet.points[(k + 2) % 3], start);
                bool is_clear = is_free(&tried, &facet, start, span);
                bool is_foot = fabsf(span.z) < 0.01F * length(span) && facet.points[k].z > start.z;
                suspect->is_built |= suspect->is_upright && is_foot && !is_clear;
                /* Rounding must not decide where just half the rim is free. */
                balance += length(span) * (is_clear ? 1.01F : -1);
            }
        }
    }
    suspect->verdict->card = balance > 0;
}

/* A card is baked where it is lighter, so that a near tie costs nothing whichever way it falls. */
static float score_of(const vao_view *view) {
    return view->open + VAO_CARD_SKY * lesser(view->sky, view->open);
}

static void choose_side(void *context, size_t index) {
    const vao_side_survey *survey = context;
    const vao_suspect *suspect = &survey->suspects[index];
    suspect->verdict->turning = false;
    if (!suspect->verdict->card || !suspect->placement->baked) {
        return;
    }
    vao_lookout lookout = vao_lookout_of(survey, suspect);
    lookout.distance = (float)(survey->distance * survey->probing.stage->scale);
    vao_view front = {0};
    vao_view back = {0};
    float lean = 0;
    float lead = 0;
    /* A small card sees the same from all its spots, so a few fans decide it alike every time. */
    const float size = lookout.region.diagonal / lesser(lookout.distance, suspect->part->diagonal);
    const float fans = lesser(VAO_CARD_FANS_BY_SIZE * size, VAO_MOST_CARD_FANS);
    while (front.fans < fans && square(lead) <= VAO_CARD_LEAD * front.fans) {
        lean += 0.01F * dot(vao_look_out(&lookout, true, &back), ANY_SIDE);
        vao_look_out(&lookout, false, &front);
        lead = score_of(&back) - score_of(&front) + lean;
        if (lesser(front.open, back.open) == front.fans) {
            break;
        }
    }
    /* A sheet that is dark on both sides is mostly buried, and stays as it is wound. */
    suspect->verdict->turning = lead > 0 && back.open > VAO_UNSEEN * back.fans;
}

static double area_of(const vao_suspect *suspect) {
    return suspect->part->shape->pieces.pieces[suspect->number].facing.area;
}

/* Where nearly all of a mesh's sheets stand free it is foliage, and one that is hemmed in is a leaf
 * too. One that looks built is no card, unless it is in foliage and is the size of a leaf. */
static void find_foliage(const vao_suspect *first, const vao_suspect *end) {
    double areas[2] = {0};
    double cards = 0;
    for (const vao_suspect *each = first; each < end; each++) {
        bool counts = each->may_be_card && !each->is_built;
        areas[each->verdict->card] += counts ? area_of(each) : 0;
        cards += counts && each->verdict->card;
    }
    bool is_foliage = cards >= VAO_LEAST_CARDS && areas[true] > VAO_MAJORITY * areas[false];
    for (const vao_suspect *each = first; each < end; each++) {
        if (each->is_built) {
            each->verdict->card &= is_foliage && area_of(each) < VAO_MAJORITY * areas[true] / cards;
        } else {
            each->verdict->card |= is_foliage && each->may_be_card;
        }
    }
}

bool vao_find_cards(vao_task *task, const vao_side_survey *survey) {
    const vao_suspect *end = survey->suspects + survey->suspect_count;
    vao_for_each(task, survey->suspect_count, CHUNK, find_card, (void *)survey);
    for (vao_suspect *mesh = survey->suspects; mesh < end; mesh = vao_end_of_mesh(mesh, end)) {
        find_foliage(mesh, vao_end_of_mesh(mesh, end));
    }
    return vao_task_continues(task);
}

bool vao_turn_cards(vao_task *task, const vao_side_survey *survey) {
    if (!vao_for_each(task, survey->suspect_count, CHUNK, choose_side, (void *)survey)) {
        return false;
    }
    for (size_t i = 0; i < survey->suspect_count; i++) {
        survey->suspects[i].verdict->turned ^= survey->suspects[i].verdict->turning;
    }
    return true;
}
