/* Blurs baked values along the surface.
 *
 * A site is the vertices at one position. Sites on a crease or an open border keep their values, so
 * a crease stays as dark and as sharp as it was, and meshes that met without a seam still do.
 */
#include "base/tuning.h"
#include "check.h"
#include "mesh.h"
#include "neighbours.h"
#include "weld.h"

/* Corners of one site lie on a hard edge if they differ by this fraction of the values' scale. */
#define HARD_STEP 0.02F
/* How far a site moves towards its neighbours in a pass. At 1 a checkerboard would only flip. */
#define STEP_SIZE 0.6F

enum { MOST_PASSES = 16, CHUNK = 8192 };

typedef struct {
    const vao_mesh *mesh;
    const float *values;
    size_t channels;
    float hard_step;
    const uint32_t *vertex_sites;
    uint32_t *sites; /* three per triangle */
    vao_neighbours neighbours;
    bool *pinned; /* one per site */
    /* Each corner of a triangle has the weight of the edge from it to the next corner. */
    float *weights;
    float *before, *after; /* `channels` a site */
    float step_size;
} smoothing;

/* `edge` is named by the corner opposite it. */
static bool is_crease(const smoothing *blur, uint32_t edge) {
    uint32_t other = blur->neighbours.opposite[edge];
    if (!vao_has_neighbour(other)) {
        return true;
    }
    float cosine =
        dot(vao_face_normal(blur->mesh, edge / 3), vao_face_normal(blur->mesh, other / 3));
    return (vao_wound_alike(blur->sites, edge, other) ? cosine : -cosine) < VAO_CREASE;
}

static void prepare_site(void *context, size_t site) {
    const smoothing *blur = context;
    const vao_groups *corners = &blur->neighbours.corners;
    float *at_site = &blur->before[blur->channels * site];
    bool pinned = corners->starts[site] == corners->starts[site + 1];
    for (uint32_t i = corners->starts[site]; i < corners->starts[site + 1]; i++) {
        uint32_t corner = corners->members[i];
        const float *value = &blur->values[blur->channels * blur->mesh->triangles[corner]];
        float count = (float)(i - corners->starts[site]);
        for (size_t channel = 0; channel < blur->channels; channel++) {
            float step = value[channel] - at_site[channel];
            pinned |= isnan(step) || (count > 0 && fabsf(step) > blur->hard_step);
            at_site[channel] += step / (count + 1);
        }
        pinned = pinned || is_crease(blur, vao_next_corner(corner, 1)) ||
                 is_crease(blur, vao_next_corner(corner, 2));
        /* By the inverse of its length, so that an even slope stays one on an uneven mesh. */
        vec3 edge = subtract(vao_mesh_point(blur->mesh, corner / 3, (corner + 1) % 3),
                             vao_mesh_point(blur->mesh, corner / 3, corner % 3));
        blur->weights[corner] = 1 / greater(length(edge), 1e-20F);
    }
    blur->pinned[site] = pinned;
}

/* A pinned neighbour counts with the value that it has on this side of its crease. */
static const float *value_at(const smoothing *blur, uint32_t corner) {
    return blur->pinned[blur->sites[corner]]
               ? &blur->values[blur->channels * blur->mesh->triangles[corner]]
               : &blur->before[blur->channels * blur->sites[corner]];
}

static void blur_site(void *context, size_t site) {
    const smoothing *blur = context;
    const vao_groups *corners = &blur->neighbours.corners;
    if (blur->pinned[site]) {
        return;
    }
    const float *at_site = &blur->before[blur->channels * site];
    float pull[VAO_MAX_CHANNELS] = {0};
    float total = 0;
    for (uint32_t i = corners->starts[site]; i < corners->starts[site + 1]; i++) {
        uint32_t corner = corners->members[i];
        const float *other = value_at(blur, vao_next_corner(corner, 1));
        total += blur->weights[corner];
        for (size_t channel = 0; channel < blur->channels && !isnan(*other); channel++) {
            pull[channel] += blur->weights[corner] * (other[channel] - at_site[channel]);
        }
    }
    for (size_t channel = 0; channel < blur->channels; channel++) {
        blur->after[blur->channels * site + channel] =
            at_site[channel] + blur->step_size * pull[channel] / total;
    }
}

static bool find_sites(vao_task *task, smoothing *blur) {
    const vao_mesh *mesh = blur->mesh;
    blur->vertex_sites = vao_weld_mesh(task, mesh);
    blur->sites = vao_connect_mesh(task, mesh, blur->vertex_sites, &blur->neighbours);
    blur->weights = VAO_NEW(task, float, 3 * mesh->triangle_count);
    blur->pinned = VAO_NEW(task, bool, mesh->vertex_count);
    blur->before = VAO_ZEROS(task, float, blur->channels * mesh->vertex_count);
    blur->after = VAO_ZEROS(task, float, blur->channels * mesh->vertex_count);
    return vao_task_continues(task);
}

static void smooth(vao_task *task, smoothing *blur, float passes, float *values) {
    const vao_mesh *mesh = blur->mesh;
    if (!find_sites(task, blur) ||
        !vao_for_each(task, mesh->vertex_count, CHUNK, prepare_site, blur)) {
        return;
    }
    for (int done = 0; (float)done < passes; done++) {
        blur->step_size = STEP_SIZE * lesser(passes - (float)done, 1);
        if (!vao_for_each(task, mesh->vertex_count, CHUNK, blur_site, blur)) {
            return;
        }
        float *newest = blur->after;
        blur->after = blur->before;
        blur->before = newest;
    }
    for (size_t corner = 0; corner < mesh->corner_count; corner++) {
        uint32_t site = blur->vertex_sites[mesh->corner_vertices[corner]];
        if (!blur->pinned[site]) {
            memcpy(&values[blur->channels * corner], &blur->before[blur->channels * site],
                   blur->channels * sizeof *values);
        }
    }
}

vao_outcome vao_smooth(const vao_mesh *mesh, uint32_t channels, double amount, double scale,
                       float *values) {
    vao_task task;
    vao_task_open(&task, mesh->vertex_count > CHUNK ? 0 : 1, (vao_allocator){0});
    if (channels < 1 || channels > VAO_MAX_CHANNELS || !(amount >= 0 && amount <= 1 && scale > 0)) {
        vao_fail(&task.outcome, VAO_INVALID,
                 "the channels, the amount or the scale are out of range");
    } else if (vao_check_mesh(mesh, &task.outcome) && amount > 0) {
        /* The width of a blur grows with the root of its passes. */
        smooth(&task,
               &(smoothing){.mesh = mesh,
                            .values = values,
                            .channels = channels,
                            .hard_step = HARD_STEP * (float)scale},
               (float)(MOST_PASSES * amount * amount), values);
    }
    vao_task_close(&task);
    return task.outcome;
}
