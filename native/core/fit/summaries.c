#include "system.h"

#include "base/tuning.h"

#include <float.h>

enum { CHUNK = 512 };

static const vao_channel_moments *channels_of(const vao_system *system, size_t triangle) {
    return &system->evidence->channels[system->channels * triangle];
}

/* Returns the weighted sum of one basis function over the samples. */
static float basis_sum(const vao_moments *moments, uint32_t i) {
    return vao_product(moments, i, 0) + vao_product(moments, i, 1) + vao_product(moments, i, 2);
}

float vao_remaining_variance(const vao_system *system, size_t triangle, const float *values) {
    const vao_moments *moments = &system->evidence->triangles[triangle];
    float sum = 0;
    for (size_t channel = 0; channel < system->channels; channel++) {
        const vao_channel_moments *channel_sums = &channels_of(system, triangle)[channel];
        sum += channel_sums->square;
        for (uint32_t i = 0; i < 3; i++) {
            float reached = -2 * channel_sums->loads[i];
            for (uint32_t j = 0; j < 3; j++) {
                reached += vao_product(moments, i, j) * values[j * system->channels + channel];
            }
            sum += reached * values[i * system->channels + channel];
        }
    }
    float weight = moments->weight + 1e-30F;
    float variance = moments->variance / weight;
    float scale = system->triangles[triangle].scale;
    return greater(sum / weight - variance * vao_noise_fraction(system->evidence, scale, variance),
                   0);
}

/* Returns how far the value rises from the triangle's mean to corner `k`, by linear regression on
 * that corner's barycentric coordinate. Samples that huddle together say little about a slope, so
 * the coordinate's variance has a floor. */
static float rise_to_corner(const vao_moments *moments, const vao_channel_moments *channel,
                            uint32_t k) {
    float scale = 1 / (moments->weight + 1e-30F);
    float mean_basis = scale * basis_sum(moments, k);
    float variance = scale * vao_product(moments, k, k) - square(mean_basis);
    float covariance = scale * (channel->loads[k] - mean_basis * vao_load_sum(channel));
    return (1 - mean_basis) * covariance / greater(variance, 0.02F);
}

static float misfit_of(const vao_system *system, size_t triangle) {
    const vao_moments *moments = &system->evidence->triangles[triangle];
    float values[3 * VAO_MAX_CHANNELS];
    for (size_t channel = 0; channel < system->channels; channel++) {
        const vao_channel_moments *channel_sums = &channels_of(system, triangle)[channel];
        for (uint32_t k = 0; k < 3; k++) {
            values[k * system->channels + channel] =
                vao_load_sum(channel_sums) / (moments->weight + 1e-30F) +
                rise_to_corner(moments, channel_sums, k);
        }
    }
    return vao_remaining_variance(system, triangle, values);
}

static float rays_behind(const vao_system *system, const vao_moments *moments) {
    return (float)system->evidence->sample_rays * square(moments->weight) /
           (moments->squared_weight + 1e-30F);
}

static void measure_bluntness(const vec3 points[3], vao_triangle_summary *summary) {
    float squares[3];
    vao_squared_edges(points, squares);
    for (uint8_t k = 0; k < 3; k++) {
        summary->shortest = squares[k] < squares[summary->shortest] ? k : summary->shortest;
    }
    float ratio =
        sqrtf(squares[summary->shortest] / greater(squares[(summary->shortest + 1) % 3], 1e-36F));
    summary->bluntness = lesser(greater(ratio, VAO_THINNEST_SLIVER) / VAO_SLIVER, 1);
}

/* The mean of all layers. The halves of a quad have one, so that its diagonal does not show. */
static float level_of(const vao_system *system, size_t triangle) {
    const uint32_t diagonal = system->elements->diagonals[triangle];
    const size_t halves[2] = {
        triangle, diagonal == VAO_NO_DIAGONAL
                      ? triangle
                      : vao_quad_partner(system->elements, 3 * (uint32_t)triangle + diagonal)};
    float sum = 0;
    float weight = 1e-30F;
    for (int i = 0; i < 2; i++) {
        const vao_moments *moments = &system->evidence->triangles[halves[i]];
        const float per_sample = 1 / greater((float)moments->count, 1);
        float level = vao_level_sum(system->evidence, system->channels, halves[i]);
        level += system->sharp_layer
                     ? vao_level_sum(system->sharp_layer, system->channels, halves[i])
                     : 0;
        sum += per_sample * level;
        weight += per_sample * moments->weight;
    }
    return sum / weight;
}

