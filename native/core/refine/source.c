#include "source.h"

#include "geometry/weld.h"
#include "seams.h"
#include "tuning.h"

#define COPLANAR 0.999999F   /* the least cosine between the triangles of a patch */
#define SAME_ATTRIBUTE 1e-4F /* under half a texel of a 4K image */

bool vao_wants_detail(const vao_triangulation *mesh, uint32_t triangle) {
    const vao_part *part = vao_source_part(mesh, triangle);
    const vao_detail *detail = part->placement->detail;
    return detail && (!detail->wanted || detail->wanted[triangle - part->first.triangles]);
}

bool vao_is_creased(const vao_triangulation *mesh, uint32_t edge) {
    const vao_part *part = vao_source_part(mesh, edge / 3);
    const vao_detail *detail = part->placement->detail;
    bool creased = detail && detail->creased;
    for (uint32_t steps = 1; creased && steps < 3; steps++) {
        creased = detail->creased[vao_corner_at(mesh, vao_next_corner(edge, steps))->vertex -
                                  part->first.vertices];
    }
    return creased;
}

static const float *attributes_at(const vao_triangulation *mesh, uint32_t corner) {
    const vao_part *part = vao_source_part(mesh, corner / 3);
    const vao_detail *detail = part->placement->detail;
    size_t number = mesh->stage->triangle_corners[corner / 3].of[corner % 3] - part->first.corners;
    return &detail->attributes[detail->attribute_count * number];
}

/* Returns whether the attributes of the edge's triangle go on linearly over its twin's. */
static bool continues_over(const vao_triangulation *mesh, uint32_t edge, uint32_t twin) {
    const vao_detail *detail = vao_source_part(mesh, edge / 3)->placement->detail;
    const uint32_t first = edge - edge % 3;
    bool creased = vao_is_creased(mesh, edge);
    const vao_barycentric in = vao_barycentric_in(mesh, edge / 3);
    for (uint32_t steps = 0; !creased && steps < 3; steps++) {
        float barycentric[3];
        vao_barycentric_at(&in, vao_point_after(mesh, twin, steps), barycentric);
        for (size_t i = 0; i < detail->attribute_count; i++) {
            float level = attributes_at(mesh, first)[i];
            float rises[2] = {attributes_at(mesh, first + 1)[i] - level,
                              attributes_at(mesh, first + 2)[i] - level};
            float miss = attributes_at(mesh, vao_next_corner(twin, steps))[i] - level -
                         barycentric[1] * rises[0] - barycentric[2] * rises[1];
            creased |= !(fabsf(miss) <= SAME_ATTRIBUTE);
        }
    }
    return !creased;
}

static void copy_triangles(const vao_elements *elements, const uint32_t *sites,
                           vao_triangulation *mesh) {
    const vao_stage *stage = elements->stage;
    const vao_part *part = stage->parts;
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        part = vao_part_from(part, triangle);
        vao_triangle *copy = &mesh->triangles[triangle];
        copy->patch = VAO_NONE;
        for (uint32_t k = 0; k < 3; k++) {
            uint32_t vertex = stage->triangle_vertices[triangle].of[k];
            copy->corners[k] =
                (vao_corner){vertex, sites[vertex], elements->clusters[3 * triangle + k], triangle};
            copy->edges[k] = 3 * triangle + k;
        }
        vec3 points[3];
        vao_triangle_points(stage, triangle, points);
        vec3 normal = vao_triangle_normal(stage, triangle);
        float least_aspect =
            lesser(VAO_INHERITED_ASPECT * vao_aspect(points, normal), VAO_LEAST_ASPECT);
        mesh->source[triangle] = (vao_source_triangle){
            normal, least_aspect, (uint32_t)(part - stage->parts), 0, 0, false};
        vao_link_triangle(mesh, triangle);
    }
}

/* Returns the same edge in the other triangle that has it, if both have the same vertices and
 * unknowns there and their attributes have no seam. Otherwise it returns VAO_NONE. */
