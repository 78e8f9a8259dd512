#include "sides.h"

#include "geometry/opacity.h"
#include "verdicts.h"

#define LEAST_FLOOR 0.1 /* the fraction of its mesh's area that a floor has at least */

enum { LEAST_CARDS = 6 }; /* fewer free sheets are walls, roofs and the like */

/* The height of the piece's mean normal in the world, at unit length. */
static float rise_of(const vao_mesh_piece *piece, const vao_placement *placement) {
    vao_transform transform = vao_transform_of(placement->matrix);
    vec3 rows[3];
    vao_normal_rows(&transform, rows);
    const vao_facing *sums = &piece->facing;
    vec3 mean = {(float)(sums->normal[0] / sums->area), (float)(sums->normal[1] / sums->area),
                 (float)(sums->normal[2] / sums->area)};
    return unit_or(vao_rows_times(rows, mean), (vec3){0}).z;
}

static bool is_hollow(const vao_mesh_piece *piece) {
    return !piece->culled && vao_piece_side(piece) < 0;
}

static bool is_cut_out(const vao_pieces *pieces, const vao_mesh *mesh, size_t piece) {
    uint32_t triangle = pieces->triangles.members[pieces->triangles.starts[piece]];
    return !vao_is_opaque(&vao_material_of(mesh, triangle)->alpha);
}

/* A level sheet is a floor or a ceiling, and never a card. */
static vao_suspicion suspicion_of(const vao_mesh_sides *mesh, const vao_placement *placement,
                                  size_t number, size_t sheet_count) {
    const vao_pieces *pieces = mesh->pieces;
    const vao_mesh_piece *piece = &pieces->pieces[number];
    double flatness = vao_flatness(&piece->facing);
    if (piece->culled || !(flatness > VAO_CARD_FLATNESS)) {
        return is_hollow(piece) ? VAO_HOLLOW : VAO_AS_WOUND;
    }
    float rise = rise_of(piece, placement);
    double of_area = piece->facing.area / pieces->pieces[pieces->count].facing.area;
    if (flatness > VAO_FLAT_SHEET && fabsf(rise) > VAO_FLAT_SHEET) {
        return mesh->baked && rise < 0 && of_area > LEAST_FLOOR ? VAO_UPSIDE_DOWN : VAO_AS_WOUND;
    }
    return (sheet_count >= LEAST_CARDS && of_area < 0.3) ||
                   (is_cut_out(pieces, placement->mesh, number) && fabsf(rise) < 0.5F)
               ? VAO_SHEET
               : VAO_AS_WOUND;
}

/* Lists the whole mesh last, so that its verdict overrules those of its pieces. */
static void list_suspects(vao_side_survey *survey, const vao_mesh_sides *mesh,
                          const vao_placement *placement) {
    const vao_pieces *pieces = mesh->pieces;
    size_t sheet_count = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        sheet_count += vao_flatness(&pieces->pieces[i].facing) > VAO_CARD_FLATNESS;
    }
    for (uint32_t i = 0; i <= pieces->count; i++) {
        vao_suspicion *suspicion = &mesh->verdicts[i].suspicion;
        if (i < pieces->count) {
            *suspicion = suspicion_of(mesh, placement, i, sheet_count);
        } else if (pieces->count > 1 && is_hollow(&pieces->pieces[i])) {
            *suspicion = VAO_HOLLOW;
        }
        if (*suspicion != VAO_AS_WOUND) {
            survey->suspects[survey->suspect_count++] = (vao_suspect){.mesh = mesh, .piece = i};
        }
    }
}

static bool open_survey(vao_task *task, const vao_layout *layout, vao_side_survey *survey) {
    size_t total = 0;
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        total += layout->shapes[mesh].pieces.count + 1;
    }
    survey->meshes = VAO_ZEROS(task, vao_mesh_sides, layout->scene.mesh_count);
    survey->suspects = VAO_NEW(task, vao_suspect, total);
    vao_verdict *verdicts = VAO_ZEROS(task, vao_verdict, total);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        survey->meshes[mesh].pieces = &layout->shapes[mesh].pieces;
    }
    for (int baked = 1; baked >= 0; baked--) {
        for (uint32_t i = 0; i < layout->scene.placement_count; i++) {
            const vao_placement *placement = &layout->placements[i];
            vao_mesh_sides *mesh = &survey->meshes[placement->mesh - layout->meshes];
            if (placement->baked == baked && mesh->pieces->count > 0 && !mesh->verdicts) {
                *mesh = (vao_mesh_sides){mesh->pieces, verdicts, i, baked};
                verdicts += mesh->pieces->count + 1;
                list_suspects(survey, mesh, placement);
            }
        }
    }
    return true;
}

