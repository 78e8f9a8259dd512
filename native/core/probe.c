/* Which triangles are buried or sealed in, for carrying a result back through modifiers. */
#include "methods.h"

#include "burial.h"
#include "surface_rays.h"

enum { CHUNK = 256 };

typedef struct {
    const vao_tracer *tracer;
    vao_surface_rays rays;
    const vao_part *part;
    bool keeps_exposure; /* method SURFACE has measured it better */
} probing;

static void probe_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const probing *probe = context;
    const vao_shading *shading = &probe->part->placement->shading;
    for (size_t triangle = begin; triangle < end; triangle++) {
        vao_facet facet =
            vao_facet_of(&probe->rays, probe->part, probe->part->first.triangles + triangle);
        vao_fan fan;
        vao_surface_fan(&probe->rays, &facet, 0, 0, &fan);
        fan.end = INFINITY;
        vao_sight sight;
        vao_look(probe->tracer, probe->part, &fan, &sight);
        shading->escape[triangle] = 1 - (float)vao_ray_count(sight.own) / VAO_FAN;
        if (!probe->keeps_exposure) {
            shading->exposure[triangle] = vao_exposure((float)vao_ray_count(sight.back) / VAO_FAN);
        }
    }
}

bool vao_probe(vao_task *task, const vao_tracer *tracer, const vao_options *options) {
    const vao_stage *stage = tracer->stage;
    vao_options hemisphere = vao_default_options();
    probing probe = {.tracer = tracer, .keeps_exposure = options->method == VAO_METHOD_SURFACE};
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        probe.part = &stage->parts[part];
        if (!probe.part->placement->probed) {
            continue;
        }
        size_t count = probe.part->placement->mesh->triangle_count;
        if ((!probe.rays.sequence &&
             !vao_surface_rays_open(task, stage, &hemisphere, &probe.rays)) ||
            !vao_parallel(task, count, CHUNK, probe_triangles, &probe)) {
            return false;
        }
    }
    return true;
}