static uint32_t seamless_twin(const vao_triangulation *mesh, uint32_t edge) {
    uint32_t edges[2];
    if (vao_is_locked(mesh, edge) ||
        vao_edges_between(mesh, vao_site_after(mesh, edge, 1), vao_site_after(mesh, edge, 2), edges,
                          2) != 2) {
        return VAO_NONE;
    }
    uint32_t twin = edges[0] + edges[1] - edge;
    for (uint32_t steps = 1; steps < 3; steps++) {
        const vao_corner *near = vao_corner_at(mesh, vao_next_corner(edge, steps));
        const vao_corner *other = vao_corner_at(mesh, vao_next_corner(twin, 3 - steps));
        if (near->vertex != other->vertex || near->unknown != other->unknown) {
            return VAO_NONE;
        }
    }
    return continues_over(mesh, edge, twin) ? twin : VAO_NONE;
}

/* Every triangle is compared with the seed's plane, so that a gentle curve does not pass for
 * flat. */
static void grow_patch(const vao_triangulation *mesh, uint32_t seed, uint32_t *pending) {
    vec3 points[3];
    vao_points_of(mesh, seed, points);
    const vao_source_triangle *plane = &mesh->source[seed];
    float tolerance = vao_automatic_lift(&mesh->stage->parts[plane->part], points) / 2;
    size_t count = 0;
    mesh->triangles[pending[count++] = seed].patch = seed;
    while (count > 0) {
        uint32_t triangle = pending[--count];
        for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
            uint32_t twin =
                *vao_edge_at(mesh, edge) == VAO_FREE_EDGE ? VAO_NONE : seamless_twin(mesh, edge);
            if (twin == VAO_NONE) {
                continue;
            }
            vao_triangle *other = &mesh->triangles[twin / 3];
            float height = dot(subtract(vao_point_after(mesh, twin, 0), points[0]), plane->normal);
            if (other->patch == VAO_NONE && fabsf(height) < tolerance &&
                dot(mesh->source[twin / 3].normal, plane->normal) > COPLANAR &&
                vao_wants_detail(mesh, twin / 3) == vao_wants_detail(mesh, seed)) {
                other->patch = seed;
                pending[count++] = twin / 3;
            }
            if (other->patch == seed) {
                *vao_edge_at(mesh, edge) = *vao_edge_at(mesh, twin) = VAO_FREE_EDGE;
            }
        }
    }
}

/* Large triangles are the first seeds, since their planes are the most exact. */
static bool find_patches(vao_task *task, const vao_triangulation *mesh) {
    uint32_t *ranks = VAO_NEW(task, uint32_t, mesh->triangle_count);
    for (uint32_t triangle = 0; ranks && triangle < mesh->triangle_count; triangle++) {
        int exponent = 0;
        (void)frexpf(2 * vao_area_of(mesh, triangle) + 1e-30F, &exponent);
        ranks[triangle] = (uint32_t)(128 - exponent);
    }
    vao_groups by_size;
    if (!ranks || !vao_group_by_key(task, ranks, mesh->triangle_count, 256, &by_size)) {
        return false;
    }
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        if (mesh->triangles[by_size.members[i]].patch == VAO_NONE) {
            grow_patch(mesh, by_size.members[i], ranks);
        }
    }
    vao_free(task, ranks);
    vao_groups_free(task, &by_size);
    return vao_task_continues(task);
}

bool vao_triangulate_source(vao_task *task, const vao_elements *elements, vao_triangulation *mesh) {
    const vao_stage *stage = elements->stage;
    size_t site_count = 0;
    uint32_t *sites = vao_weld(task, stage, &site_count);
    *mesh =
        (vao_triangulation){.stage = stage,
                            .source = VAO_NEW(task, vao_source_triangle, stage->baked.triangles),
                            .triangles = VAO_NEW(task, vao_triangle, stage->baked.triangles),
                            .next_corners = VAO_NEW(task, uint32_t, 3 * stage->baked.triangles),
                            .sites = VAO_NEW(task, vao_site, site_count),
                            .positions = stage->positions,
                            .triangle_count = (uint32_t)stage->baked.triangles,
                            .site_count = (uint32_t)site_count,
                            .vertex_count = (uint32_t)stage->baked.vertices,
                            .unknown_count = (uint32_t)elements->topology.cluster_count,
                            .source_site_count = (uint32_t)site_count};
    if (!vao_task_continues(task)) {
        return false;
    }
    for (uint32_t site = 0; site < site_count; site++) {
        mesh->sites[site] = (vao_site){VAO_NONE, 0, site};
    }
    copy_triangles(elements, sites, mesh);
    vao_free(task, sites);
    return vao_find_seams(task, elements, mesh) && find_patches(task, mesh);
}