static void summarise_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const vao_system *system = context;
    const vao_measure *measure = system->measure;
    const vao_part *part = vao_part_of_triangle(system->elements->stage, begin);
    for (size_t triangle = begin; triangle < end; triangle++) {
        part = vao_part_from(part, triangle);
        const vao_moments *moments = &system->evidence->triangles[triangle];
        vao_triangle_summary *summary = &system->triangles[triangle];
        vec3 points[3];
        vao_triangle_points(system->elements->stage, triangle, points);
        vec3 normal = vao_area_normal(points);
        *summary = (vao_triangle_summary){.coarseness = length(normal) /
                                                        (2 * square(vao_part_scale(part)) + 1e-36F),
                                          .normal = unit_or(normal, (vec3){0})};
        measure_bluntness(points, summary);
        const float scale = summary->scale =
            vao_scale_round(measure, measure->has_display_curve ? level_of(system, triangle) : 0);
        uint32_t diagonal = system->elements->diagonals[triangle];
        if (diagonal != VAO_NO_DIAGONAL) {
            summary->twist = vao_hinge_at(system->elements, 3 * (uint32_t)triangle + diagonal);
        }
        if (moments->count == 0) {
            continue;
        }
        /* A face without area still gives its corners values, where nothing else does. */
        summary->factor =
            greater(length(normal) / 2, 1e-20F) / (float)moments->count * (measure->scale / scale);
        summary->weight = summary->factor * moments->weight;
        /* A few rays that all agree may just have been lucky, so the variance counts one that
         * differs. */
        float rays = rays_behind(system, moments);
        float variance = moments->variance / moments->weight + square(scale) / rays;
        summary->misfit = misfit_of(system, triangle);
        summary->noise =
            (variance * vao_noise_fraction(system->evidence, scale, variance) + summary->misfit) *
            (float)system->evidence->sample_rays / rays;
    }
}

/* Sums over the triangles round one cluster. */
typedef struct {
    float weight;
    float loads[VAO_MAX_CHANNELS];
    float area, noise; /* the sum of the triangles' weights, and the variance of their mean */
    vec3 slopes[VAO_MAX_CHANNELS];
    vao_latitude lowest[VAO_MAX_CHANNELS], highest[VAO_MAX_CHANNELS]; /* the second is negated */
} surroundings;

/* Adds a triangle to the mean round its corner `i`, or round its quad's far corner if `i` is 3. */
static void add_to_mean(const vao_system *system, size_t triangle, uint32_t i, surroundings *sums) {
    const vao_triangle_summary *summary = &system->triangles[triangle];
    const vao_moments *moments = &system->evidence->triangles[triangle];
    float linear = i < 3 ? summary->factor : 0;
    float bump = summary->factor * summary->twist.of[i];
    sums->weight += linear * basis_sum(moments, i) + bump * basis_sum(moments, 3);
    for (size_t channel = 0; channel < system->channels; channel++) {
        const float *loads = vao_fitted_channels(system, triangle)[channel].loads;
        sums->loads[channel] += linear * loads[i] + bump * loads[3];
    }
}

/* Beside a step the best fit overshoots, and then rings. So a value may pass the means of its
 * brightest and its darkest triangle only as far as the slopes within those two suggest. */
static void measure_latitudes(void *context, size_t triangle) {
    const vao_system *system = context;
    const vao_moments *moments = &system->evidence->triangles[triangle];
    const bool unsure = rays_behind(system, moments) < VAO_FEW_RAYS ||
                        moments->weight < 0.05F * (float)moments->count;
    for (size_t channel = 0; channel < system->channels; channel++) {
        const vao_channel_moments *channel_sums = &vao_fitted_channels(system, triangle)[channel];
        float relief = unsure ? INFINITY : 0;
        for (uint32_t k = 0; !unsure && k < 3; k++) {
            relief = greater(fabsf(rise_to_corner(moments, channel_sums, k)), relief);
        }
        system->latitudes[system->channels * triangle + channel] = (vao_latitude){
            moments->count > 0 ? vao_load_sum(channel_sums) / moments->weight : NAN,
            VAO_OVERSHOOT * relief + VAO_FAINT_STEP * system->triangles[triangle].scale};
    }
}

