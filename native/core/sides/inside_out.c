/* A solid that is inside out and a room are the same shape. What tells them apart is what stands in
 * them, and what lies behind their faces. */
#include "verdicts.h"

/* These are fractions of the rays from one side of a piece. */
#define MOST_LEAKS 0.05F  /* those that leave it through its openings */
#define MOST_LINING 0.05F /* those that meet other surfaces within it, such as a room's floor */
#define MOST_VOID 0.02F   /* those that see a level from behind */
#define CAVITY 0.9F       /* those that end inside a solid */

enum {
    CHUNK = 4,
    CONTENT_SLICES = 16, /* the threads take a part's pieces in this many slices */
    LEAST_SPOTS = 6,
    MOST_SPOTS = 64,
    MOST_BOXES = 200,
    CONTENT_SPOTS = 8,
    CONTENT_PIECES = 100000 /* about this many pieces are tried, over all parts */
};

/* Fractions of the rays from one side. Those that end on the suspect itself are in none. */
typedef struct {
    float escaped, leaked;
    float fronts, backs, backs_of_open;
} tally;

typedef struct {
    const vao_side_survey *survey;
    const vao_suspect *suspect;
    const vao_part *part;
    vao_region region;
    tally sides[2]; /* the front, and the back */
} examination;

static bool is_solid(const vao_mesh_piece *piece) {
    return vao_piece_side(piece) > 0;
}

static bool is_watertight(const vao_mesh_piece *piece) {
    return piece->rim * piece->rim < 0.01 * piece->facing.area;
}

static bool is_within(const vao_region *region, vec3 point) {
    return distance_to_box(point, region->low, region->high) <
           0.01F * length(subtract(region->high, region->low));
}

static void add_fan(examination *exam, uint32_t triangle, uint32_t spot, bool back, float weight) {
    const vao_probing *probing = &exam->survey->probing;
    const vao_mesh_sides *mesh = exam->suspect->mesh;
    vao_facet facet = vao_side_of(exam->survey, exam->part, mesh->pieces, triangle, back);
    vao_fan fan;
    vao_sight sight;
    vao_sample_fan(&probing->rays, &facet, spot, &fan);
    fan.end = INFINITY;
    vao_look(&probing->tracer, exam->part, &fan, VAO_LOOK_FIRST_SURFACES, &sight);
    tally *sums = &exam->sides[back];
    sums->escaped += weight * (float)vao_ray_count(fan.live & ~sight.stopped);
    for (uint32_t rays = sight.stopped; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        vao_sighting seen = vao_sighting_of(exam->survey, &sight, ray);
        bool whole = exam->suspect->piece == mesh->pieces->count;
        if (seen.part == exam->part && (whole || seen.piece == exam->suspect->piece)) {
            continue;
        }
        bool settled = seen.mesh->verdicts && seen.mesh->verdicts[seen.piece].settled;
        seen.back ^= settled;
        bool in_solid = seen.back && (settled || !seen.mesh->verdicts ||
                                      is_solid(&seen.mesh->pieces->pieces[seen.piece]));
        vec3 point = along(fan.origin, vao_direction(&fan.directions, ray), sight.distance[ray]);
        sums->leaked += !in_solid && !is_within(&exam->region, point) ? weight : 0;
        sums->backs_of_open += seen.back && !in_solid ? weight : 0;
        *(seen.back ? &sums->backs : &sums->fronts) += weight;
    }
}

/* Looks to both sides of a suspect, from spots that are spread evenly by area. */
static examination examine(const vao_side_survey *survey, const vao_suspect *suspect,
                           uint32_t spots) {
    const vao_part *part = survey->probing.parts[suspect->mesh->placement];
    examination exam = {survey, suspect, part,
                        .region = vao_measure_region(survey->probing.stage, part,
                                                     vao_triangles_of(suspect),
                                                     suspect->mesh->pieces->marks, spots)};
    for (uint32_t spot = 0; spot < exam.region.spot_count; spot++) {
        add_fan(&exam, exam.region.spots[spot], spot, false, 1 / (float)(spots * VAO_FAN));
        add_fan(&exam, exam.region.spots[spot], spot, true, 1 / (float)(spots * VAO_FAN));
    }
    return exam;
}

static bool is_inside_out(const examination *exam, const vao_mesh_piece *piece) {
    const tally *front = &exam->sides[0];
    const tally *back = &exam->sides[1];
    bool is_cavity = back->backs - back->backs_of_open >= CAVITY;
    if (is_cavity || is_watertight(piece)) {
        return !is_cavity;
    }
    /* Props often have no bottom, and rooms never lack a floor to stand on. */
    float no_bottom = greater((float)(-exam->region.normal.z / exam->region.area), 0);
    return front->escaped + front->leaked <= MOST_LEAKS + 1.1F * no_bottom &&
           back->backs_of_open <= back->fronts + MOST_VOID &&
           (front->fronts <= MOST_LINING || back->fronts > 0);
}

