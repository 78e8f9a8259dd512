/* Each mesh is carried back alone, so where two meet, their values must be made to agree again. */
#include "carry.h"

#include "geometry/topology.h"

/* This scene has the sources as they are shown, and then the placements that have no origin. */
typedef struct {
    vao_mesh *meshes;
    vao_placement *placements;
    size_t count;
} seam_scene;

static vao_placement *add_placement(seam_scene *seams, const vao_placement *like,
                                    const vao_mesh *mesh, float *values) {
    seams->meshes[seams->count] = *mesh;
    vao_placement *added = &seams->placements[seams->count];
    *added = *like;
    added->mesh = &seams->meshes[seams->count];
    added->owner = (uint32_t)seams->count++;
    added->shading.values = values;
    added->pinned = NULL;
    return added;
}

static bool average_shared_values(vao_task *task, const seam_scene *seams, uint32_t channels,
                                  double distance) {
    vao_layout layout;
    vao_stage stage;
    vao_topology topology;
    if (!vao_layout_open(task,
                         &(vao_scene){seams->meshes, seams->placements, seams->count, seams->count},
                         &layout)) {
        return false;
    }
    layout.channels = channels;
    for (size_t i = 0; i < seams->count; i++) {
        layout.placements[i].findings->distance = distance;
    }
    if (!vao_stage_build(task, &layout, &stage) ||
        !vao_topology_build(task, &stage, true, &topology)) {
        return false;
    }
    float *means = VAO_ZEROS(task, float, channels *topology.unknown_count);
    uint32_t *counts = VAO_ZEROS(task, uint32_t, topology.unknown_count);
    if (!means || !counts) {
        return false;
    }
    for (const vao_part *part = stage.parts; part < stage.parts + stage.part_count; part++) {
        const float *value = part->placement->shading.values;
        for (size_t corner = 0; corner < part->placement->mesh->corner_count; corner++) {
            size_t unknown = topology.corner_unknowns[part->first.corners + corner];
            float *mean = &means[channels * unknown];
            counts[unknown]++;
            for (size_t channel = 0; channel < channels; channel++) {
                mean[channel] += (*value++ - mean[channel]) / (float)counts[unknown];
            }
        }
    }
    return vao_stage_deliver(task, &stage, means, topology.corner_unknowns);
}

static double carried_triangles(const vao_placement *placement) {
    return placement->baked && placement->origin ? 1 + (double)placement->mesh->triangle_count : 0;
}

bool vao_carry_all(vao_task *task, const vao_layout *layout, const vao_scene *scene,
                   const vao_measure *measure, float start, float end) {
    size_t count = scene->placement_count;
    seam_scene seams = {VAO_NEW(task, vao_mesh, count), VAO_NEW(task, vao_placement, count), 0};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += carried_triangles(&layout->placements[i]);
    }
    vao_box near = vao_empty_box();
    double distance = 0;
    for (size_t i = 0; i < count && vao_task_continues(task); i++) {
        /* The source is wound as the caller's mesh is, whichever side was baked. */
        vao_placement as_given = layout->placements[i];
        as_given.mesh = scene->placements[i].mesh;
        const vao_placement *shown = &as_given;
        if (carried_triangles(shown) == 0) {
            continue;
        }
        float progress = (end - start) * (float)(carried_triangles(shown) / total);
        total -= carried_triangles(shown);
        vao_task_span(task, start, start + progress);
        start += progress;
        float *values = scene->placements[i].shading.values;
        vao_mesh landed;
        /* The values of a source that shows more than once serve several places, and stay. */
        if (vao_carry(task, shown, measure, values, &landed) && !shown->findings->copies) {
            add_placement(&seams, shown, &landed, values);
            vao_box box = vao_reach_box(&layout->boxes[i], 0, 0);
            vao_box_include(&near, &box);
            distance = fmax(distance, shown->findings->distance);
        }
    }
    for (size_t i = 0; i < count && seams.count > 0; i++) {
        const vao_placement *direct = &layout->placements[i];
        if (direct->baked && !direct->origin && vao_box_gap(&layout->boxes[i], &near) == 0) {
            add_placement(&seams, direct, direct->mesh, direct->shading.values)->pinned =
                direct->shading.values;
        }
    }
    return vao_task_continues(task) &&
           (seams.count < 2 || average_shared_values(task, &seams, measure->channels, distance));
}
