#include "one_sample.h"

#include "base/tuning.h"
#include "survey/decals.h"

/* A covered triangle spoils faces that show only if it shares values with them round a sharp
 * edge. */
static bool shares_values_round_corners(const vao_stage *stage, const vao_facet *facet,
                                        size_t triangle) {
    bool shared = facet->part->placement->per_vertex;
    for (int k = 0; k < 3; k++) {
        shared |= fabsf(dot(stage->normals[stage->triangle_corners[triangle].of[k]],
                            facet->frame.z)) < VAO_SHARP_TURN;
    }
    return shared;
}

/* A measure that needs no rays casts them only to weigh the samples by their burial. That matters
 * on a coarse triangle alone, and after its first samples only if those found some of it buried. */
bool vao_is_traced(const vao_sampling *sampling, size_t triangle) {
    if (sampling->measure->needs_rays || sampling->measure->linear) {
        return sampling->measure->needs_rays;
    }
    if (sampling->evidence->triangles[triangle].count > 0 &&
        !sampling->surroundings[triangle].buried) {
        return false;
    }
    const vao_stage *stage = sampling->rays.stage;
    vec3 points[3];
    vao_triangle_points(stage, triangle, points);
    return vao_longest_edge(points) >
           VAO_COARSE_EDGE * vao_part_of_triangle(stage, triangle)->reach;
}

vao_target vao_target_of(const vao_sampling *sampling, const vao_part *part, size_t triangle) {
    const vao_surroundings *seen = &sampling->surroundings[triangle];
    vao_target on = {vao_facet_of(&sampling->rays, part, triangle), .triangle = triangle,
                     seen->burial, vao_is_traced(sampling, triangle), seen->may_be_covered};
    /* Add Detail can part a slit from what shows, and a viewer may stoop to see its shadow. */
    on.edge = part->placement->detail ? 0 : vao_longest_edge(on.facet.points);
    on.burial.large = on.facet.area > VAO_LARGE_AREA * square(part->reach);
    if (on.traced && sampling->evidence->triangles[triangle].count == 0 &&
        shares_values_round_corners(sampling->rays.stage, &on.facet, triangle)) {
        vao_fan fan;
        vao_sample_fan(&sampling->rays, &on.facet, 0, &fan);
        on.may_be_covered = vao_is_covered(sampling->tracer, part, &fan, on.facet.lift);
    }
    return on;
}

/* What a fan sees. Burial is judged within the part's reach, however far the measure looks. */
typedef struct {
    vao_sight close, far;
} sights;

static bool looks_far(const vao_measure *measure) {
    return measure->endless && !measure->aims_own_rays;
}

static void look(const vao_sampling *sampling, const vao_part *part, vao_fan *fan, sights *seen) {
    const vao_measure *measure = sampling->measure;
    if (!looks_far(measure)) {
        vao_look(sampling->tracer, part, fan, measure->looking, &seen->close);
        return;
    }
    fan->end = INFINITY;
    vao_look(sampling->tracer, part, fan, measure->looking, &seen->far);
    fan->end = part->reach;
    seen->close = seen->far;
    for (uint32_t rays = seen->far.stopped; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        seen->close.stopped &= seen->far.distance[ray] < fan->end ? ~0U : ~vao_ray_bits[ray];
    }
    seen->close.back &= seen->close.stopped;
}

/* Looks from the surface, or from above the decals that lie on it. Returns the buried fraction. */
static float look_from(const vao_sampling *sampling, vao_target *on, vao_fan *fan, sights *seen) {
    const vao_tracer *tracer = sampling->tracer;
    const vao_facet *facet = &on->facet;
    const vao_sight *sight = &seen->close;
    if (!on->traced) {
        seen->close.stopped = 0;
        return 0;
    }
    look(sampling, facet->part, fan, seen);
    if (on->may_be_covered && vao_is_covered(tracer, facet->part, fan, facet->lift)) {
        return 1;
    }
    float buried = vao_buried_fraction(tracer, facet, fan, sight, &on->burial);
    if (buried < 0.5F && vao_may_see_decal(facet->part, fan, sight) &&
        vao_step_over_decals(tracer, facet->part, facet->lift, true, fan)) {
        look(sampling, facet->part, fan, seen);
        buried = vao_buried_fraction(tracer, facet, fan, sight, &on->burial);
    }
    return buried;
}

