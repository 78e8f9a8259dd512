#include "proposals.h"

#include "trial.h"

/* Any new unknown gains a little by fitting the noise. This fraction of that gain is discounted. A
 * higher one leaves a budget unspent. */
#define CHANCE_DISCOUNT 0.9F
/* A split in the middle of an edge is taken to have at least this fraction of the merit of the best
 * split. So if the middle is poor, no other point is tried. */
#define MIDDLE_MERIT 0.5F
/* A flip or a move must remove at least this fraction of the price. */
#define LEAST_GAIN 0.03F

/* A contest compares edits at one place, and keeps the best. Its trial serves all the edits that
 * replace the same triangles. */
typedef struct {
    const vao_refiner *refiner;
    vao_trial trial;
    bool is_open;
    bool may_mend; /* a split may make needles, which an attempt must then mend */
    float price;
    float hope; /* the merit that an edit which was not tried may have */
    vao_proposal best;
} contest;

static void open_contest(contest *rivals, const vao_refiner *refiner, uint32_t triangle) {
    rivals->refiner = refiner;
    rivals->is_open = false;
    rivals->hope = 0;
    rivals->price = vao_price_at(refiner, triangle);
    rivals->may_mend = !refiner->shades[triangle].is_unmendable &&
                       refiner->errors[triangle] > VAO_MENDING_TRIANGLES * rivals->price;
    rivals->best = (vao_proposal){0};
}

/* Where two kit pieces meet, an edge also has their hidden sides. If those counted in its cost, the
 * edge would stay whole, and show as a streak across each shadow. */
static float exposed_fraction(const vao_triangulation *mesh, const vao_change *change) {
    uint32_t exposed = 0;
    for (uint32_t i = 0; i < change->old_count; i++) {
        exposed += !mesh->source[mesh->triangles[change->old[i]].corners[0].home].is_hidden;
    }
    return greater((float)exposed / (float)change->old_count, 0.5F);
}

static float merit_of(const contest *rivals, const vao_change *change, vao_shapes shapes) {
    const vao_refiner *refiner = rivals->refiner;
    float gain = vao_trial_gain(&rivals->trial, change);
    float added = (float)change->count - (float)change->old_count;
    float shape = VAO_SHAPE_COST * vao_added_thinness(&refiner->mesh, change);
    if (added == 0) {
        return gain - rivals->trial.noise - rivals->price * (shape + LEAST_GAIN);
    }
    const float exposed = exposed_fraction(&refiner->mesh, change);
    float error = 0;
    for (uint32_t i = 0; i < change->old_count; i++) {
        error += refiner->errors[change->old[i]];
    }
    if (added > 0) {
        added += shapes == VAO_THIN_SHAPES ? VAO_MENDING_TRIANGLES : 0;
        return (gain - CHANCE_DISCOUNT * rivals->trial.noise + VAO_FORESIGHT * error) /
               (exposed * greater(added + shape, added / 2));
    }
    return gain + rivals->trial.noise - VAO_FORESIGHT * (error - gain) -
           rivals->price * exposed * (VAO_REMOVAL_PRICE * added + shape);
}

/* Returns whether the edit puts a vertex deep within buried surface, going by the samples. A vertex
 * that is only just within it may still serve the shade at the rim. */
static bool buries_vertex(const vao_refiner *refiner, const vao_edit *edit,
                          const vao_change *change) {
    if (edit->action == VAO_FLIP || edit->action == VAO_COLLAPSE) {
        return false;
    }
    float rim = VAO_BURIED_RIM * vao_scale_at(&refiner->mesh, edit->corner / 3);
    float to_buried = INFINITY;
    float to_exposed = INFINITY;
    for (uint32_t i = 0; i < change->old_count && to_exposed > square(rim); i++) {
        const vao_shade *shade = &refiner->shades[change->old[i]];
        size_t stride = 1 + shade->sample_count / VAO_TRIAL_SAMPLES;
        for (size_t j = 0; j < shade->sample_count; j += stride) {
            const vao_kept_sample *sample = vao_sample_of(refiner, shade, j);
            vec3 offset = subtract(sample->position, edit->point);
            float *nearest = sample->exposure < VAO_LEAST_EXPOSURE ? &to_buried : &to_exposed;
            *nearest = lesser(dot(offset, offset), *nearest);
        }
    }
    return sqrtf(to_exposed) > sqrtf(to_buried) + rim;
}