static bool judge_suspects(vao_task *task, vao_layout *layout, const vao_options *options,
                           vao_side_survey *survey) {
    bool *probed = VAO_ZEROS(task, bool, layout->scene.placement_count);
    for (size_t i = 0; probed && i < survey->suspect_count; i++) {
        probed[survey->suspects[i].mesh->placement] = true;
    }
    if (!probed || !vao_probing_open(task, layout, probed, options, &survey->probing) ||
        !vao_judge_solids(task, survey) || !vao_judge_sheets(task, survey)) {
        return false;
    }
    vao_probing_close(task, &survey->probing);
    return true;
}

static bool turn_triangles(vao_task *task, const uint8_t *flags, vao_mesh *mesh) {
    uint32_t *turned = VAO_NEW(task, uint32_t, 3 * mesh->triangle_count);
    for (size_t i = 0; turned && i < mesh->triangle_count; i++) {
        for (size_t k = 0; k < 3; k++) {
            turned[3 * i + k] = mesh->triangles[3 * i + (flags[i] & VAO_TURNED ? (3 - k) % 3 : k)];
        }
    }
    mesh->triangles = turned;
    return turned != NULL;
}

/* Normals tell which corners share a value, so they must be on the side that is baked. */
static bool turn_normals(vao_task *task, vao_mesh *mesh) {
    float *normals = VAO_ZEROS(task, float, 3 * mesh->corner_count);
    if (!normals) {
        return false;
    }
    /* Each corner's first number sums its agreement with its faces, until it is overwritten. */
    float *agreements = normals;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        vec3 points[3];
        vao_mesh_points(mesh, i, points);
        vec3 normal = vao_area_normal(points);
        for (const uint32_t *corner = &mesh->triangles[3 * i]; corner < &mesh->triangles[3 * i + 3];
             corner++) {
            agreements[3 * (size_t)*corner] += dot(normal, vao_vector_at(mesh->normals, *corner));
        }
    }
    for (size_t corner = 0; corner < mesh->corner_count; corner++) {
        vec3 normal = vao_vector_at(mesh->normals, corner);
        normal = scaled(normal, agreements[3 * corner] < 0 ? -1 : 1);
        memcpy(&normals[3 * corner], &normal, sizeof normal);
    }
    mesh->normals = normals;
    return true;
}

/* A card that bulges may be a cap, such as a brick on a wall, which does bury what it covers. */
static bool is_thin(const vao_mesh_sides *sides, const vao_mesh *mesh, size_t piece) {
    return sides->verdicts[piece].card &&
           (vao_flatness(&sides->pieces->pieces[piece].facing) > VAO_THIN_FLATNESS ||
            is_cut_out(sides->pieces, mesh, piece));
}

static bool apply_verdicts(vao_task *task, const vao_mesh_sides *sides, vao_mesh *mesh,
                           vao_shape *shape, vao_findings *found) {
    const vao_pieces *pieces = sides->pieces;
    for (size_t piece = 0; piece < pieces->count; piece++) {
        const vao_verdict *verdict = &sides->verdicts[piece];
        const uint8_t thin = is_thin(sides, mesh, piece) ? VAO_THIN : 0;
        vao_members triangles = vao_members_of(&pieces->triangles, piece);
        for (const uint32_t *next = triangles.first; next < triangles.end; next++) {
            bool turned = verdict->turned != ((pieces->marks[*next] & VAO_REVERSED) != 0);
            *(verdict->card ? &found->turned_cards : &found->turned) |= turned;
            if ((turned || thin) &&
                !vao_flag_triangle(task, mesh, shape, *next, thin | (turned ? VAO_TURNED : 0))) {
                return false;
            }
        }
    }
    return !(shape->any_flags & VAO_TURNED) ||
           (turn_triangles(task, shape->flags, mesh) &&
            (!sides->baked || !mesh->normals || turn_normals(task, mesh)));
}

bool vao_choose_sides(vao_task *task, vao_layout *layout, double distance,
                      const vao_lighting *lighting, const vao_options *options) {
    vao_side_survey survey = {.lighting = lighting, .distance = distance};
    vao_findings *found = VAO_ZEROS(task, vao_findings, layout->scene.mesh_count);
    if (!open_survey(task, layout, &survey) ||
        (survey.suspect_count > 0 && !judge_suspects(task, layout, options, &survey))) {
        return false;
    }
    uint8_t changed = 0;
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        if (!apply_verdicts(task, &survey.meshes[mesh], &layout->meshes[mesh],
                            &layout->shapes[mesh], &found[mesh])) {
            return false;
        }
        changed |= layout->shapes[mesh].any_flags & (VAO_TURNED | VAO_THIN);
    }
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        const vao_findings *of_mesh = &found[placement->mesh - layout->meshes];
        placement->findings->turned = placement->baked && of_mesh->turned;
        placement->findings->turned_cards = placement->baked && of_mesh->turned_cards;
    }
    return vao_apply_flags(task, layout, options, changed);
}
