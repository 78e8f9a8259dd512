/* A card is a sheet that stands free, as hair and leaves do. Nothing here depends on how a sheet is
 * wound, so neither does its bake. */
#include "verdicts.h"

/* These are lengths, in square roots of the sheet's area: that of the longest ray, and the width
 * and the height of the path round an edge. */
#define SIGHT 4.0F
#define CLEARANCE 0.1F
#define THICKNESS 0.001F
/* This is how far a wall may stick out past one that it meets. */
#define OVERLAP 0.15F
/* What a ray adds to the openness of its side, beside 1 for one that escapes upward. Viewers stand
 * above things rather than below, and never inside them. */
#define ESCAPE_DOWNWARD 0.7F
#define INSIDE (-3.0F)
/* A sheet that is darker than this on both sides is mostly buried, and stays as it is wound. */
#define LEAST_OPENNESS 0.06F
/* Tells the two sides apart where nothing else does. No usual face lies along it. */
#define ANY_SIDE ((vec3){0.54F, 0.32F, 0.78F})

enum { CHUNK = 16, TRIED_TRIANGLES = 4 };

typedef struct {
    const vao_side_survey *survey;
    const vao_part *part;
    const vao_pieces *pieces;
    vao_members triangles;
    float size;
    bool flat;
} sheet;

/* A few of a sheet's triangles, chosen by where they lie and so in whatever order they come. */
typedef struct {
    uint32_t triangles[TRIED_TRIANGLES + 1], keys[TRIED_TRIANGLES + 1];
    size_t count;
} choice;

static choice choose_triangles(const sheet *tried, bool on_border) {
    choice chosen = {0};
    for (const uint32_t *next = tried->triangles.first; next < tried->triangles.end; next++) {
        if (on_border && tried->pieces->marks[*next] % VAO_REVERSED == 0) {
            continue;
        }
        uint32_t key = vao_triangle_key(tried->part, *next);
        size_t place = chosen.count;
        for (; place > 0 && chosen.keys[place - 1] > key; place--) {
            chosen.keys[place] = chosen.keys[place - 1];
            chosen.triangles[place] = chosen.triangles[place - 1];
        }
        chosen.keys[place] = key;
        chosen.triangles[place] = *next;
        chosen.count += chosen.count < TRIED_TRIANGLES;
    }
    return chosen;
}

/* Whether a path leads round the edge from one side to the other. In a level, none does. */
static bool is_free(const sheet *tried, const vao_facet *facet, vec3 start, vec3 span) {
    vec3 outward = unit_or(cross(span, facet->frame.z), facet->frame.z);
    vec3 normal = scaled(facet->frame.z, dot(facet->frame.z, ANY_SIDE) < 0 ? -1 : 1);
    float height = greater(THICKNESS * tried->size, 2 * facet->lift);
    float width = greater(CLEARANCE * tried->size, 10 * height);
    bool upright = tried->flat && fabsf(normal.z) < 0.01F;
    vec3 beyond = along(along(start, span, 0.5F), outward, width - 2 * height);
    vao_fan fan;
    vao_sight sight;
    vao_fan_of_one(&fan, along(beyond, normal, height), scaled(outward, -1),
                   width + (upright ? OVERLAP * tried->size : 0));
    vao_set_direction(&fan.directions, 1,
                      unit_or(along(fan.facing, normal, -2 * height / width), fan.facing));
    fan.live = 3;
    vao_look_for_occlusion(&tried->survey->probing.tracer, tried->part, &fan, &sight);
    return sight.occlusion[0] < 1 && sight.occlusion[1] < 1;
}

static bool stands_free(const sheet *tried) {
    choice chosen = choose_triangles(tried, true);
    bool mirrored = vao_determinant(&tried->part->transform) < 0;
    float balance = 0;
    for (const uint32_t *next = chosen.triangles; next < chosen.triangles + chosen.count; next++) {
        vao_facet facet = vao_mesh_facet(&tried->survey->probing.rays, tried->part, *next, false);
        for (size_t k = 0; k < 3 && facet.usable; k++) {
            if (tried->pieces->marks[*next] >> (mirrored ? (3 - k) % 3 : k) & 1) {
                vec3 start = facet.points[(k + 1) % 3];
                vec3 span = subtract(facet.points[(k + 2) % 3], start);
                /* Rounding must not decide where just half the rim is free. */
                balance += length(span) * (is_free(tried, &facet, start, span) ? 1.01F : -1);
            }
        }
    }
    return balance > 0;
}

/* Returns one side's openness, from 0 to 1, times the triangle's area. It adds that area to
 * `area`. */
static float openness_of(const sheet *tried, uint32_t triangle, bool back, float *area) {
    const vao_probing *probing = &tried->survey->probing;
    vao_facet facet = vao_side_of(tried->survey, tried->part, tried->pieces, triangle, back);
    vao_fan fan;
    vao_sight sight;
    vao_surface_fan(&probing->rays, &facet, (const float[]){1 / 3.0F, 1 / 3.0F, 1 / 3.0F}, 0, &fan);
    fan.end = lesser(SIGHT * tried->size, (float)(tried->survey->distance * probing->stage->scale));
    vao_look(&probing->tracer, tried->part, &fan, VAO_LOOK_SURFACES, &sight);
    float sum = 0;
    for (uint32_t rays = fan.live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        sum += (1 - sight.occlusion[ray]) * (fan.directions.z[ray] < 0 ? ESCAPE_DOWNWARD : 1);
        if (sight.stopped >> ray & 1) {
            vao_sighting seen = vao_sighting_of(tried->survey, &sight, ray);
            const vao_verdict *met = seen.mesh->verdicts;
            bool inside = met && met[seen.piece].suspicion != VAO_SHEET &&
                          seen.back != met[seen.piece].turned;
            sum += inside ? INSIDE : 0;
        }
    }
    *area += facet.area;
    return facet.area * (greater(sum, 0) + 0.01F * dot(fan.facing, ANY_SIDE)) / VAO_FAN;
}

static bool back_is_more_open(const sheet *tried) {
    choice chosen = choose_triangles(tried, false);
    float front = 0;
    float back = 0;
    float area = 0;
    for (const uint32_t *next = chosen.triangles; next < chosen.triangles + chosen.count; next++) {
        front += openness_of(tried, *next, false, &area);
        back += openness_of(tried, *next, true, &area);
    }
    return back > front && back > LEAST_OPENNESS * area / 2;
}

static void judge_suspect(void *context, size_t index) {
    const vao_side_survey *survey = context;
    const vao_suspect *suspect = &survey->suspects[index];
    vao_verdict *verdict = &suspect->mesh->verdicts[suspect->piece];
    if (verdict->suspicion != VAO_SHEET) {
        return;
    }
    const vao_part *part = survey->probing.parts[suspect->mesh->placement];
    const vao_facing *facing = &suspect->mesh->pieces->pieces[suspect->piece].facing;
    double scale = cbrt(fabs(vao_determinant(&part->transform)));
    sheet tried = {survey,
                   part,
                   suspect->mesh->pieces,
                   vao_triangles_of(suspect),
                   (float)(scale * sqrt(facing->area)),
                   vao_flatness(facing) > VAO_FLAT_SHEET};
    verdict->card = stands_free(&tried);
    if (verdict->card && suspect->mesh->baked) {
        verdict->turned = back_is_more_open(&tried);
    }
}

bool vao_judge_sheets(vao_task *task, const vao_side_survey *survey) {
    return vao_for_each(task, survey->suspect_count, CHUNK, judge_suspect, (void *)survey);
}
