/* The refiner is the state of Add Detail: a triangulation, the samples on it, and a plain
 * least-squares fit.
 *
 * That fit only steers the changes, so it has no priors and can be updated round each one. It has
 * the same unknowns, pinned values, noise model and solver as `vao_fit`, which gives the final
 * values.
 */
#ifndef VAO_REFINER_H
#define VAO_REFINER_H

#include "changes.h"
#include "surface/samples.h"
#include "tuning.h"

/* Its values and its variance are the sums of all layers. */
typedef struct {
    vec3 position;
    float area;       /* of the surface that it stands for */
    float exposure;   /* the weight that the fit gives it */
    float prominence; /* see surface/viewers.h */
    float variance;   /* of a single ray */
    float values[VAO_MAX_CHANNELS];
    float weight; /* turns its squared error into one that a viewer sees; set by `vao_integrate` */
} vao_kept_sample;

typedef struct {
    float variance, values[VAO_MAX_CHANNELS];
} vao_kept_layer;

/* These integrals run over a triangle's exposed surface. */
typedef struct {
    float products[3][3]; /* of two barycentric coordinates, plus the stiffness of the edges */
    float loads[3][VAO_MAX_CHANNELS];
    float squares; /* of the values, over all channels */
    float noise;   /* how much of `squares` is the rays' noise */
} vao_integrals;

typedef struct {
    vao_integrals integrals;
    float level; /* the mean of its samples, if the measure has a display curve */
    uint32_t first_sample, sample_count; /* in the refiner's `members` */
    uint32_t changed;                    /* the pass that last changed it; 0 if none has */
    /* The best new vertex had this merit when it was judged by this many samples. Both start as
     * 0. */
    float merit;
    uint32_t judged_by;
    bool is_unmendable; /* an attempt on it was taken back, so it proposes only sound edits */
} vao_shade;

typedef struct {
    float values[VAO_MAX_CHANNELS];
    bool pinned;
} vao_unknown;

enum { VAO_MOST_UNDONE = 24 };

typedef struct {
    vao_task *task;
    const vao_sampling *sampling;
    size_t channels;
    vao_triangulation source, mesh;
    vao_shade *shades; /* one for each triangle */
    float *errors;     /* for each triangle, the error that is left beyond the noise */
    vao_unknown *unknowns;
    size_t room; /* how many more of each element fit in the arrays than the source has */

    vao_kept_sample *samples;
    vao_kept_layer *smooth_layers; /* one for each sample, if the measure has that layer */
    uint32_t *members;             /* the numbers of the samples, triangle by triangle, with gaps */
    size_t sample_count, sample_room, member_count, member_room;
    uint32_t least_samples;

    uint32_t *unused; /* the numbers of triangles that are gone, for new ones to take */
    uint32_t unused_count;
    int64_t spare; /* what is left of the budget */
    /* Null, or the inverse of each change since an attempt began. See attempts.h. */
    vao_change *undoing;
    uint32_t undo_count;
    uint32_t pass;
    float price;       /* the error that a triangle must remove */
    float least_price; /* the floor of the price, in squares of a part's scale */
} vao_refiner;

static inline const vao_kept_sample *vao_sample_of(const vao_refiner *refiner,
                                                   const vao_shade *shade, size_t index) {
    return &refiner->samples[refiner->members[shade->first_sample + index]];
}

static inline vao_kept_layer vao_layer_of(const vao_refiner *refiner, uint32_t index,
                                          size_t layer) {
    const vao_kept_sample *sample = &refiner->samples[index];
    vao_kept_layer kept =
        refiner->smooth_layers ? refiner->smooth_layers[index] : (vao_kept_layer){0};
    if (layer == VAO_SHARP_LAYER) {
        kept.variance = sample->variance - kept.variance;
        for (size_t channel = 0; channel < VAO_MAX_CHANNELS; channel++) {
            kept.values[channel] = sample->values[channel] - kept.values[channel];
        }
    }
    return kept;
}

static inline float vao_noise_in(const vao_refiner *refiner, const vao_shade *shade,
                                 float ray_variance) {
    const vao_sampling *sampling = refiner->sampling;
    return vao_noise_fraction(sampling->evidence, vao_scale_round(sampling->measure, shade->level),
                              ray_variance);
}

static inline float vao_price_in(const vao_refiner *refiner, const vao_part *part) {
    return greater(refiner->least_price * square(vao_part_scale(part)), refiner->price);
}

static inline float vao_price_at(const vao_refiner *refiner, uint32_t triangle) {
    return vao_price_in(refiner, vao_part_of(&refiner->mesh, triangle));
}

/* A new unknown starts from the values of an old one, and is free even if that is pinned. */
static inline void vao_start_unknown(const vao_refiner *refiner, uint32_t unknown, uint32_t old) {
    refiner->unknowns[unknown] = refiner->unknowns[old];
    refiner->unknowns[unknown].pinned = false;
}

