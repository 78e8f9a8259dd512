/* A face that disagrees with its neighbours follows its piece. But in a level, a ledge may share
 * its edges with a wall that it has nothing to do with, and is right as it is wound. */
#include "side_survey.h"

enum { CHUNK = 256 };

typedef struct {
    const vao_side_survey *survey;
    const vao_part *part;
    bool *stays; /* one per triangle */
} inspection;

/* From a face that is truly flipped, rays end on backs or escape. They meet no sides that show. */
static void inspect_face(void *context, size_t index) {
    const inspection *inspect = context;
    const vao_probing *probing = &inspect->survey->probing;
    const uint32_t triangle = (uint32_t)index;
    if (!(inspect->part->shape->pieces.marks[triangle] & VAO_REVERSED)) {
        return;
    }
    const vao_lookout lookout = {
        &probing->tracer,
        &probing->rays,
        {.part = inspect->part},
        vao_measure_region(probing->stage, inspect->part, (vao_members){&triangle, &triangle + 1}),
        (float)(inspect->survey->distance * probing->stage->scale),
        .sees_itself = true};
    vao_view wound = {0};
    vao_view shown = {0};
    do {
        vao_look_out(&lookout, true, &wound);
        if (wound.fronts <= wound.backs) {
            return;
        }
        vao_look_out(&lookout, false, &shown);
    } while (wound.fans < VAO_LEAST_FANS);
    inspect->stays[triangle] = wound.open > VAO_MAJORITY * shown.open;
}

bool vao_keep_odd_faces(vao_task *task, const vao_side_survey *survey, const vao_part *part) {
    const size_t count = part->placement->mesh->triangle_count;
    inspection inspect = {survey, part, VAO_ZEROS(task, bool, count)};
    if (!vao_for_each(task, count, CHUNK, inspect_face, &inspect)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        part->shape->pieces.marks[i] ^= inspect.stays[i] ? VAO_REVERSED : 0;
    }
    vao_free(task, inspect.stays);
    return true;
}
