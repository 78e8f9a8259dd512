#include "duplicates.h"

#include <stdlib.h>

static int compare_places(const vao_placement *a, const vao_placement *b) {
    int order = (a->mesh > b->mesh) - (a->mesh < b->mesh);
    for (int entry = 0; order == 0 && entry < 12; entry++) {
        double difference = a->matrix[entry / 4][entry % 4] - b->matrix[entry / 4][entry % 4];
        order = (difference > 0) - (difference < 0);
    }
    return order;
}

static int by_place(const void *first, const void *second) {
    const vao_placement *a = *(const vao_placement *const *)first;
    const vao_placement *b = *(const vao_placement *const *)second;
    int order = compare_places(a, b);
    return order != 0 ? order : (a > b) - (a < b);
}

bool vao_drop_duplicate_casters(vao_task *task, vao_layout *layout) {
    vao_placement **sorted =
        (vao_placement **)VAO_NEW(task, vao_placement *, layout->scene.placement_count);
    if (!sorted) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        sorted[count] = &layout->placements[i];
        count += sorted[count]->casts == VAO_CASTS_EVERYBODY && sorted[count]->family == 0;
    }
    qsort((void *)sorted, count, sizeof *sorted, by_place);
    for (size_t i = 1; i < count; i++) {
        if (compare_places(sorted[i - 1], sorted[i]) == 0) {
            sorted[i]->casts = VAO_CASTS_NOBODY;
        }
    }
    vao_free(task, (void *)sorted);
    return true;
}