/* Keeps the lower mean. Equal means are common, and the order of the triangles must not decide. */
static inline void keep_lower(vao_latitude *kept, vao_latitude other) {
    const bool is_lower =
        (other.mean < kept->mean) | ((other.mean == kept->mean) & (other.room > kept->room));
    *kept = (const vao_latitude[]){*kept, other}[is_lower];
}

static inline void widen_ranges(const vao_system *system, size_t triangle, surroundings *sums) {
    for (size_t channel = 0; channel < system->channels; channel++) {
        const vao_latitude found = system->latitudes[system->channels * triangle + channel];
        keep_lower(&sums->lowest[channel], found);
        keep_lower(&sums->highest[channel], (vao_latitude){-found.mean, found.room});
    }
}

/* The darkest spot of a triangle may lie between its samples. That leaves the more room, the fewer
 * they are and the more they differ. */
static float least_on(const vao_system *system, size_t triangle, size_t channel) {
    const vao_moments *moments = &system->evidence->triangles[triangle];
    const float lowest = system->evidence->lowest[system->channels * triangle + channel];
    const float by_count = lowest * (1 - 1 / sqrtf((float)moments->count + 2));
    if (moments->count < 2 || lowest == INFINITY) {
        return by_count;
    }
    const float mean =
        vao_load_sum(&vao_fitted_channels(system, triangle)[channel]) / moments->weight;
    return greater(lowest - 3 * fabsf(mean - lowest), by_count);
}

/* No corner is darker than all the light on its faces. */
static void raise_ranges(const vao_system *system, size_t cluster, vao_range *ranges) {
    const vao_members corners = vao_members_of(&system->elements->neighbours.corners, cluster);
    for (size_t channel = 0; channel < system->channels; channel++) {
        float least = INFINITY;
        for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
            least = lesser(least_on(system, *corner / 3, channel), least);
        }
        if (least < ranges[channel].most) {
            ranges[channel].least = greater(least, ranges[channel].least);
        }
    }
}

/* Each unknown's offset is the slope times the tilt of its faces from those of the whole cluster.
 */
static void predict_offsets(const vao_system *system, size_t cluster, const surroundings *sums) {
    const vao_topology *topology = &system->elements->topology;
    const vao_groups *corners = &system->elements->neighbours.corners;
    uint32_t first = topology->cluster_starts[cluster];
    uint32_t end = topology->cluster_starts[cluster + 1];
    vec3 mean = {0};
    for (uint32_t i = corners->starts[cluster]; i < corners->starts[cluster + 1]; i++) {
        const vao_triangle_summary *summary = &system->triangles[corners->members[i] / 3];
        uint32_t unknown = ((const uint32_t *)topology->triangle_unknowns)[corners->members[i]];
        vec3 normal = summary->normal;
        normal = scaled(normal, dot(normal, topology->normals[unknown]) < 0 ? -1 : 1);
        system->tilts[unknown] =
            along(system->tilts[unknown], normal, summary->weight / sums->area);
        mean = along(mean, normal, summary->weight / sums->area);
    }
    for (uint32_t unknown = first; unknown < end; unknown++) {
        vec3 tilt = subtract(unit_or(system->tilts[unknown], mean), mean);
        for (size_t channel = 0; channel < system->channels; channel++) {
            system->offsets[system->channels * unknown + channel] =
                dot(tilt, sums->slopes[channel]) / sums->area;
        }
    }
}

/* A pinned cluster gets a range that leaves it no room to move. */
static void pin_cluster(const vao_system *system, size_t cluster) {
    const size_t channels = system->channels;
    const float *pinned = NULL;
    uint32_t corner = vao_find_pin(system->elements, cluster, &pinned);
    size_t unknown = system->elements->topology.triangle_unknowns[corner / 3].of[corner % 3];
    for (size_t channel = 0; channel < channels; channel++) {
        float value = pinned[channel] - system->offsets[channels * unknown + channel];
        system->values[channels * cluster + channel] = value;
        system->ranges[channels * cluster + channel] = (vao_range){value, value};
    }
}

