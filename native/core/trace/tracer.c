#include "tracer.h"

#include "base/simd.h"
#include "geometry/coloring.h"
#include "geometry/opacity.h"

bool vao_tracer_build(vao_task *task, const vao_stage *stage, const vao_options *options,
                      vao_tracer *tracer) {
    *tracer = (vao_tracer){.stage = stage,
                           .falloff = (float)options->falloff,
                           .ground = options->ground,
                           .walks = vao_walks_for(options->simd)};
    /* With SSE alone the tree is slower than Embree, so then it is used only on request. */
    bool slower = VAO_HAS_X86_LEVELS && vao_simd_level(options->simd) == VAO_SIMD_PORTABLE;
    bool tree = !options->embree_only && (!slower || options->simd == VAO_SIMD_PORTABLE);
    for (size_t part = 0; part < stage->part_count; part++) {
        const vao_placement *placement = stage->parts[part].placement;
        tree &= !stage->parts[part].instanced;
        tracer->has_shadowless |= placement->shadowless;
        tracer->has_hidden |= placement->hidden_from_diffuse;
    }
    task->statistics.tracers++;
    if (tree) {
        return vao_tree_build(task, stage, NULL, options->simd, &tracer->tree);
    }
    tracer->embree = vao_embree_build(task, stage);
    return tracer->embree != NULL;
}

bool vao_tracer_add_solids(vao_task *task, const vao_options *options, vao_tracer *tracer) {
    if (tracer->solids) {
        return true;
    }
    vao_stage *stage = VAO_NEW(task, vao_stage, 1);
    vao_part *parts = VAO_NEW(task, vao_part, tracer->stage->part_count);
    bool *owner_is_baked = VAO_ZEROS(task, bool, tracer->stage->scene->placement_count);
    tracer->solids = VAO_ZEROS(task, vao_tracer, 1);
    if (!vao_task_continues(task)) {
        return false;
    }
    *stage = *tracer->stage;
    for (size_t i = 0; i < stage->part_count; i++) {
        parts[i] = stage->parts[i];
        bool baked = owner_is_baked[parts[i].placement->owner] |= i < stage->baked_part_count;
        parts[i].casts = baked ? VAO_CASTS_OWNER : VAO_CASTS_NOBODY;
        parts[i].opaque = true;
    }
    stage->parts = parts;
    const vao_options plain = {.simd = options->simd, .embree_only = options->embree_only};
    return vao_tracer_build(task, stage, &plain, tracer->solids);
}

void vao_tracer_release(vao_task *task, vao_tracer *tracer) {
    for (vao_tracer *each = tracer; each; each = each->solids) {
        vao_free(task, each->embree);
        each->embree = NULL;
        vao_tree_free(task, &each->tree);
    }
}

/* The tolerance is wider than the rounding of a distance, and far thinner than anything
 * modelled. */
static float tolerance_at(const vao_part *viewer, const vao_fan *fan) {
    float size = lesser(viewer->diagonal, 10 * viewer->reach);
    return 4e-6F * (largest_coordinate(fan->origin) + size) + 1e-12F;
}

float vao_just_past(const vao_part *viewer, const vao_fan *fan, float distance) {
    return distance + tolerance_at(viewer, fan) + VAO_RELATIVE_TOLERANCE * distance;
}

/* The ground is an opaque surface like any other. A ray that starts below it meets a back at once.
 */
static void enter_ground(vao_query *query) {
    const vao_fan *fan = query->fan;
    float height = fan->origin.z - query->stage->ground;
    for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        float fall = -fan->directions.z[ray];
        bool back = height - fall * fan->start[ray] < 0;
        float distance = back ? vao_tie_width(query, fan->start[ray]) + fan->start[ray]
                              : height / greater(fall, 0);
        if (distance < query->ends[ray]) {
            uint32_t marked = (bits_of(distance) & ~1U) | back;
            memcpy(&query->ends[ray], &marked, sizeof marked);
        }
    }
}

typedef struct {
    vao_looking looking;
    bool any;                 /* any opaque hit will do */
    const float *ends;        /* null, or a limit for each ray */
    vao_light_filter *filter; /* may be null */
} request;

static void run_query(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                      const request *asked, vao_query *query) {
    vao_query_open(query, tracer->stage, viewer->placement, fan, tolerance_at(viewer, fan));
    for (int ray = 0; asked->ends && ray < VAO_FAN; ray++) {
        query->ends[ray] = query->limits[ray] = lesser(asked->ends[ray], query->ends[ray]);
    }
    query->filter = asked->filter;
    query->identifies =
        asked->looking != VAO_LOOK_DISTANCES || (asked->filter && asked->filter->removes);
    query->solid = asked->looking == VAO_LOOK_FIRST_SURFACES;
    if (tracer->ground) {
        enter_ground(query);
    }
    if (tracer->tree.nodes) {
        (asked->any ? tracer->tree.walks.any : tracer->tree.walks.nearest)(&tracer->tree, query);
    } else {
        (asked->any ? vao_embree_any : vao_embree_nearest)(tracer->embree, query);
    }
}

