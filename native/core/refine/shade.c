/* This is the fit that steers the refiner. The solver starts it, and Gauss-Seidel steps keep it up
 * to date round each change. */
#include "refiner.h"

#include "base/lanes.h"
#include "fit/solver.h"
#include "source.h"

enum { MOST_PULLING = 64, CHUNK = 4096 };

static float exposed_area(const vao_kept_sample *sample) {
    return sample->exposure < VAO_LEAST_EXPOSURE ? 0 : sample->area * sample->exposure;
}

static float level_of(const vao_refiner *refiner, const vao_kept_sample *sample) {
    return (sample->values[0] + sample->values[1] + sample->values[2] + sample->values[3]) /
           (float)refiner->channels;
}

/* A sample's error lies between the sample and its triangle's mean, so the display curve counts by
 * its slope at a level between them. */
static float weight_of(const vao_refiner *refiner, const vao_shade *shade,
                       const vao_kept_sample *sample) {
    const vao_measure *measure = refiner->sampling->measure;
    if (!measure->has_display_curve) {
        return exposed_area(sample) / square(measure->scale);
    }
    float level = shade->level + VAO_TOWARD_SAMPLE * (level_of(refiner, sample) - shade->level);
    return sample->prominence * exposed_area(sample) / square(vao_scale_round(measure, level));
}

static float mean_level(const vao_refiner *refiner, const vao_shade *shade) {
    float sum = 0;
    float area = 1e-36F;
    for (size_t i = 0; i < shade->sample_count; i++) {
        const vao_kept_sample *sample = vao_sample_of(refiner, shade, i);
        sum += exposed_area(sample) * level_of(refiner, sample);
        area += exposed_area(sample);
    }
    return sum / area;
}

void vao_integrate(const vao_refiner *refiner, uint32_t triangle) {
    vao_shade *shade = &refiner->shades[triangle];
    shade->level = refiner->sampling->measure->has_display_curve ? mean_level(refiner, shade) : 0;
    vao_integrals sums = {0};
    float weights = 1e-36F;
    vao_barycentric in = vao_barycentric_in(&refiner->mesh, triangle);
    for (size_t i = 0; i < shade->sample_count; i++) {
        vao_kept_sample *sample = &refiner->samples[refiner->members[shade->first_sample + i]];
        const float weight = sample->weight = weight_of(refiner, shade, sample);
        float barycentric[3];
        vao_barycentric_at(&in, sample->position, barycentric);
        for (int k = 0; k < 3; k++) {
            for (int j = 0; j < 3; j++) {
                sums.products[k][j] += weight * barycentric[k] * barycentric[j];
            }
            for (size_t channel = 0; channel < VAO_MAX_CHANNELS; channel++) {
                sums.loads[k][channel] += weight * barycentric[k] * sample->values[channel];
            }
        }
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            sums.squares += weight * square(sample->values[channel]);
        }
        weights += weight;
        sums.noise += weight * sample->variance;
    }
    sums.noise *= vao_noise_in(refiner, shade, sums.noise / weights);
    vao_add_stiffness(sums.products);
    shade->integrals = sums;
}

static bool is_replaced(const vao_change *change, uint32_t triangle) {
    for (uint32_t i = 0; change && i < change->old_count; i++) {
        if (change->old[i] == triangle) {
            return true;
        }
    }
    return false;
}

vao_pull vao_pull_on(const vao_refiner *refiner, const vao_corner *corner,
                     const vao_change *change) {
    const vao_triangulation *mesh = &refiner->mesh;
    vao_pull pull = {0};
    vao_lanes slopes = {0};
    uint32_t next = mesh->sites[corner->site].first_corner;
    for (int i = 0; next != VAO_NONE && i < MOST_PULLING; i++, next = mesh->next_corners[next]) {
        const vao_corner *corners = mesh->triangles[next / 3].corners;
        if (corners[next % 3].unknown != corner->unknown || is_replaced(change, next / 3)) {
            continue;
        }
        const vao_integrals *sums = &refiner->shades[next / 3].integrals;
        const float *products = sums->products[next % 3];
        pull.stiffness += products[next % 3];
        slopes += vao_lanes_at(refiner->unknowns[corners[0].unknown].values) * products[0] +
                  vao_lanes_at(refiner->unknowns[corners[1].unknown].values) * products[1] +
                  vao_lanes_at(refiner->unknowns[corners[2].unknown].values) * products[2] -
                  vao_lanes_at(sums->loads[next % 3]);
    }
    memcpy(pull.slopes, &slopes, sizeof slopes);
    return pull;
}

void vao_relax(const vao_refiner *refiner, const vao_corner *corner) {
    if (refiner->unknowns[corner->unknown].pinned) {
        return;
    }
    vao_pull pull = vao_pull_on(refiner, corner, NULL);
    float *values = refiner->unknowns[corner->unknown].values;
    for (size_t channel = 0; pull.stiffness > 1e-30F && channel < refiner->channels; channel++) {
        float value = values[channel] - pull.slopes[channel] / pull.stiffness;
        values[channel] = lesser(greater(value, 0), refiner->sampling->measure->most);
    }
}

