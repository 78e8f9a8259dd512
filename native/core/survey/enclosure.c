#include "enclosure.h"

#include "burial.h"
#include "surface_rays.h"

enum { CHUNK = 256, TRIED_TRIANGLES = 16, HIDDEN_RAYS = VAO_FAN - 1 };

typedef struct {
    const vao_tracer *tracer;
    vao_surface_rays rays;
    const vao_part *part;
    vao_tree own_tree;   /* of that part alone */
    bool keeps_exposure; /* method SURFACE has measured it better */
} probing;

static void endless_fan(const probing *probe, const vao_part *part, size_t triangle, vao_fan *fan) {
    vao_facet facet = vao_mesh_facet(&probe->rays, part, triangle, false);
    vao_sample_fan(&probe->rays, &facet, 0, fan);
    fan->end = INFINITY;
}

static uint32_t back_faces_seen(const probing *probe, const vao_part *part, vao_fan *fan) {
    return vao_ray_count(vao_rays_to_backs(probe->tracer, part, fan));
}

/* Back faces all round, and not just overhead as under a one-sided roof. */
static bool is_enclosed(const probing *probe, const vao_part *part, vao_fan *fan) {
    if (back_faces_seen(probe, part, fan) < HIDDEN_RAYS) {
        return false;
    }
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vec3 direction = vao_direction(&fan->directions, ray);
        vec3 level = along(direction, fan->facing, -dot(direction, fan->facing));
        vao_set_direction(&fan->directions, ray, unit_or(level, direction));
    }
    return back_faces_seen(probe, part, fan) >= VAO_FAN / 2;
}

static void find_hidden(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const probing *probe = context;
    const vao_part *parts = probe->tracer->stage->parts;
    for (const vao_part *part = parts + begin; part < parts + end; part++) {
        size_t count = part->placement->mesh->triangle_count;
        bool hidden = count > 0;
        for (size_t tried = 0; hidden && tried < TRIED_TRIANGLES; tried++) {
            vao_fan fan;
            endless_fan(probe, part, tried * count / TRIED_TRIANGLES, &fan);
            hidden = is_enclosed(probe, part, &fan);
        }
        part->placement->findings->hidden = hidden;
    }
}

static void probe_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const probing *probe = context;
    const vao_shading *shading = &probe->part->placement->shading;
    for (size_t triangle = begin; triangle < end; triangle++) {
        vao_fan fan;
        vao_query query;
        endless_fan(probe, probe->part, triangle, &fan);
        vao_query_open(&query, probe->tracer->stage, probe->part->placement, &fan, 0);
        probe->own_tree.walks.any(&probe->own_tree, &query);
        float blocked = 0;
        for (int ray = 0; ray < VAO_FAN; ray++) {
            blocked += (float)(query.ends[ray] < query.limits[ray]);
        }
        shading->escape[triangle] = 1 - blocked / VAO_FAN;
        if (!probe->keeps_exposure) {
            shading->exposure[triangle] =
                vao_exposure((float)back_faces_seen(probe, probe->part, &fan) / VAO_FAN);
        }
    }
}

bool vao_measure_enclosure(vao_task *task, const vao_tracer *tracer, const vao_options *options) {
    const vao_stage *stage = tracer->stage;
    probing probe = {.tracer = tracer, .keeps_exposure = options->method == VAO_METHOD_SURFACE};
    vao_options hemisphere = vao_default_options();
    if (!vao_surface_rays_open(task, stage, &hemisphere, &probe.rays)) {
        return false;
    }
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        probe.part = &stage->parts[part];
        if (probe.part->placement->probed &&
            vao_tree_build(task, stage, probe.part, options->simd, &probe.own_tree)) {
            vao_parallel(task, probe.part->placement->mesh->triangle_count, CHUNK, probe_triangles,
                         &probe);
            vao_tree_free(task, &probe.own_tree);
        }
    }
    return vao_parallel(task, stage->baked_part_count, CHUNK, find_hidden, &probe);
}