/* Enters an edit in the contest. Returns its merit, or minus infinity if it is not allowed. */
static float enter(contest *rivals, vao_edit edit) {
    vao_change change;
    if (edit.action == VAO_SPLIT) {
        vao_snap_to_junction(&rivals->refiner->mesh, edit.corner, &edit.point);
    }
    vao_shapes shapes = VAO_SOUND_SHAPES;
    bool allowed = vao_plan(&rivals->refiner->mesh, &edit, shapes, &change);
    if (!allowed && edit.action == VAO_SPLIT && rivals->may_mend) {
        shapes = VAO_THIN_SHAPES;
        allowed = vao_plan(&rivals->refiner->mesh, &edit, shapes, &change);
    }
    if (!allowed || !vao_fits_budget(rivals->refiner, &change)) {
        return -INFINITY;
    }
    if (!rivals->is_open) {
        vao_trial_open(rivals->refiner, &change, &rivals->trial);
        rivals->is_open = true;
    }
    float merit = merit_of(rivals, &change, shapes);
    if (merit > rivals->best.merit && !buries_vertex(rivals->refiner, &edit, &change)) {
        rivals->best = (vao_proposal){edit, merit, shapes};
    }
    return merit;
}

/* So that no split is tried twice, only the triangle with the most error along an edge does it. */
static bool speaks_for(const vao_refiner *refiner, uint32_t edge) {
    const vao_triangulation *mesh = &refiner->mesh;
    uint32_t edges[VAO_MOST_CHANGED / 2];
    uint32_t count = vao_edges_between(mesh, vao_site_after(mesh, edge, 1),
                                       vao_site_after(mesh, edge, 2), edges, VAO_MOST_CHANGED / 2);
    for (uint32_t i = 0; i < fewer(count, VAO_MOST_CHANGED / 2); i++) {
        if (refiner->errors[edges[i] / 3] > refiner->errors[edge / 3]) {
            return false;
        }
    }
    return true;
}

static void enter_splits(contest *rivals, uint32_t edge) {
    const vao_segment line = vao_segment_of(&rivals->refiner->mesh, edge);
    vao_edit edit = {VAO_SPLIT, edge, 0, along(line.start, line.span, 0.5F)};
    rivals->is_open = false;
    float best_fraction = 0.5F;
    float best = enter(rivals, edit);
    if (best > -INFINITY && best < MIDDLE_MERIT * greater(rivals->price, rivals->best.merit)) {
        rivals->hope = greater(best / MIDDLE_MERIT, rivals->hope);
        return;
    }
    for (int quarters = 1; quarters < 4; quarters += 2) {
        edit.point = along(line.start, line.span, (float)quarters / 4);
        float merit = enter(rivals, edit);
        best_fraction = merit > best ? (float)quarters / 4 : best_fraction;
        best = greater(merit, best);
    }
    /* Shade often changes fastest at an end, so this goes on toward it while the merit rises. */
    for (float gap = 0.11F; best_fraction != 0.5F && gap > 0.01F; gap *= 0.45F) { /* NOLINT */
        edit.point = along(line.start, line.span, best_fraction < 0.5F ? gap : 1 - gap);
        float merit = enter(rivals, edit);
        if (merit <= best) {
            break;
        }
        best = merit;
    }
}

