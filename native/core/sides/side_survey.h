/* What the files of this folder share. */
#ifndef VAO_SIDE_SURVEY_H
#define VAO_SIDE_SURVEY_H

#include "base/tuning.h"
#include "survey/exposure.h"

/* A piece whose side is in doubt, where the placement that decides for its mesh stands. */
typedef struct {
    const vao_placement *placement;
    const vao_part *part;
    uint32_t number;
    vao_verdict *verdict;
    bool may_be_card;
    bool is_upright; /* it is a partition, if it stands on something */
    bool is_built;   /* it looks like a floor, a ceiling or a partition */
    vec3 low, high;  /* a box round it in the stage, once it is turning */
} vao_suspect;

typedef struct {
    vao_probing probing;
    /* These are in the order of their meshes, and a whole mesh follows its pieces. */
    vao_suspect *suspects;
    size_t suspect_count;
    const vao_lighting *lighting; /* null unless light is baked */
    float world;     /* a light that is brighter than this stands out from the world's */
    double distance; /* no ray of the bake is longer than this */
} vao_side_survey;

/* Returns the first suspect that is not of the same mesh. */
static inline vao_suspect *vao_end_of_mesh(vao_suspect *first, const vao_suspect *end) {
    vao_suspect *next = first;
    while (next < end && next->placement == first->placement) {
        next++;
    }
    return next;
}

static inline vao_lookout vao_lookout_of(const vao_side_survey *survey,
                                         const vao_suspect *suspect) {
    return vao_lookout_on(&survey->probing.tracer, &survey->probing.rays,
                          (vao_part_piece){suspect->part, suspect->number});
}

/* cards.c. The first finds the cards, and the second gives each its more open side. */
bool vao_find_cards(vao_task *task, const vao_side_survey *survey);
bool vao_turn_cards(vao_task *task, const vao_side_survey *survey);

/* turning.c. Turns the other suspects where only their backs can be seen. */
bool vao_turn_pieces(vao_task *task, const vao_side_survey *survey);

/* odd_faces.c. Takes the mark VAO_REVERSED off the part's faces that are right as they are wound.
 */
bool vao_keep_odd_faces(vao_task *task, const vao_side_survey *survey, const vao_part *part);

/* rooms.c. The first marks as occupied what holds furniture or a lamp, among the suspects that are
 * turning. The second turns inward the shells that shut in all the light. */
bool vao_find_occupants(vao_task *task, const vao_side_survey *survey);
void vao_turn_lit_shells(const vao_side_survey *survey);

#endif
