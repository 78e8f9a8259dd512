/* The detailed meshes get a stage of their own, and the ordinary fit. A triangle that is kept
 * brings its sums along, and a new one sums up the samples that lie on it. */
#include "fit/fit.h"
#include "output.h"

/* A copy of `first`, and then of `second`, or room for that if it is null. */
static void *extended(vao_task *task, const void *first, size_t count, const void *second,
                      size_t more, size_t size) {
    char *both = vao_allocate(task, count + more, size);
    if (both) {
        memcpy(both, first, count * size);
    }
    if (both && second) {
        memcpy(both + count * size, second, more * size);
    }
    return both;
}

static float *normals_with(vao_task *task, const vao_mesh *mesh, const vao_detail *detail) {
    float *normals =
        extended(task, mesh->normals, mesh->corner_count, NULL, detail->corner_count, sizeof(vec3));
    for (size_t corner = 0; normals && corner < detail->corner_count; corner++) {
        vec3 normal = {0};
        for (size_t i = 3 * corner; i < 3 * corner + 3; i++) {
            normal = along(normal, vao_vector_at(mesh->normals, detail->corner_sources[i]),
                           detail->corner_weights[i]);
        }
        memcpy(&normals[3 * (mesh->corner_count + corner)], &normal, sizeof normal);
    }
    return normals;
}

/* Its triangles are in the listing's order. */
static void add_detail(const vao_refiner *refiner, const vao_listing *listing, size_t number,
                       vao_mesh *mesh, vao_shading *shading) {
    vao_task *task = refiner->task;
    const vao_part *part = &refiner->mesh.stage->parts[number];
    const vao_mesh *old = part->placement->mesh;
    const vao_detail *detail = part->placement->detail;
    const uint32_t *starts = &listing->by_part.starts[2 * number];
    const size_t kept = starts[1] - starts[0];
    uint32_t *triangles = VAO_NEW(task, uint32_t, 3 * (kept + detail->triangle_count));
    for (size_t i = 0; triangles && i < kept; i++) {
        size_t source =
            listing->kept_as[listing->by_part.members[starts[0] + i]] - part->first.triangles;
        memcpy(&triangles[3 * i], &old->triangles[3 * source], sizeof(uint32_t[3]));
    }
    if (triangles) {
        memcpy(&triangles[3 * kept], detail->triangles,
               detail->triangle_count * sizeof(uint32_t[3]));
    }
    *mesh = (vao_mesh){.vertex_count = old->vertex_count + detail->vertex_count,
                       .corner_count = old->corner_count + detail->corner_count,
                       .triangle_count = kept + detail->triangle_count,
                       .positions = extended(task, old->positions, old->vertex_count,
                                             detail->positions, detail->vertex_count, sizeof(vec3)),
                       .corner_vertices = extended(task, old->corner_vertices, old->corner_count,
                                                   detail->corner_vertices, detail->corner_count,
                                                   sizeof(uint32_t)),
                       .triangles = triangles,
                       .normals = old->normals ? normals_with(task, old, detail) : NULL};
    shading->values = VAO_NEW(task, float, refiner->channels * mesh->corner_count);
    shading->errors = VAO_NEW(task, float, mesh->triangle_count);
}

static bool build_stage(const vao_refiner *refiner, const vao_listing *listing, vao_layout *layout,
                        vao_stage *stage) {
    vao_task *task = refiner->task;
    const vao_stage *old = refiner->mesh.stage;
    const size_t count = old->baked_part_count;
    vao_mesh *meshes = VAO_NEW(task, vao_mesh, count);
    vao_placement *placements = VAO_NEW(task, vao_placement, count);
    for (size_t i = 0; meshes && placements && i < count; i++) {
        placements[i] = *old->parts[i].placement;
        meshes[i] = *placements[i].mesh;
        placements[i].mesh = &meshes[i];
        placements[i].owner = 0;
        if (placements[i].detail) {
            add_detail(refiner, listing, i, &meshes[i], &placements[i].shading);
        }
    }
    if (!vao_task_continues(task) ||
        !vao_layout_open(task, &(vao_scene){meshes, placements, count, count}, layout)) {
        return false;
    }
    layout->channels = old->channels;
    for (size_t i = 0; i < count; i++) {
        *layout->placements[i].findings = *old->parts[i].placement->findings;
    }
    return vao_stage_build(task, layout, stage);
}

/* Corners share a value just as they do in the refiner, which may have parted some. */
static bool set_sites(const vao_refiner *refiner, const vao_listing *listing, vao_stage *stage) {
    const vao_topology *old = &refiner->sampling->elements->topology;
    uint32_t *sites = VAO_NEW(refiner->task, uint32_t, stage->baked.corners);
    for (size_t i = 0; sites && i < stage->baked_part_count; i++) {
        const vao_part *part = &refiner->mesh.stage->parts[i];
        for (size_t corner = 0; corner < part->placement->mesh->corner_count; corner++) {
            sites[stage->parts[i].first.corners + corner] =
                old->clusters[old->corner_unknowns[part->first.corners + corner]];
        }
    }
    for (size_t triangle = 0; sites && triangle < stage->baked.triangles; triangle++) {
        uint32_t own = listing->by_part.members[triangle];
        for (int k = 0; k < 3 && listing->kept_as[own] == VAO_NONE; k++) {
            sites[stage->triangle_corners[triangle].of[k]] =
                refiner->mesh.triangles[own].corners[k].unknown;
        }
    }
    stage->corner_sites = sites;
    stage->site_count = refiner->mesh.unknown_count;
    return sites != NULL;
}