/* Returns the centroid of a triangle's error, drawn toward the samples where that is worst. */
static vec3 middle_of_error(const vao_refiner *refiner, uint32_t triangle) {
    const vao_shade *shade = &refiner->shades[triangle];
    const vao_corner *corners = refiner->mesh.triangles[triangle].corners;
    vao_barycentric in = vao_barycentric_in(&refiner->mesh, triangle);
    vec3 middle = in.origin;
    double total = 1e-300;
    for (size_t i = 0; i < shade->sample_count; i += 1 + shade->sample_count / VAO_TRIAL_SAMPLES) {
        const vao_kept_sample *sample = vao_sample_of(refiner, shade, i);
        float barycentric[3];
        float squared = 0;
        vao_barycentric_at(&in, sample->position, barycentric);
        for (size_t channel = 0; channel < refiner->channels; channel++) {
            float residual = sample->values[channel];
            for (int k = 0; k < 3; k++) {
                residual -= barycentric[k] * refiner->unknowns[corners[k].unknown].values[channel];
            }
            squared += square(residual);
        }
        double weight = (double)sample->weight * square(squared);
        total += weight;
        middle = along(middle, subtract(sample->position, middle), (float)(weight / total));
    }
    return middle;
}

vao_proposal vao_propose_vertex(const vao_refiner *refiner, uint32_t triangle, uint32_t since) {
    (void)since;
    contest rivals;
    if (!vao_may_gain(refiner, triangle)) {
        return (vao_proposal){0};
    }
    vao_shade *shade = &refiner->shades[triangle];
    uint32_t samples = (uint32_t)fewer(shade->sample_count, vao_samples_needed(refiner, triangle));
    if (2 * samples < 3 * shade->judged_by && shade->merit < vao_price_at(refiner, triangle)) {
        return (vao_proposal){0};
    }
    open_contest(&rivals, refiner, triangle);
    enter(&rivals, (vao_edit){VAO_INSERT, 3 * triangle, 0, middle_of_error(refiner, triangle)});
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        if (speaks_for(refiner, edge)) {
            enter_splits(&rivals, edge);
        }
    }
    shade->merit = greater(rivals.best.merit, rivals.hope);
    shade->judged_by = samples;
    return rivals.best;
}

vao_proposal vao_propose_flip(const vao_refiner *refiner, uint32_t triangle, uint32_t since) {
    const vao_triangulation *mesh = &refiner->mesh;
    contest rivals;
    if (refiner->shades[triangle].changed < since || vao_is_gone(mesh, triangle)) {
        return (vao_proposal){0};
    }
    open_contest(&rivals, refiner, triangle);
    for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
        uint32_t other = vao_edge_across(mesh, edge);
        if (other != VAO_NONE && (other > edge || refiner->shades[other / 3].changed < since)) {
            rivals.is_open = false;
            enter(&rivals, (vao_edit){.action = VAO_FLIP, .corner = edge});
        }
    }
    return rivals.best;
}

static bool changed_round(const vao_refiner *refiner, uint32_t site, uint32_t since) {
    const vao_triangulation *mesh = &refiner->mesh;
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        if (refiner->shades[corner / 3].changed >= since) {
            return true;
        }
    }
    return false;
}

/* These are the normal equations for a vertex's step along two axes. */
typedef struct {
    vec3 axes[2];
    double products[3], loads[2];
} step_system;

/* Moving a vertex changes the shade at each point by the slope there, times the vertex's
 * barycentric coordinate. This adds one triangle's part of that to the equations. */
static void add_to_step(const vao_refiner *refiner, uint32_t corner, step_system *sums) {
    const vao_triangle *triangle = &refiner->mesh.triangles[corner / 3];
    const vao_integrals *integrals = &refiner->shades[corner / 3].integrals;
    const float *products = integrals->products[corner % 3];
    vao_barycentric in = vao_barycentric_in(&refiner->mesh, corner / 3);
    for (size_t channel = 0; channel < refiner->channels; channel++) {
        float values[3];
        double residual = integrals->loads[corner % 3][channel];
        for (int k = 0; k < 3; k++) {
            values[k] = refiner->unknowns[triangle->corners[k].unknown].values[channel];
            residual -= (double)products[k] * values[k];
        }
        vec3 slope =
            along(scaled(in.slopes[0], values[1] - values[0]), in.slopes[1], values[2] - values[0]);
        const double rises[2] = {dot(slope, sums->axes[0]), dot(slope, sums->axes[1])};
        sums->products[0] += products[corner % 3] * rises[0] * rises[0];
        sums->products[1] += products[corner % 3] * rises[0] * rises[1];
        sums->products[2] += products[corner % 3] * rises[1] * rises[1];
        sums->loads[0] -= residual * rises[0];
        sums->loads[1] -= residual * rises[1];
    }
}

