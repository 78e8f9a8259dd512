/* The rays of single corners, from the same samplers and the same tracer as a bake. */
#include "geometry/check.h"
#include "prepare.h"
#include "survey/surface_rays.h"
#include "trace/prepared.h"
#include "vertex/vertex_rays.h"

#include <string.h>

typedef struct {
    vao_layout layout;
    const vao_tracer *tracer;
    vao_surface_rays surface_rays;
    vao_vertex_rays vertex_rays;
    vao_points points;
} inspection;

size_t vao_pick_ray_count(const vao_options *options) {
    vao_outcome outcome = {VAO_OK, ""};
    if (!vao_check_options(options, &outcome)) {
        return 0;
    }
    return options->method == VAO_METHOD_SURFACE ? (size_t)vao_sample_fans(options) * VAO_FAN
                                                 : vao_pattern_size(options);
}

static void log_fan(const inspection *inspect, const vao_part *part, const vao_fan *fan,
                    const vao_pick *pick, size_t number) {
    const vao_stage *stage = inspect->tracer->stage;
    vao_sight sight;
    vao_look(inspect->tracer, part, fan, VAO_LOOK_SURFACES, &sight);
    for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        size_t index = number * VAO_FAN + (size_t)ray;
        vec3 direction = vao_direction(&fan->directions, ray);
        vec3 start = along(fan->origin, direction, fan->start[ray]);
        const float axes[3] = {start.x, start.y, start.z};
        for (size_t axis = 0; axis < 3; axis++) {
            pick->origins[3 * index + axis] = stage->centre[axis] + axes[axis] / stage->scale;
        }
        memcpy(&pick->directions[3 * index], &direction, sizeof direction);
        pick->lengths[index] = sight.stopped >> ray & 1
                                   ? (float)((sight.distance[ray] - fan->start[ray]) / stage->scale)
                                   : INFINITY;
        vao_surface surface = sight.surfaces[ray];
        pick->surfaces[2 * index] =
            surface.part == VAO_NO_PART
                ? UINT32_MAX
                : (uint32_t)(stage->parts[surface.part].placement - stage->scene->placements);
        pick->surfaces[2 * index + 1] = surface.triangle;
    }
}

static bool trace_vertex(const inspection *inspect, const vao_part *part, const vao_pick *pick) {
    size_t point = inspect->points.corner_points[part->first.corners + pick->corner];
    if (!inspect->points.points[point].part) {
        return false;
    }
    vao_fan fan;
    vao_frame frame =
        vao_vertex_origin(&inspect->vertex_rays, &inspect->points.points[point], &fan);
    memcpy(pick->normal, &inspect->points.points[point].normal, sizeof(vec3));
    for (size_t number = 0; number < inspect->vertex_rays.fan_count; number++) {
        vao_vertex_fan(&inspect->vertex_rays, &frame, number, &fan);
        log_fan(inspect, part, &fan, pick, number);
    }
    return true;
}

/* Traces the first sample of the first triangle at the corner. */
static bool trace_surface(const inspection *inspect, const vao_part *part, const vao_pick *pick) {
    const vao_mesh *mesh = part->placement->mesh;
    size_t place = 0;
    while (place < 3 * mesh->triangle_count && mesh->triangles[place] != pick->corner) {
        place++;
    }
    if (place == 3 * mesh->triangle_count) {
        return false;
    }
    vao_facet facet = vao_facet_of(&inspect->surface_rays, part, part->first.triangles + place / 3);
    memcpy(pick->normal, &facet.frame.z, sizeof(vec3));
    float barycentric[3];
    vao_place_sample(facet.scatter, 0, barycentric);
    for (uint32_t number = 0; number < inspect->surface_rays.sample_fans; number++) {
        vao_fan fan;
        vao_surface_fan(&inspect->surface_rays, &facet, barycentric, number, &fan);
        fan.live = VAO_WHOLE_FAN;
        log_fan(inspect, part, &fan, pick, number);
    }
    return true;
}

static const vao_part *picked_part(const vao_stage *stage, const vao_pick *pick) {
    for (const vao_part *part = stage->parts; part < stage->parts + stage->baked_part_count;
         part++) {
        if ((size_t)(part->placement - stage->scene->placements) == pick->placement) {
            return pick->corner < part->placement->mesh->corner_count ? part : NULL;
        }
    }
    return NULL;
}

static bool prepare(vao_task *task, const vao_scene *scene, const vao_options *options,
                    inspection *inspect) {
    vao_prepared *prepared = vao_prepare(task, scene, options, &inspect->layout)
                                 ? vao_prepared_for(task, &inspect->layout, options, true)
                                 : NULL;
    if (!prepared) {
        return false;
    }
    const vao_stage *stage = &prepared->stage;
    inspect->tracer = &prepared->tracer;
    return options->method == VAO_METHOD_SURFACE
               ? vao_surface_rays_open(task, stage, options, &inspect->surface_rays) &&
                     vao_stagger_fans(task, &inspect->surface_rays)
               : vao_vertex_rays_open(task, inspect->tracer, options, &inspect->vertex_rays) &&
                     vao_points_build(task, stage, &inspect->points);
}

vao_outcome vao_trace_picks(const vao_scene *scene, const vao_options *options,
                            const vao_pick *picks, size_t pick_count) {
    vao_outcome outcome = {VAO_OK, ""};
    if (!vao_check_options(options, &outcome) || !vao_check_scene(scene, &outcome)) {
        return outcome;
    }
    if (options->method == VAO_METHOD_VIEWPOINT) {
        vao_fail(&outcome, VAO_INVALID, "method VIEWPOINT casts no rays");
        return outcome;
    }
    vao_task task;
    vao_task_open(&task, options->threads, options->allocator);
    inspection inspect = {0};
    bool going = prepare(&task, scene, options, &inspect);
    for (const vao_pick *pick = picks; going && pick < picks + pick_count; pick++) {
        const vao_part *part = picked_part(inspect.tracer->stage, pick);
        if (!part || !(options->method == VAO_METHOD_SURFACE ? trace_surface : trace_vertex)(
                         &inspect, part, pick)) {
            going = vao_fail(&task.outcome, VAO_INVALID,
                             "picks holds corner %u of placement %u, which is not baked",
                             pick->corner, pick->placement);
        }
    }
    vao_task_close(&task);
    return task.outcome;
}
