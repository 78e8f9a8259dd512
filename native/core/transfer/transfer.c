/* Fits a mesh's corners to a bake of what its modifiers made of it. */
#include "transfer.h"

#include "stage/check.h"

#include <string.h>

#define FARTHEST 1e6F /* in stage units; keeps the square of an area finite */
#define COPIED 1.5    /* how often the shown surface must cover the source to count as copies */

static bool check_faces(const vao_origin *origin, vao_outcome *outcome) {
    const vao_mesh *source = origin->source;
    const uint32_t *starts = origin->face_starts;
    bool valid = starts && starts[0] == 0 && starts[origin->face_count] == source->corner_count &&
                 source->triangle_count + 2 * origin->face_count == source->corner_count;
    for (size_t face = 0; valid && face < origin->face_count; face++) {
        valid = starts[face + 1] >= (uint64_t)starts[face] + 3;
    }
    for (size_t face = 0; valid && face < origin->face_count; face++) {
        size_t end = 3 * vao_first_triangle(origin, face + 1);
        for (size_t i = 3 * vao_first_triangle(origin, face); valid && i < end; i++) {
            valid = source->triangles[i] >= starts[face] && source->triangles[i] < starts[face + 1];
        }
    }
    return valid || vao_fail(outcome, VAO_INVALID, "face_starts does not match the triangles");
}

static bool check_input(const vao_origin *origin, const vao_placement *shown,
                        const vao_scene *source, vao_outcome *outcome) {
    vao_scene scene = {shown->mesh, shown, 1, 1};
    const vao_shading *shading = &shown->shading;
    return vao_check_scene(&scene, outcome) && vao_check_scene(source, outcome) &&
           check_faces(origin, outcome) &&
           ((shading->values && shading->exposure && shading->escape) ||
            vao_fail(outcome, VAO_INVALID, "the shading is missing")) &&
           (!origin->faces == !origin->rest ||
            vao_fail(outcome, VAO_INVALID, "faces and rest must be given together"));
}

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
        if (!vao_sample_on_face(carry, triangle)) {
            untraced[count++] = (uint32_t)triangle;
        }
    }
    return (count == 0 || vao_sample_on_nearest(carry, untraced, count)) &&
           vao_patch_fit_solve(carry->task, &carry->fit) && vao_fill_gaps(carry, count > 0);
}

static bool has_copies(const vao_carrying *carry) {
    double shown_area = 0;
    for (size_t triangle = 0; carry->origin->rest && triangle < carry->count; triangle++) {
        shown_area += vao_rest_area(carry, triangle);
    }
    double source_area = 0;
    for (size_t triangle = 0; triangle < carry->source.baked.triangles; triangle++) {
        if (carry->fit.patches[carry->fit.triangle_patches[triangle]].sampled) {
            source_area += vao_source_area(carry, triangle);
        }
    }
    return shown_area > COPIED * source_area;
}

vao_outcome vao_transfer(const vao_origin *origin, const vao_placement *shown,
                         const vao_options *options, vao_carried *carried) {
    vao_placement alone = *shown;
    alone.owner = 0;
    alone.baked = true;
    vao_placement source = {.mesh = origin->source,
                            .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                            .baked = true,
                            .per_vertex = shown->per_vertex,
                            .shading.values = carried->values};
    vao_scene scene = {origin->source, &source, 1, 1};

    vao_task task;
    vao_task_open(&task, options->threads, options->allocator);
    vao_carrying carry = {.task = &task, .origin = origin, .placement = &alone};
    if (check_input(origin, &alone, &scene, &task.outcome) &&
        vao_stage_build(&task, &scene, 0, 0, &carry.source) && gather_shown(&carry) &&
        vao_weigh_shown(&carry) && vao_land_source(&carry, carried) &&
        vao_patch_fit_open(&task, &carry.source, origin, &carry.fit) && fit_to_shown(&carry)) {
        vao_stage_deliver(&carry.source, carry.fit.values, carry.fit.topology.corner_unknowns);
        carried->copies = has_copies(&carry);
    }
    vao_task_close(&task);
    return task.outcome;
}

vao_outcome vao_weld_corners(const vao_scene *scene, const vao_options *options,
                             uint32_t *numbers) {
    vao_task task;
    vao_task_open(&task, options->threads, options->allocator);
    vao_stage stage;
    vao_topology topology;
    if (vao_check_scene(scene, &task.outcome) && vao_stage_build(&task, scene, 0, 0, &stage) &&
        vao_topology_build(&task, &stage, true, &topology)) {
        memcpy(numbers, topology.corner_unknowns, stage.baked.corners * sizeof *numbers);
    }
    vao_task_close(&task);
    return task.outcome;
}
