#include "seam_keys.h"

#include "base/grouping.h"
#include "neighbours.h"

#define SAME_KEY 2e-5F /* a sixth of a texel of an 8K image, and more for larger numbers */

enum { MOST_COMPARISONS = 512 };

static bool are_same(vec3 a, vec3 b) {
    return largest_coordinate(subtract(a, b)) <= SAME_KEY * (1 + largest_coordinate(a) / 8);
}

static bool has_keys(const vao_stage *stage) {
    bool found = false;
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        found |= stage->parts[i].placement->mesh->seam_keys != NULL;
    }
    return found;
}

static void join_equal_keys(vao_members corners, const vec3 *keys, uint32_t *sets) {
    uint32_t leaders[MOST_COMPARISONS];
    size_t known = 0;
    for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
        size_t side = 0;
        while (side < known && !are_same(keys[leaders[side]], keys[*corner])) {
            side++;
        }
        if (side < known) {
            vao_sets_join(sets, leaders[side], *corner);
        } else if (known < MOST_COMPARISONS) {
            leaders[known++] = *corner;
        }
    }
}

/* `last_corners` has a number for each vertex: 0, or 1 more than a corner that uses it. */
static void join_vertices(const vao_stage *stage, const vao_part *part, uint32_t *last_corners,
                          uint32_t *sets) {
    const size_t end = part->first.corners + part->placement->mesh->corner_count;
    for (uint32_t corner = (uint32_t)part->first.corners; corner < end; corner++) {
        uint32_t *last = &last_corners[stage->corner_vertices[corner]];
        vao_sets_join(sets, *last ? *last - 1 : corner, corner);
        *last = corner + 1;
    }
}

bool vao_part_at_seams(vao_task *task, const vao_stage *stage, bool whole_vertices,
                       uint32_t *corner_sites, size_t *site_count) {
    if (!has_keys(stage)) {
        return true;
    }
    const size_t corners = stage->baked.corners;
    void *mark = vao_mark(task);
    vec3 *keys = VAO_ZEROS(task, vec3, corners);
    uint32_t *last_corners = VAO_ZEROS(task, uint32_t, stage->baked.vertices);
    uint32_t *sets = vao_sets_new(task, corners);
    vao_groups sites;
    if (!keys || !last_corners || !sets ||
        !vao_group_by_key(task, corner_sites, corners, *site_count, &sites)) {
        return false;
    }
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        const vao_mesh *mesh = part->placement->mesh;
        if (mesh->seam_keys) {
            memcpy(&keys[part->first.corners], mesh->seam_keys, mesh->corner_count * sizeof *keys);
        }
        if (whole_vertices && part->placement->per_vertex) {
            join_vertices(stage, part, last_corners, sets);
        }
    }
    for (size_t site = 0; site < *site_count; site++) {
        join_equal_keys(vao_members_of(&sites, site), keys, sets);
    }
    *site_count = vao_sets_number(sets, corners);
    memcpy(corner_sites, sets, corners * sizeof *sets);
    vao_free_since(task, mark);
    return true;
}

static vec3 key_at(const vao_stage *stage, uint32_t corner) {
    const vao_part *part = vao_part_of_triangle(stage, corner / 3);
    const float *keys = part->placement->mesh->seam_keys;
    const size_t number = stage->triangle_corners[corner / 3].of[corner % 3] - part->first.corners;
    return keys ? vao_vector_at(keys, number) : (vec3){0};
}

bool vao_seam_parts(const vao_stage *stage, uint32_t corner, uint32_t edge, float fraction) {
    const vec3 start = key_at(stage, vao_next_corner(edge, 1));
    const vec3 span = subtract(key_at(stage, vao_next_corner(edge, 2)), start);
    return !are_same(key_at(stage, corner), along(start, span, fraction));
}
