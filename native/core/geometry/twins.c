#include "twins.h"

#include <stdlib.h>

typedef struct {
    uint32_t hash;
    vao_placement *placement;
} entry;

/* Sorts by hash, and puts baked placements first among those with equal hashes. */
static int in_order(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }
    int by_baking = b->placement->baked - a->placement->baked;
    return by_baking ? by_baking : (a->placement > b->placement) - (a->placement < b->placement);
}

static uint32_t hash_of(const vao_placement *placement) {
    const vao_mesh *mesh = placement->mesh;
    uint32_t hash =
        mix_bits((uint32_t)mesh->triangle_count, hash_point(vao_mesh_point(mesh, 0, 0)));
    for (int column = 0; column < 4; column++) {
        vec3 axis = {(float)placement->matrix[0][column], (float)placement->matrix[1][column],
                     (float)placement->matrix[2][column]};
        hash = mix_bits(hash, hash_point(axis));
    }
    return hash;
}

/* Either pointer may be null. */
static bool same_bytes(const void *a, const void *b, size_t size) {
    return a == b || (a && b && memcmp(a, b, size) == 0);
}

static bool same_materials(const vao_mesh *a, const vao_mesh *b) {
    return a->material_count == b->material_count &&
           same_bytes(a->materials, b->materials, a->material_count * sizeof *a->materials) &&
           same_bytes(a->triangle_slots, b->triangle_slots, a->triangle_count * sizeof(uint32_t)) &&
           same_bytes(a->uvs, b->uvs, a->corner_count * sizeof(float[2]));
}

static bool same_surface(const vao_mesh *a, const vao_mesh *b) {
    return a->vertex_count == b->vertex_count && a->corner_count == b->corner_count &&
           a->triangle_count == b->triangle_count &&
           same_bytes(a->positions, b->positions, a->vertex_count * sizeof(vec3)) &&
           same_bytes(a->corner_vertices, b->corner_vertices, a->corner_count * sizeof(uint32_t)) &&
           same_bytes(a->triangles, b->triangles, a->triangle_count * sizeof(uint32_t[3])) &&
           same_materials(a, b);
}

static bool same_normals(const vao_mesh *a, const vao_mesh *b) {
    return same_bytes(a->normals, b->normals, a->corner_count * sizeof(vec3));
}

static bool same_origin(const vao_origin *a, const vao_origin *b, size_t corners) {
    return a == b ||
           (a && b && same_surface(a->source, b->source) && same_normals(a->source, b->source) &&
            a->face_count == b->face_count &&
            same_bytes(a->face_starts, b->face_starts, a->face_count * sizeof(uint32_t)) &&
            same_bytes(a->faces, b->faces, corners * sizeof(int32_t)) &&
            same_bytes(a->rest, b->rest, corners * sizeof(vec3)));
}

static bool meets_light_alike(const vao_placement *a, const vao_placement *b) {
    return a->shadowless == b->shadowless && a->hidden_from_diffuse == b->hidden_from_diffuse &&
           a->receiver_set == b->receiver_set && a->blocker_set == b->blocker_set;
}

static bool stands_for(const vao_placement *kept, const vao_placement *twin) {
    bool same = kept->always_casts == twin->always_casts && meets_light_alike(kept, twin) &&
                same_surface(kept->mesh, twin->mesh);
    for (int number = 0; number < 12; number++) {
        same &= kept->matrix[number / 4][number % 4] == twin->matrix[number / 4][number % 4];
    }
    return same &&
           (!twin->baked || (!kept->detail && !twin->detail &&
                             kept->per_vertex == twin->per_vertex && kept->probed == twin->probed &&
                             kept->pinned == twin->pinned && same_normals(kept->mesh, twin->mesh) &&
                             same_origin(kept->origin, twin->origin, kept->mesh->corner_count)));
}

bool vao_find_twins(vao_task *task, vao_layout *layout) {
    size_t count = layout->scene.placement_count;
    uint32_t *next = layout->next_twins = VAO_NEW(task, uint32_t, count);
    entry *entries = VAO_NEW(task, entry, count);
    if (!next || !entries) {
        return false;
    }
    entry *end = entries;
    for (size_t i = 0; i < count; i++) {
        vao_placement *placement = &layout->placements[i];
        next[i] = VAO_NO_TWIN;
        if (placement->casts == VAO_CASTS_EVERYBODY && placement->family == 0 &&
            placement->mesh->triangle_count > 0) {
            *end++ = (entry){hash_of(placement), placement};
        }
    }
    qsort(entries, (size_t)(end - entries), sizeof *entries, in_order);
    for (entry *kept = entries, *tried = entries + 1; tried < end && vao_task_continues(task);
         tried++) {
        if (tried->hash != kept->hash || !stands_for(kept->placement, tried->placement)) {
            kept = tried;
            continue;
        }
        if (tried->placement->baked) {
            uint32_t *first = &next[kept->placement - layout->placements];
            next[tried->placement - layout->placements] = *first;
            *first = (uint32_t)(tried->placement - layout->placements);
        }
        tried->placement->casts = VAO_CASTS_NOBODY;
    }
    vao_free(task, entries);
    return vao_task_continues(task);
}

void vao_unbake_twins(vao_layout *layout) {
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        if (layout->next_twins[i] != VAO_NO_TWIN) {
            layout->placements[layout->next_twins[i]].baked = false;
        }
    }
}

void vao_rebake_twins(vao_layout *layout) {
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        uint32_t twin = layout->placements[i].baked ? layout->next_twins[i] : VAO_NO_TWIN;
        for (; twin != VAO_NO_TWIN && !layout->placements[twin].baked;
             twin = layout->next_twins[twin]) {
            layout->placements[twin].baked = true;
            *layout->placements[twin].findings = *layout->placements[i].findings;
        }
    }
}
