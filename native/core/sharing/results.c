#include "results.h"

#include "fit/solver.h"
#include "geometry/twins.h"
#include "geometry/weld.h"

/* The users of a result differ if this fraction of its corners is darker in one user than in
 * another by a clear difference, beyond the noise. */
#define DIFFERING_FRACTION 0.005
#define CLEAR_DIFFERENCE 0.1F
#define NOISE_RANGE 5 /* in standard deviations */

enum { CHUNK = 8192 };

typedef struct vao_shared_result {
    const vao_mesh *mesh;  /* the mesh whose corners the result is for */
    const uint32_t *sites; /* one for each vertex */
    vao_tally *tallies;    /* the channels of each corner */
    vao_range *ranges; /* for each corner, its first channel among the users in which it shows */
    bool *exposed;     /* for each site, whether it is in the open in some user */
    bool differs;
} shared_result;

/* A ballot is one user's vote on each corner. Corners that were welded must get the same votes, so
 * whether a user is buried is decided site by site. */
typedef struct {
    const vao_results *results;
    const shared_result *result;
    const float *values;
    bool *corners, *sites; /* whether each is in the open */
} ballot;

static shared_result *new_shared_result(vao_task *task, const vao_layout *layout, size_t primary) {
    const vao_placement *user = &layout->placements[primary];
    const vao_mesh *mesh = vao_result_mesh(user);
    const uint32_t *sites = user->origin ? NULL : vao_shape_of(layout, user)->sites;
    const size_t channels = layout->channels;
    shared_result *result = VAO_NEW(task, shared_result, 1);
    if (!result) {
        return NULL;
    }
    *result = (shared_result){.mesh = mesh,
                              .sites = sites ? sites : vao_weld_mesh(task, mesh),
                              .tallies = VAO_ZEROS(task, vao_tally, channels * mesh->corner_count),
                              .ranges = VAO_NEW(task, vao_range, mesh->corner_count),
                              .exposed = VAO_ZEROS(task, bool, mesh->vertex_count)};
    for (size_t corner = 0; result->ranges && corner < mesh->corner_count; corner++) {
        result->ranges[corner] = (vao_range){INFINITY, 0};
    }
    return result;
}

static bool find_primaries(vao_task *task, const vao_layout *layout, vao_results *results) {
    const vao_scene *scene = results->scene;
    /* The entry for a result_id is its first user plus 1. */
    uint32_t *firsts = VAO_ZEROS(task, uint32_t, scene->placement_count + 1);
    for (uint32_t i = 0; i < scene->placement_count && vao_task_continues(task); i++) {
        const vao_placement *user = &scene->placements[i];
        uint32_t id = user->baked ? user->result_id : 0;
        firsts[id] = id && firsts[id] ? firsts[id] : i + 1;
        uint32_t primary = results->primaries[i] = firsts[id] - 1;
        const vao_mesh *mesh = vao_result_mesh(&scene->placements[primary]);
        const vao_shading *shading = &user->shading;
        if (user->baked && primary == i &&
            !(shading->values && shading->exposure && shading->escape && shading->errors)) {
            vao_fail(&task->outcome, VAO_INVALID, "a baked placement has no shading to fill");
        } else if (primary != i && vao_result_mesh(user)->corner_count != mesh->corner_count) {
            vao_fail(&task->outcome, VAO_INVALID,
                     "placements %u and %u share a result, but not their number of corners",
                     primary, i);
        } else if (primary != i && (user->detail || scene->placements[primary].detail)) {
            vao_fail(&task->outcome, VAO_INVALID,
                     "placements %u and %u share a result, so neither can take detail", primary, i);
        } else if (++results->users[primary] == 2) {
            results->shared[primary] = new_shared_result(task, layout, primary);
        }
    }
    vao_free(task, firsts);
    return vao_task_continues(task);
}

