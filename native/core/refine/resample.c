/* Keeps the samples dense enough as the triangles get smaller. */
#include "refiner.h"

enum { ORDER_CHUNK = 2, TRIANGLE_CHUNK = 512, BATCH = 32 };

typedef struct {
    uint32_t triangle, count;
    uint32_t first_sample, first_member;
} order;

typedef struct {
    const vao_refiner *refiner;
    order *orders;
    bool for_more_changes;
} resampling;

static uint32_t samples_to_add(const vao_refiner *refiner, uint32_t triangle,
                               bool for_more_changes) {
    const vao_shade *shade = &refiner->shades[triangle];
    if (vao_is_gone(&refiner->mesh, triangle)) {
        return 0;
    }
    uint32_t wanted = shade->changed ? vao_samples_to_show(refiner, triangle) : 0;
    if (for_more_changes && vao_may_gain(refiner, triangle)) {
        wanted = vao_samples_needed(refiner, triangle);
    }
    /* Adding samples means summing them all up again, which is not worth it for only a few. */
    return 4 * shade->sample_count < 3 * wanted ? wanted - shade->sample_count : 0;
}

static void write_order(void *context, size_t triangle) {
    const resampling *resample = context;
    resample->orders[triangle].count =
        samples_to_add(resample->refiner, (uint32_t)triangle, resample->for_more_changes);
}

static void fill_order(void *context, size_t number) {
    const resampling *resample = context;
    const vao_refiner *refiner = resample->refiner;
    const order *request = &resample->orders[number];
    vao_shade *shade = &refiner->shades[request->triangle];
    uint32_t *members = refiner->members + request->first_member;
    vec3 points[3];
    vao_points_of(&refiner->mesh, request->triangle, points);
    uint32_t total = shade->sample_count + request->count;
    float area = vao_area(points) / (float)total;
    for (uint32_t i = 0; i < shade->sample_count; i++) {
        members[i] = refiner->members[shade->first_sample + i];
        refiner->samples[members[i]].area = area;
    }
    const uint32_t home = refiner->mesh.triangles[request->triangle].corners[0].home;
    for (uint32_t done = 0; done < request->count; done += BATCH) {
        vao_sample samples[BATCH];
        vao_sample_value values[BATCH * VAO_MAX_SAMPLE_VALUES];
        uint32_t count = (uint32_t)fewer(request->count - done, BATCH);
        vao_trace_within(refiner->sampling, home, points, refiner->pass, done, count, samples,
                         values);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = members[shade->sample_count + done + i] =
                request->first_sample + done + i;
            vao_keep_sample(refiner, index, points, &samples[i],
                            &values[vao_values_per_sample(refiner->sampling->measure) * i]);
            refiner->samples[index].area = area;
        }
    }
    shade->first_sample = request->first_member;
    shade->sample_count = total;
    vao_integrate(refiner, request->triangle);
}

static void measure_order(void *context, size_t number) {
    const resampling *resample = context;
    vao_measure_error(resample->refiner, resample->orders[number].triangle);
}

bool vao_add_samples(vao_refiner *refiner, bool for_more_changes) {
    vao_task *task = refiner->task;
    const vao_triangulation *mesh = &refiner->mesh;
    order *orders = VAO_NEW(task, order, mesh->triangle_count);
    resampling resample = {refiner, orders, for_more_changes};
    if (!vao_for_each(task, mesh->triangle_count, TRIANGLE_CHUNK, write_order, &resample)) {
        return false;
    }
    size_t count = 0;
    size_t samples = 0;
    size_t members = 0;
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        uint32_t more = orders[triangle].count;
        if (more > 0) {
            orders[count++] = (order){triangle, more, (uint32_t)samples, (uint32_t)members};
            samples += more;
            members += more + refiner->shades[triangle].sample_count;
        }
    }
    task->statistics.rays += samples * refiner->sampling->evidence->sample_rays;
    if (!vao_rays_allowed(task, (double)task->statistics.rays) ||
        !vao_make_room(refiner, samples, members) || !vao_task_lap(task, VAO_STEP_REFINE)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        orders[i].first_sample += (uint32_t)refiner->sample_count;
        orders[i].first_member += (uint32_t)refiner->member_count;
    }
    refiner->sample_count += samples;
    refiner->member_count += members;
    if (!vao_for_each(task, count, ORDER_CHUNK, fill_order, &resample) ||
        !vao_task_lap(task, VAO_STEP_TRACE)) {
        return false;
    }
    for (size_t i = 0; i < 3 * count; i++) {
        vao_relax(refiner, &mesh->triangles[orders[i / 3].triangle].corners[i % 3]);
    }
    bool measured = vao_for_each(task, count, TRIANGLE_CHUNK, measure_order, &resample);
    vao_free(task, orders);
    return measured;
}
