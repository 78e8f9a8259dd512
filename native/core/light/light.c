#include "light.h"

#include "bounces.h"
#include "scouts.h"
#include "trace/patterns.h"
#include "training.h"

/* The first bounce gets a least number of points, and more for each baked triangle up to a limit.
 * Their noise is shared by all the samples that use them, so the fit cannot smooth it away. */
#define LEAST_POINTS 16384
#define POINTS_FOR_A_TRIANGLE 0.5F
#define MOST_POINTS 250000
/* Added triangles show the light in grooves, which only a denser cache has right. */
#define DETAIL_FACTOR 3
#define KEPT_SCOUTS 8192

/* How many of those points there are for each origin, each scout and each point at a focus. */
enum { PER_ORIGIN = 4, PER_SCOUT = 4, PER_FOCUS_POINT = 2, MOST_ORIGINS = 1 << 16 };

/* With many lamps, each still gets so many scouts, and each focus so many points, up to a limit. */
enum { LAMP_SCOUTS = 256, FOCUS_POINTS = 192, MOST_GROWTH = 8 };

static size_t grown(size_t usual, size_t needed) {
    return needed > usual ? fewer(needed, MOST_GROWTH * usual) : usual;
}

static size_t count_lamps(const vao_emitters *local) {
    size_t count = 0;
    for (size_t i = 0; i < local->count; i++) {
        count += local->items[i].lamp != NULL;
    }
    return count;
}

static size_t first_point_count(const vao_stage *stage, vao_quality quality) {
    static const float factors[] = {
        [VAO_QUALITY_DRAFT] = 0.3F, [VAO_QUALITY_NORMAL] = 1, [VAO_QUALITY_HIGH] = 6};
    float wanted = LEAST_POINTS + POINTS_FOR_A_TRIANGLE * (float)stage->baked.triangles;
    return (size_t)(factors[quality] * lesser(wanted, MOST_POINTS));
}

/* Puts the points into the cache, in place of those that it has. */
static bool fill_cache(vao_task *task, const vao_sown *sown, vao_light *light) {
    vao_cache_free(task, &light->cache);
    return vao_cache_build(task, sown->points, sown->count, &light->cache);
}

/* The scouts vote, and then leave. They are dense only on the bright side of an edge, so a cache
 * with them would make each patch too large. */
static bool vote_with_scouts(vao_task *task, const vao_light *light, const vao_probes *probes,
                             size_t scouts, vao_sown *sown, vao_votes *votes) {
    const size_t count = sown->count;
    vao_cache lit = {0};
    bool voted = vao_sow_scouts(task, light, probes, votes, scouts, sown) &&
                 vao_cache_build(task, sown->points, sown->count, &lit) &&
                 vao_vote_for_patches(task, light, probes, &lit, votes);
    vao_cache_free(task, &lit);
    sown->count = count;
    return voted;
}

/* Before any patch is voted for, the votes are the openings. */
static bool keep_scouts(vao_task *task, const vao_probes *probes, const vao_votes *openings,
                        vao_light *light) {
    vao_sown scouts = {0};
    bool kept = vao_sow_scouts(task, light, probes, openings, KEPT_SCOUTS, &scouts) &&
                vao_cache_build(task, scouts.points, scouts.count, &light->scouts);
    vao_free(task, scouts.points);
    return kept;
}

/* The probes' means stand in for the sky and the bounces, which the cache does not have yet. */
static void add_rough_bounces(const vao_probes *probes, vao_light *light) {
    for (size_t i = 0; i < light->cache.count; i++) {
        vao_cache_point *point = &light->cache.points[i];
        const vao_receiver receiver = vao_receiver_of(light->tracer->stage, point);
        point->light = along(point->light, (vec3){1, 1, 1}, vao_gathered_near(probes, &receiver));
    }
}

/* Finds the foci, adds points at them, and makes the guide. The cache holds the direct light of the
 * points before and after. */