bool vao_results_open(vao_task *task, const vao_scene *scene, const vao_layout *layout,
                      const vao_options *options, vao_results *results) {
    size_t count = scene->placement_count;
    bool common = options->shared == VAO_SHARED_COMMON;
    vao_placement *placements = VAO_NEW(task, vao_placement, count);
    *results = (vao_results){.scene = scene,
                             .batch = {scene->meshes, placements, scene->mesh_count, count},
                             .channels = vao_channel_count(options),
                             .common = common,
                             .primaries = VAO_NEW(task, uint32_t, count),
                             .users = VAO_ZEROS(task, uint32_t, count),
                             .shared = (shared_result **)VAO_ZEROS(task, shared_result *, count)};
    for (size_t channel = 0; channel < results->channels; channel++) {
        results->rules[channel] = vao_common_rule(options, channel);
        results->rules[channel].winner = common ? results->rules[channel].winner : VAO_MEAN;
    }
    for (size_t i = 0; placements && i < count; i++) {
        placements[i] = scene->placements[i];
    }
    return vao_task_continues(task) && find_primaries(task, layout, results);
}

vao_shading vao_new_shading(vao_task *task, size_t value_count, size_t triangle_count) {
    return (vao_shading){.values = VAO_NEW(task, float, value_count),
                         .exposure = VAO_NEW(task, float, triangle_count),
                         .errors = VAO_NEW(task, float, triangle_count),
                         .escape = VAO_NEW(task, float, triangle_count)};
}

bool vao_open_batch(vao_task *task, vao_results *results, vao_layout *layout) {
    vao_placement *batch = (vao_placement *)results->batch.placements; /* These are copies. */
    for (size_t i = 0; i < results->batch.placement_count; i++) {
        vao_placement *user = &layout->placements[i];
        if (user->baked && vao_is_shared(results, i)) {
            size_t triangles = user->mesh->triangle_count;
            size_t values = results->channels * vao_result_mesh(user)->corner_count;
            user->shading = batch[i].shading = vao_new_shading(task, values, triangles);
        }
    }
    return vao_task_continues(task);
}

static uint32_t site_of(const shared_result *result, size_t corner) {
    return result->sites[result->mesh->corner_vertices[corner]];
}

static void find_open_corners(const vao_placement *user, bool *corners) {
    const vao_origin *origin = user->origin;
    for (size_t triangle = 0; triangle < user->mesh->triangle_count; triangle++) {
        const uint32_t *numbers = &user->mesh->triangles[3 * triangle];
        if (user->shading.exposure[triangle] < VAO_OPEN_EXPOSURE) {
            continue;
        }
        if (!origin) {
            corners[numbers[0]] = corners[numbers[1]] = corners[numbers[2]] = true;
        } else if (!origin->faces) {
            memset(corners, true, origin->source->corner_count);
            return;
        } else if ((uint32_t)origin->faces[numbers[0]] < origin->face_count) {
            size_t face = (size_t)origin->faces[numbers[0]];
            memset(&corners[origin->face_starts[face]], true, vao_face_size(origin, face));
        }
    }
}

/* A buried user's vote counts only at the sites where all the users are buried. */
static void count_corner(void *context, size_t corner) {
    const ballot *vote = context;
    const shared_result *result = vote->result;
    const size_t channels = vote->results->channels;
    vao_tally *tallies = &result->tallies[channels * corner];
    const float *values = &vote->values[channels * corner];
    uint32_t site = site_of(result, corner);
    if (vote->corners[corner]) {
        vao_range *range = &result->ranges[corner];
        *range = (vao_range){lesser(values[0], range->least), greater(values[0], range->most)};
    }
    if (vote->results->common && vote->sites[site] != result->exposed[site]) {
        if (result->exposed[site]) {
            return;
        }
        memset(tallies, 0, channels * sizeof *tallies);
    }
    for (size_t channel = 0; channel < channels; channel++) {
        vao_tally_add(&vote->results->rules[channel], &tallies[channel], values[channel]);
    }
}

static bool count_user(vao_task *task, const vao_results *results, const shared_result *result,
                       const vao_placement *user, const float *values) {
    const vao_mesh *mesh = result->mesh;
    ballot vote = {results, result, values, VAO_ZEROS(task, bool, mesh->corner_count),
                   VAO_ZEROS(task, bool, mesh->vertex_count)};
    if (!vao_task_continues(task)) {
        return false;
    }
    if (!user->findings->hidden) {
        find_open_corners(user, vote.corners);
    }
    for (size_t corner = 0; corner < mesh->corner_count; corner++) {
        vote.sites[site_of(result, corner)] |= vote.corners[corner];
    }
    vao_for_each(task, mesh->corner_count, CHUNK, count_corner, &vote);
    for (size_t site = 0; site < mesh->vertex_count; site++) {
        result->exposed[site] |= vote.sites[site];
    }
    vao_free(task, vote.corners);
    vao_free(task, vote.sites);
    return vao_task_continues(task);
}

