/* What the files of this folder share. */
#ifndef VAO_VERDICTS_H
#define VAO_VERDICTS_H

#include "base/tuning.h"
#include "survey/probing.h"

/* What a piece may be, by its shape alone. */
typedef enum { VAO_AS_WOUND, VAO_HOLLOW, VAO_UPSIDE_DOWN, VAO_SHEET } vao_suspicion;

typedef struct {
    vao_suspicion suspicion;
    bool turned, card;
    bool settled;         /* an earlier round turned it */
    atomic_bool occupied; /* something stands in it */
} vao_verdict;

typedef struct {
    const vao_pieces *pieces;
    vao_verdict *verdicts; /* one per piece, and then one for the whole mesh; null with no pieces */
    uint32_t placement;    /* the placement that rays start from */
    bool baked;
} vao_mesh_sides;

typedef struct {
    const vao_mesh_sides *mesh;
    uint32_t piece; /* the count of pieces stands for the whole mesh */
    vec3 low, high; /* a box round it in the stage, once it is found to be hollow */
} vao_suspect;

typedef struct {
    vao_probing probing;
    vao_mesh_sides *meshes; /* one per mesh of the layout */
    vao_suspect *suspects;
    size_t suspect_count;
    const vao_suspect *
        *hollows; /* the suspects that are inside out, unless something stands in them */
    size_t hollow_count;
    const vao_lighting *lighting; /* null unless light is baked */
    double distance;              /* no ray of the bake is longer than this */
} vao_side_survey;

/* The triangles of a suspect. */
static inline vao_members vao_triangles_of(const vao_suspect *suspect) {
    const vao_groups *by_piece = &suspect->mesh->pieces->triangles;
    return suspect->piece < suspect->mesh->pieces->count
               ? vao_members_of(by_piece, suspect->piece)
               : (vao_members){by_piece->members,
                               by_piece->members + by_piece->starts[suspect->piece]};
}

/* What stops a ray. */
typedef struct {
    const vao_part *part;
    const vao_mesh_sides *mesh;
    uint32_t piece; /* 0 if the mesh has no verdicts */
    bool back;      /* the ray meets the piece's back, with its reversed triangles put right */
} vao_sighting;

static inline vao_sighting vao_sighting_of(const vao_side_survey *survey, const vao_sight *sight,
                                           int ray) {
    vao_surface surface = sight->surfaces[ray];
    const vao_part *part = &survey->probing.stage->parts[surface.part];
    const vao_mesh_sides *mesh = &survey->meshes[part->shape - survey->probing.stage->shapes];
    vao_sighting seen = {part, mesh, 0, sight->back >> ray & 1};
    if (mesh->verdicts) {
        seen.piece = mesh->pieces->numbers[surface.triangle];
        seen.back ^= (mesh->pieces->marks[surface.triangle] & VAO_REVERSED) != 0;
    }
    return seen;
}

/* A triangle of a part's mesh, ready to be sampled on its piece's front or back. */
static inline vao_facet vao_side_of(const vao_side_survey *survey, const vao_part *part,
                                    const vao_pieces *pieces, uint32_t triangle, bool back) {
    bool reversed = pieces->marks && pieces->marks[triangle] & VAO_REVERSED;
    return vao_mesh_facet(&survey->probing.rays, part, triangle, reversed != back);
}

/* inside_out.c. Sets `turned` of the suspects that are hollow or upside down, and of the pieces of
 * a mesh that is turned as a whole. */
bool vao_judge_solids(vao_task *task, vao_side_survey *survey);

/* cards.c. Sets `card` and `turned` of the sheets, once the solids are settled. */
bool vao_judge_sheets(vao_task *task, const vao_side_survey *survey);

#endif