/* A ray on its way through the crossings. */
typedef struct {
    float start, light, occlusion;
} passage;

static void tint_ray(const vao_query *query, int ray, vao_surface surface) {
    if (!vao_tints_light(&query->stage->parts[surface.part], surface.triangle)) {
        return;
    }
    const vao_hit hit = vao_hit_on(query->stage, query->fan, ray, surface);
    const vao_mesh *mesh = hit.part->placement->mesh;
    vec3 *tint = &query->filter->tints[ray];
    *tint = tinted(*tint, vao_fraction_at(&mesh->transmittance, 1, mesh, hit.triangle,
                                          hit.barycentric[1], hit.barycentric[2]));
}

/* Takes one ray through its crossings, and on to what was read from `ends` into the sight. Returns
 * whether it must go on in another query. */
static bool pass_crossings(const vao_query *query, int ray, float fading, passage *way,
                           vao_sight *sight) {
    const uint32_t bit = 1U << ray;
    uint32_t count = query->crossed & bit ? query->counts[ray] : 0;
    for (uint32_t i = 0; i < count; i++) {
        const vao_crossing *crossing = &query->crossings[ray][i];
        float lag = crossing->back ? vao_tie_width(query, crossing->distance) : 0;
        if (sight->stopped & bit && crossing->distance + lag > query->ends[ray]) {
            break;
        }
        sight->crossed |= crossing->opacity < 1 ? bit : 0;
        bool stops = way->light * (1 - crossing->opacity) < VAO_LAST_LIGHT;
        float lost = stops ? way->light : way->light * crossing->opacity;
        way->occlusion += lost * clamp01(1 - fading * (crossing->distance - way->start));
        way->light -= lost;
        if (ray == 0 && crossing->overlay) {
            sight->first_crossing = lesser(crossing->distance, sight->first_crossing);
        }
        if (stops) {
            sight->stopped |= bit;
            sight->back = (sight->back & ~bit) | (crossing->back ? bit : 0);
            sight->distance[ray] = crossing->distance;
            sight->surfaces[ray] = crossing->surface;
            break;
        }
        if (query->filter) {
            tint_ray(query, ray, crossing->surface);
        }
    }
    if (sight->stopped & bit) {
        way->occlusion += way->light * clamp01(1 - fading * (sight->distance[ray] - way->start));
    }
    sight->occlusion[ray] = way->occlusion;
    return !(sight->stopped & bit) && count == VAO_MOST_CROSSINGS;
}

static void look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                 const request *asked, vao_sight *sight) {
    float fading = tracer->falloff / viewer->reach;
    vao_query query;
    run_query(tracer, viewer, fan, asked, &query);
    tracer->walks.read_ends(&query, fading, sight);
    sight->crossed = 0;
    for (int ray = 0; query.identifies && ray < VAO_FAN; ray++) {
        sight->surfaces[ray] = (vao_surface){VAO_NO_PART, VAO_NO_PART};
    }
    passage ways[VAO_FAN];
    uint32_t going = 0;
    for (uint32_t rays = query.crossed; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        ways[ray] = (passage){fan->start[ray], 1, 0};
        going |= (uint32_t)pass_crossings(&query, ray, fading, &ways[ray], sight) << ray;
    }
    while (going) {
        vao_fan rest = *fan;
        rest.live = going;
        for (uint32_t rays = going; rays; rays &= rays - 1) {
            rest.start[vao_first_ray(rays)] = query.limits[vao_first_ray(rays)];
        }
        vao_sight onward;
        run_query(tracer, viewer, &rest, asked, &query);
        tracer->walks.read_ends(&query, fading, &onward);
        sight->stopped |= onward.stopped;
        sight->back |= onward.back;
        for (going = 0; rest.live; rest.live &= rest.live - 1) {
            int ray = vao_first_ray(rest.live);
            sight->distance[ray] = onward.distance[ray];
            going |= (uint32_t)pass_crossings(&query, ray, fading, &ways[ray], sight) << ray;
        }
    }
}

void vao_look(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
              vao_looking looking, vao_sight *sight) {
    look(tracer, viewer, fan, &(request){.looking = looking}, sight);
}

void vao_look_for_occlusion(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                            vao_sight *sight) {
    look(tracer, viewer, fan,
         &(request){.looking = VAO_LOOK_DISTANCES, .any = tracer->falloff == 0}, sight);
}

void vao_look_for_light(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                        const float ends[VAO_FAN], vao_light_filter *filter, vao_sight *sight) {
    filter->removes = filter->diffuse ? tracer->has_hidden : tracer->has_shadowless;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        filter->removes |= filter->excluded_blockers[ray] != 0;
        filter->tints[ray] = (vec3){1, 1, 1};
    }
    if (fan->live) {
        const request asked = {ends ? VAO_LOOK_DISTANCES : VAO_LOOK_FIRST_SURFACES, ends != NULL,
                               ends, filter};
        look(tracer, viewer, fan, &asked, sight);
    } else {
        *sight = (vao_sight){0};
    }
}
