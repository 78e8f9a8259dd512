/* Fits a mesh's corners to a bake of what its modifiers made of it. */
#include "transfer.h"

#include "carry.h"

#define FARTHEST 1e6F /* A limit in stage units keeps the square of an area finite. */
#define COPIED 1.5    /* The shown surface counts as copies if it covers the source this often. */

static void place_corners(vao_carrying *carry) {
    const vao_mesh *mesh = carry->placement->mesh;
    const float *rest = carry->origin->rest;
    const vec3 limit = {FARTHEST, FARTHEST, FARTHEST};
    for (size_t corner = 0; corner < mesh->corner_count; corner++) {
        const float *point =
            rest ? &rest[3 * corner] : &mesh->positions[3 * (size_t)mesh->corner_vertices[corner]];
        vec3 place = vao_transform_point(&carry->source.parts[0].transform, point);
        carry->places[corner] = highest(lowest(place, limit), scaled(limit, -1));
    }
}

static bool gather_shown(vao_carrying *carry) {
    const vao_mesh *mesh = carry->placement->mesh;
    const int32_t *tags = carry->origin->faces;
    carry->numbers = VAO_NEW(carry->task, uint32_t, mesh->triangle_count);
    carry->faces = VAO_NEW(carry->task, uint32_t, mesh->triangle_count);
    carry->corners = VAO_NEW(carry->task, vao_triple, mesh->triangle_count);
    carry->places = VAO_NEW(carry->task, vec3, mesh->corner_count);
    if (!vao_task_continues(carry->task)) {
        return false;
    }
    place_corners(carry);
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        const uint32_t *corners = &mesh->triangles[3 * triangle];
        uint32_t face = tags ? (uint32_t)tags[corners[0]] : VAO_NO_FACE;
        if (!tags || face < carry->origin->face_count) {
            carry->numbers[carry->count] = (uint32_t)triangle;
            carry->faces[carry->count] = face;
            carry->corners[carry->count++] = (vao_triple){{corners[0], corners[1], corners[2]}};
        }
    }
    return true;
}

static bool fit_to_shown(vao_carrying *carry) {
    uint32_t *untraced = VAO_NEW(carry->task, uint32_t, carry->count);
    if (!untraced) {
        return false;
    }
    size_t count = 0;
    for (size_t triangle = 0; triangle < carry->count; triangle++) {
        float done = (float)triangle / (float)carry->count;
        if (triangle % VAO_CARRY_CHUNK == 0 && !vao_task_reach(carry->task, 0.9F * done)) {
            return false;
        }
        if (!vao_sample_on_face(carry, triangle)) {
            untraced[count++] = (uint32_t)triangle;
        }
    }
    return (count == 0 || vao_sample_on_nearest(carry, untraced, count)) &&
           vao_polygon_fit_solve(carry->task, &carry->fit) && vao_fill_gaps(carry, count > 0);
}

static bool has_copies(const vao_carrying *carry) {
    double shown_area = 0;
    for (size_t triangle = 0; carry->origin->rest && triangle < carry->count; triangle++) {
        shown_area += vao_rest_area(carry, triangle);
    }
    double source_area = 0;
    for (size_t triangle = 0; triangle < carry->source.baked.triangles; triangle++) {
        if (carry->fit.polygons[carry->fit.triangle_polygons[triangle]].sampled) {
            source_area += vao_source_area(carry, triangle);
        }
    }
    return shown_area > COPIED * source_area;
}

bool vao_carry(vao_task *task, const vao_placement *shown, const vao_measure *measure,
               float *source_values, vao_mesh *landed) {
    const vao_mesh *source = shown->origin->source;
    vao_placement at_rest = {.mesh = source,
                             .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                             .baked = true,
                             .per_vertex = shown->per_vertex,
                             .shading.values = source_values};
    vec3 *positions = VAO_NEW(task, vec3, source->vertex_count);
    vec3 *normals = VAO_NEW(task, vec3, source->corner_count);
    *landed = *source;
    landed->positions = (const float *)positions;
    landed->normals = (const float *)normals;

    void *mark = vao_mark(task);
    vao_layout layout;
    vao_carrying carry = {
        .task = task, .origin = shown->origin, .placement = shown, .measure = measure};
    if (!vao_layout_open(task, &(vao_scene){source, &at_rest, 1, 1}, &layout)) {
        return false;
    }
    layout.channels = measure->channels;
    if (!vao_stage_build(task, &layout, &carry.source) || !gather_shown(&carry) ||
        !vao_weigh_shown(&carry) || !vao_land_source(&carry, positions, normals) ||
        !vao_polygon_fit_open(task, &carry.source, carry.origin, measure, &carry.fit) ||
        !fit_to_shown(&carry) ||
        !vao_stage_deliver(task, &carry.source, carry.fit.values,
                           carry.fit.topology.corner_unknowns)) {
        return false;
    }
    shown->findings->copies = has_copies(&carry);
    vao_free_since(task, mark);
    return true;
}
