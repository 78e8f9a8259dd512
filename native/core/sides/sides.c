#include "sides.h"

#include "geometry/opacity.h"
#include "side_survey.h"

static bool is_cut_out(const vao_pieces *pieces, const vao_mesh *mesh, size_t piece) {
    uint32_t triangle = pieces->triangles.members[pieces->triangles.starts[piece]];
    return !vao_is_opaque(&vao_material_of(mesh, triangle)->alpha);
}

static bool holds_a_lamp(const vao_lighting *lighting, const vao_box *box) {
    for (size_t i = 0; lighting && i < lighting->lamp_count; i++) {
        const double (*matrix)[4] = lighting->lamps[i].matrix;
        const vao_box lamp = {{{matrix[0][3], matrix[1][3], matrix[2][3]},
                               {matrix[0][3], matrix[1][3], matrix[2][3]}}};
        if (vao_box_gap(&lamp, box) == 0) {
            return true;
        }
    }
    return false;
}

/* Lists the pieces of a mesh that are not culled, and returns whether their shapes leave any doubt.
 * Most meshes leave none, and a scene of those needs no rays. */
static bool list_suspects(vao_side_survey *survey, const vao_placement *placement,
                          const vao_shape *shape) {
    const vao_pieces *pieces = &shape->pieces;
    const vao_transform transform = vao_transform_of(placement->matrix);
    vec3 rows[3];
    vao_normal_rows(&transform, rows);
    size_t sheets = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        sheets += vao_flatness(&pieces->pieces[i].facing) > VAO_CARD_FLATNESS;
    }
    bool doubt = pieces->any_reversed;
    for (uint32_t i = 0; i < pieces->count + (pieces->count > 1); i++) {
        const vao_mesh_piece *piece = &pieces->pieces[i];
        vao_verdict *verdict = &shape->verdicts[i];
        verdict->side = (int8_t)vao_piece_side(piece);
        if (piece->culled || !(piece->facing.area > 0)) {
            continue;
        }
        const double flatness = vao_flatness(&piece->facing);
        const float rise = vao_rise(&piece->facing, rows);
        bool is_flat = flatness > VAO_FLAT_SHEET && i < pieces->count;
        bool is_level = is_flat && fabsf(rise) > VAO_FLAT_SHEET;
        bool is_upright = is_flat && fabsf(rise) < 0.01F && sheets < VAO_LEAST_UPRIGHT_CARDS &&
                          !is_cut_out(pieces, placement->mesh, i);
        bool is_small =
            piece->facing.area < VAO_LARGEST_CARD * pieces->pieces[pieces->count].facing.area;
        bool may_be_card = i < pieces->count && flatness > VAO_CARD_FLATNESS &&
                           ((sheets >= VAO_LEAST_CARDS && is_small) ||
                            (is_cut_out(pieces, placement->mesh, i) && fabsf(rise) < 0.5F));
        verdict->settled = verdict->side == 0 && pieces->count == 1 && rise > -VAO_LEVEL;
        doubt |= may_be_card || (verdict->side <= 0 && !verdict->settled && i < pieces->count);
        survey->suspects[survey->suspect_count++] =
            (vao_suspect){placement, .number = i, verdict, may_be_card, is_upright, is_level};
    }
    return doubt;
}

/* Returns the placements that rays must start from, or null if there are none. The first baked
 * placement of a mesh decides for all. */
static const bool *open_survey(vao_task *task, const vao_layout *layout, vao_side_survey *survey) {
    size_t total = 0;
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        total += layout->shapes[mesh].pieces.count + 1;
    }
    survey->suspects = VAO_NEW(task, vao_suspect, total);
    vao_verdict *verdicts = VAO_ZEROS(task, vao_verdict, total);
    bool *probed = VAO_ZEROS(task, bool, layout->scene.placement_count);
    bool any = false;
    for (int baked = 1; baked >= 0 && vao_task_continues(task); baked--) {
        for (size_t i = 0; i < layout->scene.placement_count; i++) {
            const vao_placement *placement = &layout->placements[i];
            vao_shape *shape = vao_shape_of(layout, placement);
            if (placement->baked == baked && shape->pieces.count > 0 && !shape->verdicts) {
                shape->verdicts = verdicts;
                verdicts += shape->pieces.count + 1;
                any |= probed[i] = list_suspects(survey, placement, shape) ||
                                   (baked && holds_a_lamp(survey->lighting, &layout->boxes[i]));
            }
        }
    }
    return any ? probed : NULL;
}

static bool judge_suspects(vao_task *task, vao_layout *layout, const bool *probed,
                           const vao_options *options, vao_side_survey *survey) {
    if (!vao_probing_open(task, layout, probed, options, &survey->probing)) {
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < survey->suspect_count; i++) {
        vao_suspect *suspect = &survey->suspects[kept];
        *suspect = survey->suspects[i];
        suspect->part = survey->probing.parts[suspect->placement - layout->placements];
        kept += suspect->part != NULL;
    }
    survey->suspect_count = kept;
    if (!vao_find_cards(task, survey) || !vao_turn_pieces(task, survey) ||
        !vao_turn_cards(task, survey)) {
        return false;
    }
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_part *part = survey->probing.parts[i];
        if (probed[i] && part && part->shape->pieces.any_reversed &&
            !vao_keep_odd_faces(task, survey, part)) {
            return false;
        }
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

static bool apply_verdicts(vao_task *task, vao_mesh *mesh, vao_shape *shape, vao_findings *found) {
    const vao_pieces *pieces = &shape->pieces;
    for (uint32_t piece = 0; shape->verdicts && piece < pieces->count; piece++) {
        const vao_verdict *verdict = &shape->verdicts[piece];
        /* A card that bulges may be a cap, such as a brick on a wall, which buries what it covers.
         */
        bool thin =
            verdict->card && (vao_flatness(&pieces->pieces[piece].facing) > VAO_THIN_FLATNESS ||
                              is_cut_out(pieces, mesh, piece));
        vao_members triangles = vao_piece_triangles(pieces, piece);
        for (const uint32_t *next = triangles.first; next < triangles.end; next++) {
            bool turned = verdict->turned != ((pieces->marks[*next] & VAO_REVERSED) != 0);
            *(verdict->card ? &found->turned_cards : &found->turned) |= turned;
            uint8_t flags = (thin ? VAO_THIN : 0) | (turned ? VAO_TURNED : 0);
            if (flags && !vao_flag_triangle(task, mesh, shape, *next, flags)) {
                return false;
            }
        }
    }
    shape->verdicts = NULL;
    return !(shape->any_flags & VAO_TURNED) || (turn_triangles(task, shape->flags, mesh) &&
                                                (!mesh->normals || turn_normals(task, mesh)));
}

bool vao_choose_sides(vao_task *task, vao_layout *layout, double distance,
                      const vao_lighting *lighting, float world, const vao_options *options) {
    vao_side_survey survey = {.lighting = lighting, .world = world, .distance = distance};
    vao_findings *found = VAO_ZEROS(task, vao_findings, layout->scene.mesh_count);
    const bool *probed = open_survey(task, layout, &survey);
    if (!vao_task_continues(task) ||
        (probed && !judge_suspects(task, layout, probed, options, &survey))) {
        return false;
    }
    uint8_t changed = 0;
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        if (!apply_verdicts(task, &layout->meshes[mesh], &layout->shapes[mesh], &found[mesh])) {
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
