/* The refiner's arrays grow as it adds triangles and samples. */
#include "refiner.h"

#include "source.h"

/* About this many samples are kept, at most, from each pass over the source. It bounds the
 * memory. */
#define MOST_KEPT 3e6

enum { LEAST_KEPT = 4, CHUNK = 1024 };

/* `memory` points to an array of which `used` items count. */
static bool resize(vao_task *task, void *memory, size_t used, size_t count, size_t size) {
    void **array = (void **)memory;
    void *larger = vao_enlarged(task, *array, used, count, size);
    if (larger) {
        vao_free(task, *array);
        *array = larger;
    }
    return larger != NULL;
}

#define RESIZE(task, array, used, count)                                                           \
    resize(task, (void *)&(array), used, count, sizeof *(array))
#define COPY(task, array, count) vao_enlarged(task, array, count, count, sizeof *(array))

static bool make_sample_room(vao_refiner *refiner, size_t more) {
    size_t needed = refiner->sample_count + more;
    if (needed <= refiner->sample_room) {
        return true;
    }
    refiner->sample_room = needed + needed / 2;
    return (needed < UINT32_MAX / 4 || vao_fail(&refiner->task->outcome, VAO_TOO_LARGE,
                                                "there are too many triangles to add detail to")) &&
           RESIZE(refiner->task, refiner->samples, refiner->sample_count, refiner->sample_room) &&
           (!refiner->sampling->measure->has_smooth_layer ||
            RESIZE(refiner->task, refiner->smooth_layers, refiner->sample_count,
                   refiner->sample_room));
}

/* Makes room by copying the members without the gaps that changes have left. */
static bool make_member_room(vao_refiner *refiner, size_t triangles, size_t more) {
    if (refiner->member_count + more <= refiner->member_room) {
        return true;
    }
    refiner->member_room = 3 * refiner->sample_count + more + triangles;
    uint32_t *members = VAO_NEW(refiner->task, uint32_t, refiner->member_room);
    if (!members) {
        return false;
    }
    refiner->member_count = 0;
    for (vao_shade *shade = refiner->shades; shade < refiner->shades + triangles; shade++) {
        if (shade->sample_count > 0) {
            memcpy(members + refiner->member_count, refiner->members + shade->first_sample,
                   shade->sample_count * sizeof *members);
        }
        shade->first_sample = (uint32_t)refiner->member_count;
        refiner->member_count += shade->sample_count;
    }
    vao_free(refiner->task, refiner->members);
    refiner->members = members;
    return true;
}

void vao_keep_sample(const vao_refiner *refiner, size_t index, const vec3 points[3],
                     const vao_sample *sample, const vao_sample_value *values) {
    vec3 step = along(scaled(subtract(points[1], points[0]), sample->barycentric[1]),
                      subtract(points[2], points[0]), sample->barycentric[2]);
    vao_kept_layer smooth = {0};
    if (refiner->smooth_layers) {
        smooth.variance = sample->variances[VAO_SMOOTH_LAYER];
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            smooth.values[channel] = values[refiner->channels + channel].value;
        }
        refiner->smooth_layers[index] = smooth;
    }
    vao_kept_sample *kept = &refiner->samples[index];
    *kept = (vao_kept_sample){add(points[0], step), .exposure = sample->weight, sample->prominence,
                              sample->variances[VAO_SHARP_LAYER] + smooth.variance};
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        kept->values[channel] = values[channel].value + smooth.values[channel];
    }
}

static bool keep_triangle(void *context, const vao_traced *traced) {
    vao_refiner *refiner = context;
    const vao_stage *stage = refiner->sampling->rays.stage;
    vao_shade *shade = &refiner->shades[traced->triangle];
    size_t count = fewer(traced->count,
                         LEAST_KEPT + (size_t)((double)traced->count * MOST_KEPT / traced->in_all));
    size_t earlier = traced->is_first ? 0 : shade->sample_count;
    if (!make_sample_room(refiner, count) ||
        !make_member_room(refiner, stage->baked.triangles, earlier + count)) {
        return false;
    }
    uint32_t *members = refiner->members + refiner->member_count;
    memmove(members, refiner->members + shade->first_sample, earlier * sizeof *members);
    shade->first_sample = (uint32_t)refiner->member_count;
    shade->sample_count = (uint32_t)(earlier + count);
    refiner->member_count += shade->sample_count;
    vec3 points[3];
    vao_triangle_points(stage, traced->triangle, points);
    for (size_t i = 0; i < count; i++) {
        members[earlier + i] = (uint32_t)refiner->sample_count;
        vao_keep_sample(refiner, refiner->sample_count++, points, &traced->samples[i],
                        &traced->values[vao_values_per_sample(refiner->sampling->measure) * i]);
    }
    return true;
}

