/* The refined meshes get a stage of their own, and the same fit as any other bake. A triangle that
 * stays brings its moments along, and a new one sums up the samples that lie on it. */
#include "detail.h"
#include "fit/fit.h"
#include "output.h"

/* A lineage tells where a triangle of the new stage comes from. One of the two is VAO_NONE. */
typedef struct {
    uint32_t source;  /* a triangle of the first stage that has stayed */
    uint32_t refined; /* a triangle that the refiner has made */
} lineage;

typedef struct {
    const vao_refiner *refiner;
    vao_layout layout;
    vao_stage stage;
    lineage *lineages;
    vao_elements elements;
    vao_evidence evidence[VAO_MAX_LAYERS];
} refitting;

/* Gives a placement arrays for all the corners and triangles of its refined mesh. */
static void widen_placement(vao_task *task, size_t channels, size_t given_corners,
                            vao_placement *placement) {
    const size_t numbers = channels * placement->mesh->corner_count;
    placement->shading.values = VAO_NEW(task, float, numbers);
    placement->shading.errors = VAO_NEW(task, float, placement->mesh->triangle_count);
    float *pinned = placement->pinned ? VAO_NEW(task, float, numbers) : NULL;
    for (size_t i = 0; pinned && i < numbers; i++) {
        pinned[i] = i < channels * given_corners ? placement->pinned[i] : NAN;
    }
    placement->pinned = pinned;
}

static bool build_stage(refitting *refit) {
    vao_task *task = refit->refiner->task;
    const vao_stage *old = refit->refiner->mesh.stage;
    const size_t count = old->baked_part_count;
    vao_mesh *meshes = VAO_NEW(task, vao_mesh, count);
    vao_placement *placements = VAO_NEW(task, vao_placement, count);
    for (size_t i = 0; meshes && placements && i < count; i++) {
        const vao_placement *given = old->parts[i].placement;
        placements[i] = *given;
        placements[i].mesh = &meshes[i];
        placements[i].owner = 0;
        if (vao_refine_mesh(task, given->mesh, given->detail, &meshes[i]) && given->detail) {
            widen_placement(task, old->channels, given->mesh->corner_count, &placements[i]);
        }
    }
    if (!vao_task_continues(task) ||
        !vao_layout_open(task, &(vao_scene){meshes, placements, count, count}, &refit->layout)) {
        return false;
    }
    refit->layout.channels = old->channels;
    refit->layout.links = old->links;
    for (size_t i = 0; i < count; i++) {
        *refit->layout.placements[i].findings = *old->parts[i].placement->findings;
    }
    return vao_stage_build(task, &refit->layout, &refit->stage);
}

/* Fills the lineages. Corners are welded by the refiner's unknowns and not by their positions,
 * since the refiner may have parted some. */
static bool link_stages(refitting *refit, const vao_groups *added) {
    const vao_refiner *refiner = refit->refiner;
    const vao_topology *old = &refiner->sampling->elements->topology;
    vao_stage *stage = &refit->stage;
    uint32_t *sites = VAO_NEW(refiner->task, uint32_t, stage->baked.corners);
    refit->lineages = VAO_NEW(refiner->task, lineage, stage->baked.triangles);
    for (size_t i = 0, next = 0; sites && refit->lineages && i < stage->baked_part_count; i++) {
        const vao_part *part = &refiner->mesh.stage->parts[i];
        const vao_detail *detail = part->placement->detail;
        for (size_t corner = 0; corner < part->placement->mesh->corner_count; corner++) {
            sites[stage->parts[i].first.corners + corner] =
                old->clusters[old->corner_unknowns[part->first.corners + corner]];
        }
        for (size_t j = 0; j < part->placement->mesh->triangle_count; j++) {
            if (!detail || !detail->replaced[j]) {
                refit->lineages[next++] =
                    (lineage){(uint32_t)(part->first.triangles + j), VAO_NONE};
            }
        }
        for (uint32_t j = added->starts[i]; j < added->starts[i + 1]; j++, next++) {
            refit->lineages[next] = (lineage){VAO_NONE, added->members[j]};
            for (int k = 0; k < 3; k++) {
                sites[stage->triangle_corners[next].of[k]] =
                    refiner->mesh.triangles[added->members[j]].corners[k].unknown;
            }
        }
    }
    stage->corner_sites = sites;
    stage->site_count = refiner->mesh.unknown_count;
    return vao_task_continues(refiner->task);
}