/* Fills a layer's values, and returns the variance of one ray. */
static float average_rays(const vao_measure *measure, const vao_facet *facet,
                          const vao_reading *sums, uint32_t fans, vao_sample_value *values) {
    const float per_ray = 1 / (float)(fans * VAO_FAN);
    const vec3 normal = facet->frame.z;
    float means[VAO_MAX_CHANNELS];
    float variance = 0;
    for (size_t channel = 0; channel < measure->channels; channel++) {
        means[channel] = facet->usable ? sums->values[channel] * per_ray : measure->unseen[channel];
        variance += greater(sums->squares[channel] * per_ray - square(means[channel]), 0);
    }
    if (measure->finish) {
        measure->finish(means);
    }
    for (size_t channel = 0; channel < measure->channels; channel++) {
        vec3 slope = sums->slopes[channel];
        values[channel] = (vao_sample_value){
            means[channel], scaled(along(slope, normal, -dot(slope, normal)), per_ray)};
    }
    return variance;
}

void vao_trace_sample(const vao_sampling *sampling, vao_target *on, uint32_t first_fan,
                      uint32_t fans, vao_sample *sample, vao_sample_value *values) {
    const vao_tracer *tracer = sampling->tracer;
    const vao_measure *measure = sampling->measure;
    const vao_part *part = on->facet.part;
    vao_reading layers[VAO_MAX_LAYERS] = {0};
    float buried = 0;
    float open = 0;
    sample->prominence = 1;
    for (uint32_t number = first_fan; number < first_fan + fans; number++) {
        vao_fan fan;
        sights seen;
        const vao_directions *local =
            vao_surface_fan(&sampling->rays, &on->facet, sample->barycentric, number, &fan);
        vec3 position = along(fan.origin, fan.facing, -on->facet.lift);
        buried += look_from(sampling, on, &fan, &seen);
        open += vao_slit_exposure(&fan, &seen.close, on->edge);
        if (measure->is_light && sampling->keep && number == first_fan) {
            sample->prominence = vao_prominence(&sampling->viewers, part, &fan, &seen.far);
        }
        fan.end = measure->endless ? INFINITY : fan.end;
        const vao_probe probe = {tracer,
                                 part,
                                 &fan,
                                 looks_far(measure) ? &seen.far : &seen.close,
                                 sampling->measures_slopes ? local->z : NULL,
                                 on->triangle,
                                 position};
        measure->add(measure, &probe, layers);
    }
    for (size_t layer = 0; layer < vao_layer_count(measure); layer++) {
        sample->variances[layer] = average_rays(measure, &on->facet, &layers[layer], fans,
                                                &values[layer * measure->channels]);
    }
    sample->buried = buried > 0 || open < (float)fans;
    sample->burial = on->burial;
    sample->may_be_covered = on->may_be_covered;
    sample->exposure =
        greater(vao_exposure(buried / (float)fans) * open / (float)fans, VAO_BURIED_WEIGHT);
    const float shown = greater(1 - layers->moot / (float)(fans * VAO_FAN), VAO_MOOT_WEIGHT);
    sample->weight = greater(sample->exposure * shown, VAO_BURIED_WEIGHT);
}

void vao_add_to_evidence(const vao_sampling *sampling, size_t triangle, const vao_sample *sample,
                         const vao_sample_value *values) {
    for (size_t layer = 0; layer < vao_layer_count(sampling->measure); layer++) {
        vao_add_sample(sampling->elements, &sampling->evidence[layer], triangle,
                       sample->barycentric, &values[layer * sampling->measure->channels],
                       sample->variances[layer], sample->weight);
    }
}

void vao_trace_within(const vao_sampling *sampling, size_t triangle, const vec3 points[3],
                      uint32_t series, uint32_t first, uint32_t count, vao_sample *samples,
                      vao_sample_value *values) {
    const uint32_t fans = sampling->rays.sample_fans;
    vao_target on =
        vao_target_of(sampling, vao_part_of_triangle(sampling->rays.stage, triangle), triangle);
    vao_narrow_facet(&on.facet, points, series);
    on.burial.large |= sampling->surroundings[triangle].buried;
    for (uint32_t i = 0; i < count; i++) {
        vao_place_sample(on.facet.scatter, first + i, samples[i].barycentric);
        vao_trace_sample(sampling, &on, (first + i) * fans, fans, &samples[i],
                         &values[vao_values_per_sample(sampling->measure) * i]);
    }
}
