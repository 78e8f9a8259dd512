#include "glow.h"

#include "geometry/opacity.h"

enum {
    TAPS_FOR_A_TEXEL = 3,
    LEAF_TAPS = 64,
    ASSURED_TAPS = 256,    /* a triangle gets up to this many, however crowded the scene is */
    SHARED_TAPS = 1 << 26, /* for all meshes together */
    SHARED_PATCHES = 512,  /* for a mesh, beyond one for each triangle */
    CHUNK = 64
};
/* A patch is even if the mean square of its brightness is within this many squared means. */
#define MOST_UNEVENNESS 1.5

typedef struct {
    const vao_mesh *mesh;
    float density;  /* the fraction of the wanted taps that there is time for */
    size_t *starts; /* of each triangle's room in `patches`, and then the end of the last */
    vao_glow_patch *patches;
} search;

typedef struct {
    vao_glow_patch *items;
    size_t count, room; /* patches that do not fit are counted and not kept */
    size_t spare_cuts;  /* for patches that are uneven and cover only a few texels */
} patch_list;

typedef struct {
    double mean, mean_square;
} moments;

static float wanted_taps(const vao_mesh *mesh, size_t triangle) {
    const vao_color *color = &mesh->emission.slots[mesh->emission.triangle_slots[triangle]];
    if (vao_is_plain_color(color)) {
        return mesh->emission.tints || vao_material_of(mesh, triangle)->alpha.image ? 16 : 1;
    }
    const float covered = vao_covered_texels(&mesh->emission, mesh, triangle);
    return lesser(4 + TAPS_FOR_A_TEXEL * covered, (float)SHARED_TAPS);
}

static moments tapped(const vao_mesh *mesh, vao_glow_patch patch, uint32_t count) {
    moments sums = {0};
    for (uint32_t tap = 0; tap < count; tap++) {
        vec3 at = vao_place_tap(tap, count);
        double seen = brightness(vao_emission(mesh, patch.triangle, patch.u + patch.size * at.y,
                                              patch.v + patch.size * at.z));
        sums = (moments){sums.mean + seen, sums.mean_square + seen * seen};
    }
    return (moments){sums.mean / count, sums.mean_square / count};
}

static bool is_even(moments seen) {
    return seen.mean_square <= MOST_UNEVENNESS * seen.mean * seen.mean;
}

/* Lists the patches of its four quarters, or the patch itself if it is even or those do not fit.
 * NOLINTNEXTLINE(misc-no-recursion): each level has a quarter of the taps */
static moments list_patches(const vao_mesh *mesh, vao_glow_patch patch, float taps,
                            patch_list *list) {
    const size_t first = list->count;
    moments whole = {0};
    bool cut = taps > LEAF_TAPS;
    if (!cut) {
        whole = tapped(mesh, patch,
                       (uint32_t)(patch.size == 1 ? taps : greater(taps, LEAF_TAPS / 4.0F)));
        cut = !is_even(whole) && taps > 1 && list->spare_cuts > 0;
        list->spare_cuts -= cut;
    }
    whole = cut ? (moments){0} : whole;
    for (int k = 0; k < 4 && cut; k++) {
        const float half = patch.size / 2;
        const vao_glow_patch quarter = {patch.u + (k & 1 ? half : 0), patch.v + (k & 2 ? half : 0),
                                        k == 3 ? -half : half, 0, patch.triangle};
        moments part = list_patches(mesh, quarter, taps / 4, list);
        whole = (moments){whole.mean + part.mean / 4, whole.mean_square + part.mean_square / 4};
    }
    patch.mean = (float)whole.mean;
    if (patch.mean > 0 && (!cut || is_even(whole) || list->count > list->room)) {
        if (first < list->room) {
            list->items[first] = patch;
        }
        list->count = first + 1;
    }
    return whole;
}

static void search_triangle(void *context, size_t triangle) {
    const search *all = context;
    const size_t start = all->starts[triangle];
    const size_t room = all->starts[triangle + 1] - start;
    patch_list list = {&all->patches[start], 0, room, room / 4};
    float wanted = wanted_taps(all->mesh, triangle);
    float taps = greater(wanted * all->density, lesser(wanted, ASSURED_TAPS));
    list_patches(all->mesh, (vao_glow_patch){.size = 1, .triangle = (uint32_t)triangle}, taps,
                 &list);
    for (size_t i = list.count; i < list.room; i++) {
        list.items[i].mean = 0;
    }
}

bool vao_find_glow(vao_task *task, const vao_mesh *mesh, size_t mesh_count, vao_glow *glow) {
    const size_t triangles = mesh->triangle_count;
    double total = 1;
    for (size_t i = 0; i < triangles; i++) {
        total += wanted_taps(mesh, i);
    }
    search all = {mesh, lesser((float)(SHARED_TAPS / total / (double)mesh_count), 1),
                  VAO_ZEROS(task, size_t, triangles + 1), NULL};
    if (!all.starts) {
        return false;
    }
    for (size_t i = 0; i < triangles; i++) {
        float wanted = wanted_taps(mesh, i);
        size_t more = wanted > LEAF_TAPS ? (size_t)(SHARED_PATCHES * (double)wanted / total) : 0;
        all.starts[i + 1] = all.starts[i] + 1 + more;
    }
    all.patches = VAO_NEW(task, vao_glow_patch, all.starts[triangles]);
    *glow = (vao_glow){all.patches, 0};
    bool found = vao_for_each(task, triangles, CHUNK, search_triangle, &all);
    for (size_t i = 0; found && i < all.starts[triangles]; i++) {
        if (all.patches[i].mean > 0) {
            glow->patches[glow->count++] = all.patches[i];
        }
    }
    vao_free(task, all.starts);
    return found;
}