static void copy_numbers(float *to, const float *from, size_t count) {
    if (to != from) {
        memcpy(to, from, count * sizeof *to);
    }
}

/* Gives the bake of placement `baked` to `receiver`, which is the same or its twin. */
static bool deliver(vao_task *task, const vao_results *results, const vao_layout *layout,
                    size_t baked, size_t receiver) {
    const vao_placement *user = &layout->placements[baked];
    const vao_shading *from = &results->batch.placements[baked].shading;
    const vao_shading *to = &results->scene->placements[receiver].shading;
    const shared_result *result = results->shared[results->primaries[receiver]];
    *layout->placements[receiver].findings = *user->findings;
    if (results->primaries[receiver] == receiver) {
        copy_numbers(to->exposure, from->exposure, user->mesh->triangle_count);
        copy_numbers(to->errors, from->errors, user->mesh->triangle_count);
        copy_numbers(to->escape, from->escape, user->mesh->triangle_count);
    }
    if (result) {
        return count_user(task, results, result, user, from->values);
    }
    copy_numbers(to->values, from->values, results->channels * vao_result_mesh(user)->corner_count);
    return true;
}

bool vao_count_batch(vao_task *task, const vao_results *results, const vao_layout *layout) {
    for (uint32_t i = 0; i < results->batch.placement_count; i++) {
        for (uint32_t twin = i; layout->placements[i].baked && twin != VAO_NO_TWIN;
             twin = layout->next_twins[twin]) {
            if (!deliver(task, results, layout, i, twin)) {
                return false;
            }
        }
    }
    return true;
}

vao_standing vao_standing_of(const vao_results *results, size_t placement, size_t corner) {
    const shared_result *result = results->shared[results->primaries[placement]];
    return (vao_standing){
        vao_tally_value(results->rules, &result->tallies[results->channels * corner]),
        !result->exposed[site_of(result, corner)]};
}

bool vao_clearly_differ(const vao_tally_rule *rule, float darkest, float lightest) {
    float noise = vao_noise_at(rule, (lightest + darkest) / 2);
    return lightest - darkest > CLEAR_DIFFERENCE * rule->scale + NOISE_RANGE * noise;
}

void vao_note_differing(const vao_results *results, size_t placement, double fraction) {
    results->shared[results->primaries[placement]]->differs |= fraction > DIFFERING_FRACTION;
}

static void fill_values(const vao_results *results, size_t primary) {
    const shared_result *result = results->shared[primary];
    float *values = results->scene->placements[primary].shading.values;
    const size_t channels = results->channels;
    const size_t corners = result->mesh->corner_count;
    for (size_t i = 0; i < channels * corners; i++) {
        values[i] = vao_tally_value(&results->rules[i % channels], &result->tallies[i]);
    }
    size_t differing = 0;
    for (size_t corner = 0; corner < corners; corner++) {
        float lightest = result->ranges[corner].most;
        float darkest = lesser(result->ranges[corner].least, lightest);
        differing += vao_clearly_differ(results->rules, darkest, lightest);
    }
    vao_note_differing(results, primary, (double)differing / fmax((double)corners, 1));
}

void vao_results_finish(const vao_results *results, const vao_layout *layout) {
    for (size_t i = 0; i < results->scene->placement_count; i++) {
        shared_result *result = results->shared[results->primaries[i]];
        if (results->shared[i]) {
            fill_values(results, i);
        }
        layout->placements[i].findings->differs = result && result->differs;
    }
}

void vao_restore_pinned(const vao_results *results) {
    const vao_placement *users = results->scene->placements;
    const size_t channels = results->channels;
    for (size_t user = 0; user < results->scene->placement_count; user++) {
        const float *pinned = vao_pinned_result(&users[user]);
        float *values = users[results->primaries[user]].shading.values;
        for (size_t i = 0; pinned && i < channels * users[user].mesh->corner_count; i += channels) {
            if (!isnan(pinned[i])) {
                memcpy(&values[i], &pinned[i], channels * sizeof *values);
            }
        }
    }
}