void vao_measure_error(const vao_refiner *refiner, uint32_t triangle) {
    const vao_triangle *stored = &refiner->mesh.triangles[triangle];
    const vao_integrals *sums = &refiner->shades[triangle].integrals;
    double error = sums->squares - sums->noise;
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        for (int k = 0; k < 3; k++) {
            double reached = -2.0 * sums->loads[k][channel];
            for (int j = 0; j < 3; j++) {
                reached += (double)sums->products[k][j] *
                           refiner->unknowns[stored->corners[j].unknown].values[channel];
            }
            error += reached * refiner->unknowns[stored->corners[k].unknown].values[channel];
        }
    }
    /* An error below this is only the rounding of the sums. */
    error -= 2e-5 * sums->squares;
    refiner->errors[triangle] =
        vao_wants_detail(&refiner->mesh, stored->patch) ? greater((float)error, 0) : 0;
}

static const vao_groups *source_corners(const vao_refiner *refiner) {
    return &refiner->sampling->elements->neighbours.corners;
}

static size_t entries_before(const void *refiner, size_t unknown) {
    return 2 * (size_t)source_corners(refiner)->starts[unknown];
}

static void write_row(const void *context, vao_row *row) {
    const vao_refiner *refiner = context;
    const vao_members corners = vao_members_of(source_corners(refiner), row->unknown);
    for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
        const vao_integrals *sums = &refiner->shades[*corner / 3].integrals;
        for (int k = 0; k < 3; k++) {
            vao_add_entry(row, refiner->mesh.triangles[*corner / 3].corners[k].unknown,
                          sums->products[*corner % 3][k]);
        }
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            row->loads[channel] += sums->loads[*corner % 3][channel];
        }
    }
}

typedef struct {
    const vao_refiner *refiner;
    float *values;
    vao_range *ranges;
} guessing;

/* An unknown starts at the mean of the samples round it, unless it is pinned. */
static void guess(void *context, size_t unknown) {
    const guessing *first = context;
    const vao_refiner *refiner = first->refiner;
    const vao_members corners = vao_members_of(source_corners(refiner), unknown);
    const float *pinned = NULL;
    float weight = 1e-36F;
    float loads[VAO_MAX_CHANNELS] = {0};
    for (const uint32_t *corner = corners.first; corner < corners.end; corner++) {
        const vao_integrals *sums = &refiner->shades[*corner / 3].integrals;
        const float *pin = vao_pinned_at(refiner->mesh.stage,
                                         vao_source_part(&refiner->mesh, *corner / 3), *corner);
        uint32_t k = *corner % 3;
        pinned = pin ? pin : pinned;
        weight += sums->products[k][0] + sums->products[k][1] + sums->products[k][2];
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            loads[channel] += sums->loads[k][channel];
        }
    }
    refiner->unknowns[unknown].pinned = pinned;
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        const size_t place = refiner->channels * unknown + channel;
        first->values[place] = pinned ? pinned[channel] : loads[channel] / weight;
        first->ranges[place] = pinned ? (vao_range){pinned[channel], pinned[channel]}
                                      : (vao_range){0, refiner->sampling->measure->most};
    }
}

bool vao_fit_roughly(vao_refiner *refiner) {
    const vao_triangulation *mesh = &refiner->mesh;
    vao_task *task = refiner->task;
    const size_t channels = refiner->channels;
    guessing first = {refiner, VAO_NEW(task, float, channels * mesh->unknown_count),
                      VAO_NEW(task, vao_range, channels * mesh->unknown_count)};
    if (!vao_for_each(task, mesh->unknown_count, CHUNK, guess, &first) ||
        !vao_solve(task, &(vao_equations){mesh->unknown_count, channels, first.values, first.ranges,
                                          entries_before, write_row, refiner})) {
        return false;
    }
    for (size_t unknown = 0; unknown < mesh->unknown_count; unknown++) {
        memcpy(refiner->unknowns[unknown].values, &first.values[channels * unknown],
               channels * sizeof(float));
    }
    vao_free(task, first.values);
    vao_free(task, first.ranges);
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        vao_measure_error(refiner, triangle);
    }
    return vao_task_continues(refiner->task);
}

/* Returns enough samples to make their noise a small fraction of the price. `most` is the limit for
 * a small triangle, as a multiple of the least. */
static uint32_t samples_up_to(const vao_refiner *refiner, uint32_t triangle, float most) {
    const vao_part *part = vao_part_of(&refiner->mesh, triangle);
    float area = vao_area_of(&refiner->mesh, triangle) / square(vao_part_scale(part));
    most = greater(lesser(VAO_SAMPLES_BY_AREA * area, VAO_MOST_SAMPLES_BY_AREA), most);
    float noise = refiner->shades[triangle].integrals.noise + refiner->errors[triangle];
    float needed = noise / (VAO_NOISE_IN_PRICES * vao_price_in(refiner, part));
    float least = (float)refiner->least_samples;
    return (uint32_t)greater(lesser(needed, most * least), least);
}

bool vao_may_gain(const vao_refiner *refiner, uint32_t triangle) {
    float most = refiner->errors[triangle] + VAO_DOUBT * refiner->shades[triangle].integrals.noise;
    return most > refiner->price && most > vao_price_at(refiner, triangle) &&
           vao_wants_detail(&refiner->mesh, refiner->mesh.triangles[triangle].patch);
}

uint32_t vao_samples_to_show(const vao_refiner *refiner, uint32_t triangle) {
    return samples_up_to(refiner, triangle, 1);
}

uint32_t vao_samples_needed(const vao_refiner *refiner, uint32_t triangle) {
    return samples_up_to(refiner, triangle, VAO_MOST_SAMPLES_FACTOR);
}