/* A floor that faces down has nothing under it, and things standing on it in the open. */
static bool is_upside_down(const examination *exam) {
    const tally *front = &exam->sides[0];
    const tally *back = &exam->sides[1];
    return front->fronts + front->backs == 0 && back->fronts > 4 * back->backs &&
           back->escaped > 0.25F;
}

static void judge_suspect(void *context, size_t index) {
    const vao_side_survey *survey = context;
    vao_suspect *suspect = &survey->suspects[index];
    vao_verdict *verdict = &suspect->mesh->verdicts[suspect->piece];
    if (verdict->turned || verdict->occupied) {
        return;
    }
    if (verdict->suspicion == VAO_HOLLOW) {
        size_t spots = LEAST_SPOTS + vao_member_count(vao_triangles_of(suspect)) / 8;
        examination exam = examine(survey, suspect, (uint32_t)fewer(spots, MOST_SPOTS));
        verdict->turned = is_inside_out(&exam, &suspect->mesh->pieces->pieces[suspect->piece]);
        suspect->low = exam.region.low;
        suspect->high = exam.region.high;
    } else if (verdict->suspicion == VAO_UPSIDE_DOWN) {
        examination exam = examine(survey, suspect, MOST_SPOTS);
        verdict->turned = is_upside_down(&exam);
    }
}

static bool seems_inside_out(const vao_mesh_sides *mesh, uint32_t piece) {
    if (!mesh->verdicts) {
        return false;
    }
    const vao_verdict *verdict = &mesh->verdicts[piece];
    return (verdict->turned && verdict->suspicion == VAO_HOLLOW) ||
           mesh->verdicts[mesh->pieces->count].turned;
}

/* Whether a triangle comes near any of what seems inside out. With many of those, it may. */
static bool may_be_contained(const vao_side_survey *survey, const vec3 points[3]) {
    vec3 low = lowest(lowest(points[0], points[1]), points[2]);
    vec3 high = highest(highest(points[0], points[1]), points[2]);
    bool near = survey->hollow_count > MOST_BOXES;
    for (size_t i = 0; !near && i < survey->hollow_count; i++) {
        const vao_suspect *hollow = survey->hollows[i];
        vec3 gap = highest(subtract(hollow->low, high), subtract(low, hollow->high));
        near = greater(gap.x, greater(gap.y, gap.z)) <
               0.25F * largest_coordinate(subtract(hollow->high, hollow->low));
    }
    return near;
}

/* Marks what these triangles stand in. A small thing is easily missed from the walls, so the rays
 * start from the thing. One that also shows outside is only stuck in a solid. */
static void find_containers(const vao_side_survey *survey, const vao_part *part,
                            const vao_mesh_sides *mesh, const uint32_t *triangles, size_t count,
                            bool solid) {
    vao_sighting containers[CONTENT_SPOTS * VAO_FAN];
    size_t container_count = 0;
    uint32_t spots = 0;
    uint32_t outside = 0;
    for (uint32_t spot = 0; spot < CONTENT_SPOTS && 2 * outside < CONTENT_SPOTS; spot++) {
        uint32_t place = (uint32_t)((2 * spot + 1) * count / (2 * (size_t)CONTENT_SPOTS));
        vao_facet facet =
            vao_side_of(survey, part, mesh->pieces, triangles ? triangles[place] : place, false);
        if (spot == 0 && !may_be_contained(survey, facet.points)) {
            return;
        }
        /* A face that looks down may be sunk into the floor. */
        if (facet.frame.z.z < -0.3F) {
            continue;
        }
        vao_fan fan;
        vao_sight sight;
        vao_sample_fan(&survey->probing.rays, &facet, spot, &fan);
        fan.end = INFINITY;
        vao_look(&survey->probing.tracer, part, &fan, VAO_LOOK_FIRST_SURFACES, &sight);
        size_t earlier = container_count;
        uint32_t rays_out = vao_ray_count(fan.live & ~sight.stopped);
        for (uint32_t rays = sight.stopped; rays; rays &= rays - 1) {
            vao_sighting seen = vao_sighting_of(survey, &sight, vao_first_ray(rays));
            if (seems_inside_out(seen.mesh, seen.piece) && (solid || seen.part != part)) {
                containers[container_count] = seen;
                container_count += !seen.back;
                rays_out += seen.back;
            }
        }
        spots++;
        outside += rays_out > VAO_FAN / 2 || container_count - earlier < VAO_FAN / 8;
    }
    for (size_t i = 0; 2 * outside < spots && i < container_count; i++) {
        const vao_mesh_sides *container = containers[i].mesh;
        container->verdicts[containers[i].piece].occupied = true;
        container->verdicts[container->pieces->count].occupied = true;
    }
}