/* New triangles were placed as triangles, so only the source's quads are fitted as quads. */
static bool is_source_quad(const refitting *refit, size_t triangle) {
    const uint8_t *old = refit->refiner->sampling->elements->diagonals;
    const uint8_t diagonal = refit->elements.diagonals[triangle];
    const uint32_t edge = refit->elements.neighbours.opposite[3 * triangle + diagonal];
    const uint32_t halves[2] = {refit->lineages[triangle].source, refit->lineages[edge / 3].source};
    return halves[0] != VAO_NONE && halves[1] != VAO_NONE && old[halves[0]] == diagonal &&
           old[halves[1]] == edge % 3;
}

/* Slopes are not kept with the samples, so each takes its source triangle's mean. */
static void sum_up_samples(const refitting *refit, size_t triangle, size_t layer) {
    const vao_refiner *refiner = refit->refiner;
    const vao_evidence *old = &refiner->sampling->evidence[layer];
    const uint32_t refined = refit->lineages[triangle].refined;
    const uint32_t home = refiner->mesh.triangles[refined].corners[0].home;
    const vao_shade *shade = &refiner->shades[refined];
    vao_barycentric in = vao_barycentric_in(&refiner->mesh, refined);
    vao_sample_value values[VAO_MAX_CHANNELS];
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        values[channel].slope = scaled(old->channels[refiner->channels * home + channel].slope,
                                       1 / (old->triangles[home].weight + 1e-30F));
    }
    for (size_t i = 0; i < shade->sample_count; i++) {
        const vao_kept_sample *sample = vao_sample_of(refiner, shade, i);
        const vao_kept_layer kept =
            vao_layer_of(refiner, refiner->members[shade->first_sample + i], layer);
        float barycentric[3];
        vao_barycentric_at(&in, sample->position, barycentric);
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            values[channel].value = kept.values[channel];
        }
        vao_add_sample(&refit->elements, &refit->evidence[layer], triangle, barycentric, values,
                       kept.variance, sample->exposure);
    }
    refit->evidence[layer].triangles[triangle].count = shade->sample_count;
}

static void copy_evidence(const refitting *refit, size_t triangle, size_t layer) {
    const vao_evidence *old = &refit->refiner->sampling->evidence[layer];
    const vao_evidence *copy = &refit->evidence[layer];
    const size_t channels = refit->refiner->channels;
    const size_t source = refit->lineages[triangle].source;
    copy->triangles[triangle] = old->triangles[source];
    memcpy(&copy->channels[channels * triangle], &old->channels[channels * source],
           channels * sizeof *old->channels);
    if (old->lowest) {
        memcpy(&copy->lowest[channels * triangle], &old->lowest[channels * source],
               channels * sizeof *old->lowest);
    }
}

static void gather_evidence(void *context, size_t triangle) {
    const refitting *refit = context;
    if (refit->elements.diagonals[triangle] != VAO_NO_DIAGONAL &&
        !is_source_quad(refit, triangle)) {
        refit->elements.diagonals[triangle] = VAO_NO_DIAGONAL;
    }
    for (size_t layer = 0; layer < vao_layer_count(refit->refiner->sampling->measure); layer++) {
        (refit->lineages[triangle].source == VAO_NONE ? sum_up_samples
                                                      : copy_evidence)(refit, triangle, layer);
    }
}

/* Divides a refined part's values between the placement's shading and its detail. */
static void hand_back(const refitting *refit, const vao_part *part, const vao_part *old_part) {
    const size_t channels = refit->refiner->channels;
    const vao_placement *old = old_part->placement;
    const vao_shading *fitted = &part->placement->shading;
    const size_t before = channels * old->mesh->corner_count;
    memcpy(old->shading.values, fitted->values, before * sizeof(float));
    memcpy(old->detail->values, fitted->values + before,
           channels * old->detail->corner_count * sizeof(float));
    for (size_t i = 0, kept = 0; i < old->mesh->triangle_count; i++) {
        old->shading.errors[i] = old->detail->replaced[i] ? 0 : fitted->errors[kept++];
    }
}

bool vao_refit(const vao_refiner *refiner, const vao_groups *added) {
    vao_task *task = refiner->task;
    refitting refit = {.refiner = refiner};
    const vao_stage *stage = &refit.stage;
    if (!build_stage(&refit) || !link_stages(&refit, added) ||
        !vao_elements_build(task, stage, &refit.elements)) {
        return false;
    }
    const vao_sampling *sampling = refiner->sampling;
    if (!vao_evidence_open(task, stage, sampling->measure, sampling->evidence->sample_rays,
                           refit.evidence) ||
        !vao_for_each(task, stage->baked.triangles, 1024, gather_evidence, &refit) ||
        !vao_fit(task, &refit.elements, refit.evidence, sampling->measure)) {
        return false;
    }
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        if (stage->parts[i].placement->detail) {
            hand_back(&refit, &stage->parts[i], &refiner->mesh.stage->parts[i]);
        }
    }
    return true;
}