/* Finds two steps within the vertex's leeway: a Gauss-Newton step, and one to the middle of its
 * neighbours. */
static void find_steps(const vao_refiner *refiner, uint32_t site, const vao_leeway *leeway,
                       vec3 steps[2]) {
    const vao_triangulation *mesh = &refiner->mesh;
    uint32_t first = mesh->sites[site].first_corner;
    vao_frame plane = vao_frame_of(mesh->source[mesh->triangles[first / 3].patch].normal);
    step_system sums = {.axes = {plane.x, plane.y}};
    if (leeway->freedom == VAO_SLIDES) {
        sums = (step_system){.axes = {leeway->direction}};
    }
    vec3 middle = {0};
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        add_to_step(refiner, corner, &sums);
        middle = along(middle, vao_toward_far_edge(mesh, corner),
                       0.5F / (float)mesh->sites[site].valence);
    }
    double damping = 0.05 * (sums.products[0] + sums.products[2]) + 1e-30;
    double a = sums.products[0] + damping;
    double b = sums.products[1];
    double c = sums.products[2] + damping;
    steps[0] = along(
        scaled(sums.axes[0], (float)((c * sums.loads[0] - b * sums.loads[1]) / (a * c - b * b))),
        sums.axes[1], (float)((a * sums.loads[1] - b * sums.loads[0]) / (a * c - b * b)));
    steps[1] = along(scaled(sums.axes[0], dot(middle, sums.axes[0])), sums.axes[1],
                     dot(middle, sums.axes[1]));
}

vao_proposal vao_propose_move(const vao_refiner *refiner, uint32_t item, uint32_t since) {
    const vao_triangulation *mesh = &refiner->mesh;
    uint32_t site = mesh->source_site_count + item;
    if (!changed_round(refiner, site, since)) {
        return (vao_proposal){0};
    }
    vao_leeway leeway = vao_leeway_of(mesh, site);
    if (leeway.freedom == VAO_FIXED) {
        return (vao_proposal){0};
    }
    contest rivals;
    vec3 steps[2];
    uint32_t corner = mesh->sites[site].first_corner;
    vec3 here = vao_point_after(mesh, corner, 0);
    open_contest(&rivals, refiner, corner / 3);
    find_steps(refiner, site, &leeway, steps);
    /* The Gauss-Newton step keeps the values fixed and so falls short. This tries multiples. */
    float best = -INFINITY;
    for (int doublings = 0; doublings < 4; doublings++) {
        vec3 point = along(here, steps[0], ldexpf(3, doublings));
        float merit = enter(&rivals, (vao_edit){VAO_MOVE, corner, 0, point});
        if (merit <= best) {
            break;
        }
        best = merit;
    }
    enter(&rivals, (vao_edit){VAO_MOVE, corner, 0, along(here, steps[1], 0.5F)});
    return rivals.best;
}

vao_proposal vao_propose_removal(const vao_refiner *refiner, uint32_t item, uint32_t since) {
    const vao_triangulation *mesh = &refiner->mesh;
    uint32_t site = mesh->source_site_count + item;
    if (!changed_round(refiner, site, since) || vao_leeway_of(mesh, site).freedom == VAO_FIXED) {
        return (vao_proposal){0};
    }
    contest rivals;
    uint32_t tried[2 * VAO_MOST_CHANGED];
    uint32_t count = 0;
    open_contest(&rivals, refiner, mesh->sites[site].first_corner / 3);
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        for (uint32_t steps = 1; steps < 3; steps++) {
            const uint32_t known = count;
            if (vao_place_in(tried, &count, vao_site_after(mesh, corner, steps)) == known) {
                enter(&rivals,
                      (vao_edit){.action = VAO_COLLAPSE, .corner = corner, .steps = steps});
            }
        }
    }
    return rivals.best;
}
