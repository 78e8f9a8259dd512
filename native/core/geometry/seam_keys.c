#include "seam_keys.h"

#include "base/grouping.h"
#include "neighbours.h"

#define SAME_KEY 2e-5F /* a sixth of a texel of an 8K image, and more for larger numbers */

enum { MOST_COMPARISONS = 512 };

static bool are_same(vec3 a, vec3 b) {
    return largest_coordinate(subtract(a, b)) <= SAME_KEY * (1 + largest_coordinate(a) / 8);
}

bool vao_part_at_seams(vao_task *task, const vao_stage *stage, bool whole_vertices,
                       uint32_t *corner_sites, size_t *site_count) {
    vec3 *keys = NULL;
    for (size_t i = 0; i < stage->baked_part_count && vao_task_continues(task); i++) {
        const vao_part *part = &stage->parts[i];
        const vao_mesh *mesh = part->placement->mesh;
        if (mesh->seam_keys && !(whole_vertices && part->placement->per_vertex)) {
            keys = keys ? keys : VAO_ZEROS(task, vec3, stage->baked.corners);
            if (keys) {
                memcpy(&keys[part->first.corners], mesh->seam_keys,
                       mesh->corner_count * sizeof *keys);
            }
        }
    }
    vao_groups sites;
    if (!keys || !vao_group_by_key(task, corner_sites, stage->baked.corners, *site_count, &sites)) {
        return vao_task_continues(task);
    }
    uint32_t count = 0;
    for (size_t site = 0; site < *site_count; site++) {
        const vao_members corners = vao_members_of(&sites, site);
        uint32_t leaders[MOST_COMPARISONS];
        size_t known = 0;
        for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
            size_t side = 0;
            while (side < known && !are_same(keys[leaders[side]], keys[*corner])) {
                side++;
            }
            corner_sites[*corner] = side < known ? corner_sites[leaders[side]] : count++;
            if (side == known && known < MOST_COMPARISONS) {
                leaders[known++] = *corner;
            }
        }
    }
    *site_count = count;
    vao_groups_free(task, &sites);
    vao_free(task, keys);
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
