/* Modifiers change which edges are hard. Smooth by Angle and Edge Split harden those of a smooth
 * source, and Subdivision rounds off those of a flat one, where a jump in the values is a seam. */
#include "transfer.h"

#include "base/grouping.h"

/* In a rounded vertex, each face's normal is within this cosine of the mean. */
#define ROUNDED 0.8F
#define NONE UINT32_MAX

/* For a source corner, this is the first shown corner that is a plain copy of it. */
typedef struct {
    uint32_t corner;
    bool subdivided;
} shown_copy;

static uint32_t corner_at(const vao_carrying *carry, uint32_t face, vec3 place) {
    const uint32_t *starts = &carry->origin->face_starts[face];
    for (uint32_t corner = starts[0]; corner < starts[1]; corner++) {
        if (largest_coordinate(subtract(vao_source_point(carry, corner), place)) == 0) {
            return corner;
        }
    }
    return NONE;
}

static void find_copies(const vao_carrying *carry, shown_copy *copies) {
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        if (triangle % VAO_CARRY_CHUNK == 0 && !vao_task_continues(carry->task)) {
            return;
        }
        uint32_t face = carry->faces[triangle];
        if (face == VAO_NO_FACE || vao_face_size(carry->origin, face) > VAO_POLYGON_CORNERS) {
            continue;
        }
        const uint32_t *shown = carry->corners[triangle].of;
        uint32_t found[3];
        bool subdivided = false;
        for (int k = 0; k < 3; k++) {
            found[k] = corner_at(carry, face, carry->places[shown[k]]);
            subdivided |= found[k] == NONE;
        }
        for (int k = 0; k < 3; k++) {
            if (found[k] != NONE && copies[found[k]].corner == NONE) {
                copies[found[k]] = (shown_copy){shown[k], subdivided};
            }
        }
    }
}

static vec3 shown_normal(const vao_mesh *shown, shown_copy copy) {
    return unit_or(vao_vector_at(shown->normals, copy.corner), (vec3){0});
}

static vec3 shown_point(const vao_mesh *shown, shown_copy copy) {
    return vao_vector_at(shown->positions, shown->corner_vertices[copy.corner]);
}

/* Shown normals can be compared only where the vertex is still one point, as it is not under
 * Bevel. Elsewhere the source's stay, and this returns false. */
static bool take_shown_normals(vao_carrying *carry, const shown_copy *copies,
                               const uint32_t *corners, size_t count) {
    const vao_mesh *shown = carry->placement->mesh;
    if (!shown->normals) {
        return false;
    }
    vec3 mean = {0};
    for (size_t i = 0; i < count; i++) {
        shown_copy copy = copies[corners[i]];
        if (copy.corner == NONE || length(subtract(shown_point(shown, copy),
                                                   shown_point(shown, copies[corners[0]]))) > 0) {
            return false;
        }
        mean = add(mean, shown_normal(shown, copy));
    }
    mean = unit_or(mean, (vec3){0});
    bool rounded = true;
    for (size_t i = 0; i < count; i++) {
        shown_copy copy = copies[corners[i]];
        rounded &= copy.subdivided && dot(shown_normal(shown, copy), mean) > ROUNDED;
    }
    for (size_t i = 0; i < count; i++) {
        carry->source.normals[corners[i]] =
            rounded ? mean : shown_normal(shown, copies[corners[i]]);
    }
    return count > 0;
}

bool vao_land_source(vao_carrying *carry, vec3 *positions, vec3 *normals) {
    const vao_counts *counts = &carry->source.baked;
    shown_copy *copies = VAO_NEW(carry->task, shown_copy, counts->corners);
    vao_groups fans;
    if (!copies || !vao_group_by_key(carry->task, carry->source.corner_vertices, counts->corners,
                                     counts->vertices, &fans)) {
        return false;
    }
    for (size_t corner = 0; corner < counts->corners; corner++) {
        copies[corner] = (shown_copy){.corner = NONE};
    }
    find_copies(carry, copies);
    for (size_t vertex = 0; vertex < counts->vertices; vertex++) {
        const uint32_t *corners = fans.members + fans.starts[vertex];
        size_t count = fans.starts[vertex + 1] - fans.starts[vertex];
        positions[vertex] = take_shown_normals(carry, copies, corners, count)
                                ? shown_point(carry->placement->mesh, copies[corners[0]])
                                : vao_vector_at(carry->origin->source->positions, vertex);
    }
    memcpy(normals, carry->source.normals, counts->corners * sizeof(vec3));
    vao_groups_free(carry->task, &fans);
    vao_free(carry->task, copies);
    return vao_task_continues(carry->task);
}