static void summarise_cluster(void *context, size_t cluster) {
    const vao_system *system = context;
    const vao_groups *corners = &system->elements->neighbours.corners;
    const size_t channels = system->channels;
    vao_range *ranges = &system->ranges[channels * cluster];
    surroundings sums = {.area = 1e-36F};
    vao_fetch_next_cluster(system, cluster);
    for (size_t channel = 0; channel < channels; channel++) {
        sums.lowest[channel] = sums.highest[channel] = (vao_latitude){FLT_MAX, INFINITY};
    }
    for (uint32_t i = corners->starts[cluster]; i < corners->starts[cluster + 1]; i++) {
        uint32_t corner = corners->members[i];
        const vao_triangle_summary *summary = &system->triangles[corner / 3];
        add_to_mean(system, corner / 3, corner % 3, &sums);
        size_t partner = vao_quad_partner(system->elements, corner);
        if (partner != SIZE_MAX) {
            add_to_mean(system, partner, 3, &sums);
            widen_ranges(system, partner, &sums);
        }
        widen_ranges(system, corner / 3, &sums);
        /* The noise is a running mean, since the squares of tiny weights would underflow. */
        float fraction = summary->weight / (sums.area += summary->weight);
        sums.noise = square(1 - fraction) * sums.noise + square(fraction) * summary->noise;
        for (size_t channel = 0; channel < channels; channel++) {
            sums.slopes[channel] =
                along(sums.slopes[channel], vao_fitted_channels(system, corner / 3)[channel].slope,
                      summary->factor);
        }
    }
    for (size_t channel = 0; channel < channels; channel++) {
        const vao_latitude low = sums.lowest[channel];
        const vao_latitude high = sums.highest[channel];
        ranges[channel] = (vao_range){greater(low.mean - low.room, 0),
                                      lesser(high.room - high.mean, system->measure->most)};
    }
    if (system->evidence->lowest) {
        raise_ranges(system, cluster, ranges);
    }
    system->clusters[cluster] = (vao_cluster_summary){sums.area / 3, sums.noise};
    for (size_t channel = 0; channel < channels; channel++) {
        float mean =
            sums.weight > 0 ? sums.loads[channel] / sums.weight : system->measure->unseen[channel];
        system->values[channels * cluster + channel] =
            lesser(greater(mean, 0), system->measure->most);
    }
    const uint32_t *starts = &system->elements->topology.cluster_starts[cluster];
    if (starts[1] - starts[0] > 1) {
        predict_offsets(system, cluster, &sums);
    }
    if (system->unknowns.pinned[cluster]) {
        pin_cluster(system, cluster);
    }
}

bool vao_summarise_triangles(vao_task *task, vao_system *system) {
    size_t count = system->elements->stage->baked.triangles;
    system->triangles = VAO_NEW(task, vao_triangle_summary, count);
    return vao_parallel(task, count, CHUNK, summarise_triangles, system);
}

bool vao_summarise_clusters(vao_task *task, vao_system *system) {
    const vao_topology *topology = &system->elements->topology;
    system->clusters = VAO_NEW(task, vao_cluster_summary, topology->cluster_count);
    system->values = VAO_NEW(task, float, system->channels * topology->cluster_count);
    system->ranges = VAO_NEW(task, vao_range, system->channels * topology->cluster_count);
    system->offsets = VAO_ZEROS(task, float, system->channels * topology->unknown_count);
    system->tilts = VAO_ZEROS(task, vec3, topology->unknown_count);
    const size_t triangles = system->elements->stage->baked.triangles;
    system->latitudes = VAO_NEW(task, vao_latitude, system->channels * triangles);
    if (!vao_for_each(task, triangles, CHUNK, measure_latitudes, system) ||
        !vao_for_each(task, topology->cluster_count, CHUNK, summarise_cluster, system)) {
        return false;
    }
    vao_free(task, system->tilts);
    vao_free(task, system->latitudes);
    return true;
}
