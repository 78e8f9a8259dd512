#include "enclosure.h"

#include "base/tuning.h"
#include "burial.h"
#include "surface_rays.h"

enum { CHUNK = 256, HIDDEN_TRIANGLES = 512, OVERLAP_TRIANGLES = 32, HIDDEN_RAYS = VAO_FAN - 1 };

typedef struct {
    const vao_tracer *tracer;
    vao_surface_rays rays;
    const vao_part *part;
    vao_tree part_tree; /* holds that part alone */
    bool keeps_exposure;
} enclosing;

static void endless_fan(const enclosing *probe, const vao_part *part, size_t triangle,
                        vao_fan *fan) {
    vao_facet facet = vao_mesh_facet(&probe->rays, part, triangle, false);
    vao_sample_fan(&probe->rays, &facet, 0, fan);
    fan->end = INFINITY;
}

static uint32_t backs_nearby(const enclosing *probe, const vao_part *part, vao_fan *fan) {
    vao_sight sight;
    fan->end = VAO_HIDING_DISTANCE * part->diagonal;
    vao_look(probe->tracer, part, fan, VAO_LOOK_DISTANCES, &sight);
    return vao_ray_count(sight.back);
}

/* Whether back faces lie all round the fan, and not just overhead as under a one-sided roof. */
static bool is_enclosed(const enclosing *probe, const vao_part *part, vao_fan *fan) {
    if (!fan->live || backs_nearby(probe, part, fan) < HIDDEN_RAYS) {
        return false;
    }
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vec3 direction = vao_direction(&fan->directions, ray);
        vec3 level = along(direction, fan->facing, -dot(direction, fan->facing));
        vao_set_direction(&fan->directions, ray, unit_or(level, direction));
    }
    return backs_nearby(probe, part, fan) >= VAO_FAN / 2;
}

/* Whether anything lies within `length` above `height`, just beside the part. */
static bool meets_anything(const enclosing *probe, const vao_part *part, float height,
                           float length) {
    vec3 beside = along(part->low, subtract(part->low, part->high), 0.001F);
    vao_fan fan;
    vao_sight sight;
    vao_fan_of_one(&fan, (vec3){beside.x, beside.y, height}, (vec3){0, 0, 1}, length);
    vao_look(probe->tracer, part, &fan, VAO_LOOK_DISTANCES, &sight);
    return sight.stopped;
}

/* What stands on something, with room above it, is in a room whose faces look outward. */
static bool is_hidden(const enclosing *probe, const vao_part *part) {
    size_t count = part->placement->mesh->triangle_count;
    size_t tries = fewer(count, HIDDEN_TRIANGLES);
    bool hidden = count > 0;
    for (size_t tried = 0; hidden && tried < tries; tried++) {
        vao_fan fan;
        endless_fan(probe, part, tried * count / tries, &fan);
        hidden = is_enclosed(probe, part, &fan);
    }
    float gap = 0.001F * part->diagonal;
    float clearance = VAO_CLEARANCE * part->diagonal;
    return hidden && (meets_anything(probe, part, part->high.z + gap, clearance) ||
                      !meets_anything(probe, part, part->low.z - clearance, 2 * clearance));
}

static bool is_inside_another(const enclosing *probe, const vao_part *part, size_t triangle) {
    vao_fan fan;
    vao_sight sight;
    endless_fan(probe, part, triangle, &fan);
    fan.live &= VAO_FAR_RAYS;
    fan.end = part->diagonal / 2;
    vao_look(probe->tracer, part, &fan, VAO_LOOK_SURFACES, &sight);
    uint32_t count = 0;
    for (uint32_t rays = sight.back; rays; rays &= rays - 1) {
        uint32_t met = sight.surfaces[vao_first_ray(rays)].part;
        count += met < probe->tracer->stage->baked_part_count &&
                 probe->tracer->stage->parts[met].placement->owner != part->placement->owner;
    }
    return count > vao_ray_count(VAO_FAR_RAYS) / 2;
}

/* Gives up as soon as an overlap is out of the question, which for most parts is soon. */
static bool is_overlapped(const enclosing *probe, const vao_part *part) {
    size_t count = part->placement->mesh->triangle_count;
    uint32_t inside = 0;
    uint32_t tried = 0;
    for (; count > 0 && tried < OVERLAP_TRIANGLES && tried < 6 * (inside + 1); tried++) {
        inside += is_inside_another(
            probe, part, (size_t)((double)fraction(tried * 0x9E3779B9U) * (double)count));
    }
    return (float)inside > VAO_OVERLAP * OVERLAP_TRIANGLES;
}

static void find_hidden(void *context, size_t index) {
    const enclosing *probe = context;
    const vao_stage *stage = probe->tracer->stage;
    const vao_part *part = &stage->parts[index];
    part->placement->findings->hidden = is_hidden(probe, part);
    part->placement->findings->overlapped =
        stage->baked_part_count > 1 && is_overlapped(probe, part);
}

static void probe_triangle(void *context, size_t triangle) {
    const enclosing *probe = context;
    const vao_shading *shading = &probe->part->placement->shading;
    vao_fan fan;
    vao_query query;
    endless_fan(probe, probe->part, triangle, &fan);
    vao_query_open(&query, probe->tracer->stage, probe->part->placement, &fan, 0);
    probe->part_tree.walks.any(&probe->part_tree, &query);
    float blocked = 0;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        blocked += (float)(query.ends[ray] < query.limits[ray]);
    }
    shading->escape[triangle] = 1 - blocked / VAO_FAN;
    if (!probe->keeps_exposure) {
        shading->exposure[triangle] = vao_exposure(
            (float)vao_ray_count(vao_rays_to_backs(probe->tracer, probe->part, &fan)) / VAO_FAN);
    }
}

bool vao_measure_enclosure(vao_task *task, const vao_tracer *tracer, const vao_options *options,
                           bool keeps_exposure) {
    const vao_stage *stage = tracer->stage;
    enclosing probe = {.tracer = tracer, .keeps_exposure = keeps_exposure};
    vao_options hemisphere = vao_default_options();
    if (!vao_surface_rays_open(task, stage, &hemisphere, &probe.rays)) {
        return false;
    }
    for (size_t part = 0; part < stage->baked_part_count; part++) {
        probe.part = &stage->parts[part];
        if (probe.part->placement->probed &&
            vao_tree_build(task, stage, probe.part, options->simd, &probe.part_tree)) {
            vao_for_each(task, probe.part->placement->mesh->triangle_count, CHUNK, probe_triangle,
                         &probe);
            vao_tree_free(task, &probe.part_tree);
        }
    }
    return vao_for_each(task, stage->baked_part_count, 1, find_hidden, &probe);
}