static void find_contents(void *context, size_t item) {
    const vao_side_survey *survey = context;
    const vao_stage *stage = survey->probing.stage;
    const vao_part *part = &stage->parts[item / CONTENT_SLICES];
    uint32_t slice = item % CONTENT_SLICES;
    size_t triangle_count = part->placement->mesh->triangle_count;
    const vao_mesh_sides *mesh = &survey->meshes[part->shape - stage->shapes];
    const vao_pieces *pieces = mesh->pieces;
    if (slice == 0 && !mesh->verdicts && triangle_count > 0) {
        find_containers(survey, part, mesh, NULL, triangle_count, false);
    }
    uint32_t step = (uint32_t)(pieces->count * stage->part_count / CONTENT_PIECES + 1);
    for (uint32_t piece = slice * step; piece < pieces->count; piece += CONTENT_SLICES * step) {
        const uint32_t *starts = &pieces->triangles.starts[piece];
        bool solid = is_solid(&pieces->pieces[piece]);
        if (solid || !seems_inside_out(mesh, piece)) {
            find_containers(survey, part, mesh, pieces->triangles.members + starts[0],
                            starts[1] - starts[0], solid);
        }
    }
}

/* For light, what has a lamp in it or glows itself is a room, even if it is empty. */
static void find_lit_rooms(const vao_side_survey *survey) {
    for (size_t i = 0; survey->lighting && i < survey->hollow_count; i++) {
        const vao_suspect *hollow = survey->hollows[i];
        bool lit = vao_mesh_emits(survey->probing.parts[hollow->mesh->placement]->placement->mesh);
        for (size_t lamp = 0; !lit && lamp < survey->lighting->lamp_count; lamp++) {
            const vao_lamp *source = &survey->lighting->lamps[lamp];
            const double world[3] = {source->matrix[0][3], source->matrix[1][3],
                                     source->matrix[2][3]};
            vec3 place = vao_stage_point(survey->probing.stage, world);
            lit = source->kind != VAO_LAMP_SUN &&
                  distance_to_box(place, hollow->low, hollow->high) == 0;
        }
        hollow->mesh->verdicts[hollow->piece].occupied |= lit;
        hollow->mesh->verdicts[hollow->mesh->pieces->count].occupied |= lit;
    }
}

/* A mesh that is inside out as a whole takes along the pieces that are too open to tell. */
static void follow_whole(const vao_mesh_sides *mesh) {
    for (size_t i = 0; i < mesh->pieces->count; i++) {
        const vao_mesh_piece *piece = &mesh->pieces->pieces[i];
        bool has_small_rim = piece->rim * piece->rim < 0.5 * piece->facing.area;
        mesh->verdicts[i].turned = mesh->verdicts[i].settled = !(is_solid(piece) && has_small_rim);
    }
}

static bool judge_round(vao_task *task, vao_side_survey *survey) {
    survey->hollow_count = 0;
    const vao_suspect *end = survey->suspects + survey->suspect_count;
    if (!vao_for_each(task, survey->suspect_count, CHUNK, judge_suspect, survey)) {
        return false;
    }
    for (const vao_suspect *suspect = survey->suspects; suspect < end; suspect++) {
        const vao_verdict *verdict = &suspect->mesh->verdicts[suspect->piece];
        survey->hollows[survey->hollow_count] = suspect;
        survey->hollow_count +=
            verdict->turned && !verdict->settled && verdict->suspicion == VAO_HOLLOW;
    }
    find_lit_rooms(survey);
    if (survey->hollow_count > 0 &&
        !vao_for_each(task, survey->probing.stage->part_count * CONTENT_SLICES, 1, find_contents,
                      survey)) {
        return false;
    }
    for (const vao_suspect *suspect = survey->suspects; suspect < end; suspect++) {
        vao_verdict *verdict = &suspect->mesh->verdicts[suspect->piece];
        verdict->turned &= verdict->settled || !verdict->occupied;
        verdict->settled = verdict->turned;
        if (verdict->turned && suspect->piece == suspect->mesh->pieces->count) {
            follow_whole(suspect->mesh);
        }
    }
    return true;
}

/* In a model that is all inside out, open parts see each other's backs as a level's rooms do. They
 * get a second round, once the closed ones are turned. */
bool vao_judge_solids(vao_task *task, vao_side_survey *survey) {
    survey->hollows =
        (const vao_suspect **)VAO_NEW(task, const vao_suspect *, survey->suspect_count);
    return survey->hollows && judge_round(task, survey) &&
           (survey->hollow_count == 0 || judge_round(task, survey));
}