typedef struct {
    const vao_refiner *refiner;
    const vao_listing *listing;
    vao_elements elements;
    vao_evidence evidence;
} refitting;

static uint32_t kept_as(const refitting *refit, size_t triangle) {
    return refit->listing->kept_as[refit->listing->by_part.members[triangle]];
}

/* New triangles were placed as triangles, so only the source's quads are fitted as such. */
static bool is_old_quad(const refitting *refit, size_t triangle) {
    const uint8_t *old = refit->refiner->sampling->elements->diagonals;
    uint32_t edge =
        refit->elements.neighbours.opposite[3 * triangle + refit->elements.diagonals[triangle]];
    return kept_as(refit, triangle) != VAO_NONE && kept_as(refit, edge / 3) != VAO_NONE &&
           old[kept_as(refit, triangle)] == refit->elements.diagonals[triangle] &&
           old[kept_as(refit, edge / 3)] == edge % 3;
}

/* Slopes are not kept with the samples, so each takes its source triangle's mean. */
static void sum_up_samples(const refitting *refit, size_t triangle) {
    const vao_refiner *refiner = refit->refiner;
    const vao_evidence *old = &refiner->sampling->evidence;
    const uint32_t own = refit->listing->by_part.members[triangle];
    const uint32_t home = refiner->mesh.triangles[own].corners[0].home;
    const vao_shade *shade = &refiner->shades[own];
    vec3 points[3];
    vao_points_of(&refiner->mesh, own, points);
    vao_barycentric in = vao_barycentric_of(points);
    vao_sample_value values[VAO_MAX_CHANNELS];
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        values[channel].slope = scaled(old->channels[refiner->channels * home + channel].slope,
                                       1 / (old->triangles[home].weight + 1e-30F));
    }
    for (size_t i = 0; i < shade->sample_count; i++) {
        const vao_kept_sample *sample = vao_sample_of(refiner, shade, i);
        float shares[3];
        vao_shares_at(&in, sample->position, shares);
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            values[channel].value = sample->values[channel];
        }
        vao_add_sample(&refit->elements, &refit->evidence, triangle, shares, values,
                       sample->variance, sample->exposure);
    }
    refit->evidence.triangles[triangle].count = shade->sample_count;
}

static void gather_evidence(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const refitting *refit = context;
    const vao_evidence *old = &refit->refiner->sampling->evidence;
    const size_t channels = refit->refiner->channels;
    for (size_t triangle = begin; triangle < end; triangle++) {
        size_t source = kept_as(refit, triangle);
        if (refit->elements.diagonals[triangle] != VAO_NO_DIAGONAL &&
            !is_old_quad(refit, triangle)) {
            refit->elements.diagonals[triangle] = VAO_NO_DIAGONAL;
        }
        if (source == VAO_NONE) {
            sum_up_samples(refit, triangle);
        } else {
            refit->evidence.triangles[triangle] = old->triangles[source];
            memcpy(&refit->evidence.channels[channels * triangle],
                   &old->channels[channels * source], channels * sizeof *old->channels);
        }
    }
}

static void hand_back(const refitting *refit, size_t number) {
    const size_t channels = refit->refiner->channels;
    const vao_part *part = &refit->elements.stage->parts[number];
    const vao_part *old_part = &refit->refiner->mesh.stage->parts[number];
    const vao_placement *old = old_part->placement;
    const vao_shading *fitted = &part->placement->shading;
    const size_t before = channels * old->mesh->corner_count;
    memcpy(old->shading.values, fitted->values, before * sizeof(float));
    memcpy(old->detail->values, fitted->values + before,
           channels * old->detail->corner_count * sizeof(float));
    memset(old->shading.errors, 0, old->mesh->triangle_count * sizeof(float));
    for (size_t i = 0; i < part->placement->mesh->triangle_count - old->detail->triangle_count;
         i++) {
        old->shading.errors[kept_as(refit, part->first.triangles + i) - old_part->first.triangles] =
            fitted->errors[i];
    }
}

bool vao_refit(const vao_refiner *refiner, const vao_listing *listing) {
    vao_task *task = refiner->task;
    vao_layout layout;
    vao_stage stage;
    refitting refit = {refiner, .listing = listing};
    if (!build_stage(refiner, listing, &layout, &stage) || !set_sites(refiner, listing, &stage) ||
        !vao_elements_build(task, &stage, &refit.elements)) {
        return false;
    }
    refit.evidence =
        (vao_evidence){VAO_ZEROS(task, vao_moments, stage.baked.triangles),
                       VAO_ZEROS(task, vao_channel_moments, stage.channels * stage.baked.triangles),
                       refiner->sampling->evidence.sample_rays};
    if (!vao_parallel(task, stage.baked.triangles, 1024, gather_evidence, &refit) ||
        !vao_fit(task, &refit.elements, &refit.evidence, refiner->sampling->measure)) {
        return false;
    }
    for (size_t i = 0; i < stage.baked_part_count; i++) {
        if (stage.parts[i].placement->detail) {
            hand_back(&refit, i);
        }
    }
    return true;
}