/* Returns an item's place in a short list, and appends it if it is not there yet. */
static inline uint32_t vao_place_in(uint32_t *list, uint32_t *count, uint32_t item) {
    uint32_t place = 0;
    while (place < *count && list[place] != item) {
        place++;
    }
    list[place] = item;
    *count += place == *count;
    return place;
}

static inline bool vao_fits_budget(const vao_refiner *refiner, const vao_change *change) {
    return (int64_t)change->count - change->old_count <= refiner->spare &&
           refiner->undo_count < VAO_MOST_UNDONE;
}

/* storage.c ------------------------------------------------------------------------------------ */

/* Stores a sample that was traced on the triangle with these points. It leaves the area at 0. */
void vao_keep_sample(const vao_refiner *refiner, size_t index, const vec3 points[3],
                     const vao_sample *sample, const vao_sample_value *values);

/* Starts a refiner, and has the sampling hand it each sample that it traces. */
bool vao_keep_samples(vao_task *task, vao_sampling *sampling, vao_refiner *refiner);
/* Sets up the triangulation and its first fit, once the samples are traced. */
bool vao_refiner_open(vao_refiner *refiner);
/* Makes room for one more change, and for this many more samples and members. */
bool vao_make_room(vao_refiner *refiner, size_t samples, size_t members);

/* shade.c -------------------------------------------------------------------------------------- */

/* Sums up a triangle's samples again. */
void vao_integrate(const vao_refiner *refiner, uint32_t triangle);

static inline void vao_add_stiffness(float products[3][3]) {
    float weight = 0;
    for (int i = 0; i < 9; i++) {
        weight += products[i / 3][i % 3];
    }
    for (int i = 0; i < 9; i++) {
        products[i / 3][i % 3] += VAO_SETTLING_STIFFNESS * weight * (i / 3 == i % 3 ? 2.0F : -1.0F);
    }
}

/* A pull tells how the error depends on one unknown. A step in its value adds `stiffness` times the
 * step's square, plus twice `slopes` times the step. */
typedef struct {
    float stiffness, slopes[VAO_MAX_CHANNELS];
} vao_pull;

/* Returns the pull of the triangles round a corner, without those that `change` replaces, if
 * any. */
vao_pull vao_pull_on(const vao_refiner *refiner, const vao_corner *corner,
                     const vao_change *change);
/* Gives a corner's unknown its best value, with all the others fixed. It is one Gauss-Seidel
 * step. */
void vao_relax(const vao_refiner *refiner, const vao_corner *corner);
/* Fits all the source's unknowns, and measures each triangle's error. */
bool vao_fit_roughly(vao_refiner *refiner);
void vao_measure_error(const vao_refiner *refiner, uint32_t triangle);
/* Returns whether a triangle may have more error than the price. */
bool vao_may_gain(const vao_refiner *refiner, uint32_t triangle);
/* These return how many samples a triangle needs at the present price. The first is enough to show
 * its shade, and the second to judge changes to it. */
uint32_t vao_samples_to_show(const vao_refiner *refiner, uint32_t triangle);
uint32_t vao_samples_needed(const vao_refiner *refiner, uint32_t triangle);

/* resample.c ----------------------------------------------------------------------------------- */

/* Traces more samples on the triangles that have changed, or that may be about to. */
bool vao_add_samples(vao_refiner *refiner, bool for_more_changes);

/* apply.c -------------------------------------------------------------------------------------- */

/* Makes a planned change, hands on the samples and updates the fit. Within an attempt, it notes how
 * to take the change back. */
bool vao_apply(vao_refiner *refiner, const vao_change *change);
/* Plans and makes an edit. Returns false if it is not allowed, or the budget cannot pay for it. */
bool vao_try_edit(vao_refiner *refiner, vao_edit edit, vao_shapes shapes);

/* Returns the change's triangle that a point of a patch falls in, and its coordinates there. The
 * triangle `guess` is tried first. */
static inline uint32_t vao_locate(const vao_change *change, const vao_barycentric *frames,
                                  uint32_t patch, uint32_t guess, vec3 point,
                                  float barycentric[3]) {
    uint32_t best = guess;
    float deepest = -INFINITY;
    for (uint32_t tried = 0, i = guess; tried < change->count; tried++) {
        if (change->triangles[i].patch == patch) {
            vao_barycentric_at(&frames[i], point, barycentric);
            float depth = lesser(lesser(barycentric[0], barycentric[1]), barycentric[2]);
            if (depth >= 0) {
                return i;
            }
            best = depth > deepest ? i : best;
            deepest = greater(depth, deepest);
        }
        i = i + 1 < change->count ? i + 1 : 0;
    }
    vao_barycentric_at(&frames[best], point, barycentric);
    return best;
}

#endif