bool vao_keep_samples(vao_task *task, vao_sampling *sampling, vao_refiner *refiner) {
    *refiner =
        (vao_refiner){.task = task,
                      .sampling = sampling,
                      .channels = sampling->measure->channels,
                      .shades = VAO_ZEROS(task, vao_shade, sampling->rays.stage->baked.triangles)};
    sampling->keep = keep_triangle;
    sampling->keeper = refiner;
    return refiner->shades != NULL;
}

static bool grow(vao_refiner *refiner, size_t room) {
    vao_task *task = refiner->task;
    vao_triangulation *mesh = &refiner->mesh;
    const vao_triangulation *source = &refiner->source;
    size_t used = mesh->triangle_count;
    size_t triangles = source->triangle_count + room;
    refiner->room = room;
    return RESIZE(task, mesh->triangles, used, triangles) &&
           RESIZE(task, mesh->next_corners, 3 * used, 3 * triangles) &&
           RESIZE(task, refiner->shades, used, triangles) &&
           RESIZE(task, refiner->errors, used, triangles) &&
           RESIZE(task, refiner->unused, refiner->unused_count, triangles) &&
           RESIZE(task, mesh->sites, mesh->site_count, source->site_count + room) &&
           RESIZE(task, mesh->positions, mesh->vertex_count, source->vertex_count + room) &&
           RESIZE(task, refiner->unknowns, mesh->unknown_count, source->unknown_count + room);
}

bool vao_make_room(vao_refiner *refiner, size_t samples, size_t members) {
    if (refiner->task->outcome.status != VAO_OK) { /* The room may be less than it says. */
        return false;
    }
    const vao_triangulation *mesh = &refiner->mesh;
    const vao_triangulation *source = &refiner->source;
    /* A new site comes with a new vertex, so the sites need no count of their own. */
    const size_t added[] = {mesh->triangle_count - source->triangle_count,
                            mesh->vertex_count - source->vertex_count,
                            mesh->unknown_count - source->unknown_count};
    for (int i = 0; i < 3; i++) {
        if (added[i] + VAO_MOST_CHANGED > refiner->room &&
            !grow(refiner, 2 * added[i] + source->triangle_count / 2 + 1024)) {
            return false;
        }
    }
    return make_sample_room(refiner, samples) &&
           make_member_room(refiner, mesh->triangle_count, members);
}

static void weigh_samples(void *context, size_t index) {
    const vao_refiner *refiner = context;
    const uint32_t triangle = (uint32_t)index;
    const vao_shade *shade = &refiner->shades[triangle];
    float area = vao_area_of(&refiner->mesh, triangle);
    for (size_t i = 0; i < shade->sample_count; i++) {
        refiner->samples[refiner->members[shade->first_sample + i]].area =
            area / (float)shade->sample_count;
    }
    vao_integrate(refiner, triangle);
    /* The hidden side of a kit piece is often a sliver. Its needles would never show, and refusing
     * them would keep the seam above it from being cut. */
    const vao_moments *moments = &refiner->sampling->evidence->triangles[triangle];
    vao_source_triangle *source = &refiner->source.source[triangle];
    source->is_hidden = moments->weight < VAO_HIDDEN_EXPOSURE * (float)moments->count;
    if (source->is_hidden && source->least_aspect < VAO_INHERITED_ASPECT * VAO_LEAST_ASPECT) {
        source->least_aspect = 0;
    }
}

bool vao_refiner_open(vao_refiner *refiner) {
    vao_task *task = refiner->task;
    const vao_triangulation *source = &refiner->source;
    if (!vao_triangulate_source(task, refiner->sampling->elements, &refiner->source)) {
        return false;
    }
    vao_triangulation *mesh = &refiner->mesh;
    size_t triangles = source->triangle_count;
    *mesh = *source;
    mesh->triangles = COPY(task, source->triangles, triangles);
    mesh->next_corners = COPY(task, source->next_corners, 3 * triangles);
    mesh->sites = COPY(task, source->sites, source->site_count);
    mesh->positions = COPY(task, source->positions, source->vertex_count);
    refiner->errors = VAO_ZEROS(task, float, triangles);
    refiner->unknowns = VAO_ZEROS(task, vao_unknown, source->unknown_count);
    return vao_for_each(task, triangles, CHUNK, weigh_samples, refiner) &&
           vao_fit_roughly(refiner) && vao_make_room(refiner, 0, 0);
}