static bool learn_guide(vao_task *task, const vao_sown *origins, size_t wanted, bool bounces,
                        vao_sown *sown, vao_light *light) {
    vao_probes probes;
    vao_votes votes = {0};
    vao_foci foci;
    if (!vao_probe_stage(task, light, origins, sown, &probes) ||
        !vao_find_levels(task, &probes, &light->dim, &light->bright) ||
        !vao_vote_for_openings(task, light, &probes, &votes) ||
        (light->keeps_scouts && !keep_scouts(task, &probes, &votes, light))) {
        return false;
    }
    const size_t openings = votes.count;
    if ((bounces &&
         !vote_with_scouts(task, light, &probes,
                           grown(wanted / PER_SCOUT, LAMP_SCOUTS * count_lamps(&light->local)),
                           sown, &votes)) ||
        !vao_fit_foci(task, &votes, openings, &foci)) {
        return false;
    }
    if (foci.count > 0) {
        if (bounces &&
            !(vao_sow_foci(task, light, &probes, &votes, &foci,
                           grown(wanted / PER_FOCUS_POINT, FOCUS_POINTS * foci.count), sown) &&
              fill_cache(task, sown, light))) {
            return false;
        }
        add_rough_bounces(&probes, light);
        if (!vao_train_guide(task, light, &probes, &foci, &light->guide) ||
            !fill_cache(task, sown, light)) {
            return false;
        }
    }
    vao_free(task, votes.votes);
    vao_free(task, probes.lights);
    vao_cache_free(task, &probes.sites);
    return true;
}

static bool prepare_diffuse_rays(vao_task *task, const vao_options *options, vao_light *light) {
    const uint32_t bounces = light->pass == VAO_PASS_DIRECT ? 0 : options->bounces;
    const size_t wanted = (options->detail != VAO_DETAIL_NONE ? DETAIL_FACTOR : 1) *
                          first_point_count(light->tracer->stage, options->quality);
    vao_sown origins = {0};
    vao_sown sown = {0};
    bool prepared =
        vao_sow_baked(task, light, fewer(wanted / PER_ORIGIN, MOST_ORIGINS), &origins) &&
        vao_sow_bounces(task, light, &origins, wanted, bounces, &sown) &&
        fill_cache(task, &sown, light) &&
        learn_guide(task, &origins, wanted, bounces > 0, &sown, light);
    vao_free(task, origins.points);
    vao_free(task, sown.points);
    return prepared && vao_bounce_light(task, light, bounces);
}

/* Whether diffuse rays can find light that has not bounced. Shadow rays find the rest of that. */
static bool has_unlisted_light(const vao_light *light) {
    const vao_stage *stage = light->tracer->stage;
    bool found = light->world.ceiling > 0;
    for (const vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        found |= !vao_emission_is_listed(part) && vao_mesh_emits(part->placement->mesh);
    }
    return found;
}

const vao_light *vao_light_prepare(vao_task *task, const vao_tracer *tracer,
                                   const vao_options *options) {
    vao_light *light = VAO_NEW(task, vao_light, 1);
    const vao_directions *sequence = vao_fan_sequence(task, 1);
    if (!light || !sequence) {
        return NULL;
    }
    *light = (vao_light){.tracer = tracer,
                         .sequence = sequence,
                         .world = vao_world_of(&options->lighting.world),
                         .pass = options->light_pass,
                         .keeps_scouts = options->detail != VAO_DETAIL_NONE &&
                                         options->light_pass != VAO_PASS_INDIRECT,
                         .seed = options->seed};
    const vao_stage *stage = tracer->stage;
    if (!vao_list_emitters(task, stage, &options->lighting, &light->world, &light->distant,
                           &light->local) ||
        !vao_emitter_forest_build(task, &light->distant, &light->local, &light->forest) ||
        (stage->baked.triangles > 0 && !prepare_diffuse_rays(task, options, light))) {
        return NULL;
    }
    light->gathers =
        light->cache.count > 0 || (light->pass != VAO_PASS_INDIRECT && has_unlisted_light(light));
    /* The guide's weights hold only against cosine-weighted rays over a whole hemisphere. */
    if (options->spread < 1 ||
        (options->method == VAO_METHOD_VERTEX && options->pattern != VAO_PATTERN_COSINE)) {
        light->guide.count = 0;
    }
    return light;
}
