/* A measure turns what a fan of rays sees into one to four numbers.
 *
 * The methods, the fit and the carry-back serve any measure without knowing which. To add one,
 * write its file here, and list it in `vao_map` and in measure.c. Its declaration is all that the
 * core knows of a map: no other code asks which map is baked.
 */
#ifndef VAO_MEASURE_H
#define VAO_MEASURE_H

#include "base/tuning.h"
#include "trace/tracer.h"

/* One fan from one point of a baked part. */
typedef struct {
    const vao_tracer *tracer;
    const vao_part *part;
    const vao_fan *fan;
    /* What the fan sees, if the method has looked already. Use `vao_occlusion_at` to get either. */
    const vao_sight *sight;
    /* Each ray's cosine with the normal, if the rays are cosine-weighted over a whole hemisphere
     * and the method has a use for slopes. */
    const float *cosines;
    size_t triangle; /* the triangle of the stage that the point lies on */
    vec3 position;   /* the point itself; the fan's origin is lifted above it */
} vao_probe;

/* Sums over the live rays of one fan or more. Start from zeros. */
typedef struct {
    float values[VAO_MAX_CHANNELS];
    /* The sum of the square of each ray's value tells the fit the noise. */
    float squares[VAO_MAX_CHANNELS];
    /* How a value changes as the normal tilts, which sets the step at a fold. It may stay zero. */
    vec3 slopes[VAO_MAX_CHANNELS];
    /* The rays whose value will not show, such as a shadow's where no lamp shines. The fit keeps
     * those from spoiling the values beside them. It counts in the first layer. */
    float moot;
} vao_reading;

/* A value may be the sum of two layers, which are fitted apart: one that has sharp edges and little
 * noise, and one that is smooth and noisy. A measure with one layer has only the first. */
enum { VAO_SHARP_LAYER, VAO_SMOOTH_LAYER, VAO_MAX_LAYERS };

/* A spot just off a surface, where the sharp layer may be bright over a small area. */
typedef struct {
    vec3 position, normal;
    const vao_part *viewer; /* a baked part that sees the surface */
    float area;             /* about how much surface it stands for */
} vao_beacon;

typedef struct vao_measure vao_measure;
struct vao_measure {
    const char *name;
    uint32_t channels;
    float most; /* values lie from 0 to this, which may be infinite */
    /* The value that shows as white. Every threshold on values is a multiple of `vao_scale_round`,
     * and every threshold on variances a multiple of its square. */
    float scale;
    float neutral;                  /* the value that a strength of 0 leaves */
    float unseen[VAO_MAX_CHANNELS]; /* the values of a corner that has no surface to measure from */
    uint32_t shades;                /* a bit for each channel that tells how much light arrives */
    bool needs_rays;                /* false if `add` ignores all that the fan sees */
    vao_looking looking;            /* what it needs to know of each ray */
    bool endless;                   /* its rays have no limit, whatever the distance */
    bool uses_distance;             /* its values depend on the part's reach */
    float distance_factor;          /* the multiple of the automatic distance that suits it */
    bool linear;                    /* its values are linear over any triangle */
    bool from_views;                /* it is the fraction of depth captures that see a point */
    bool needs_lamps;
    bool is_light;        /* it has an exposure, and the world and glowing surfaces add to it */
    bool is_intrinsic;    /* it tells of the surface itself, whatever stands round that */
    bool aims_own_rays;   /* `add` takes only its origin from the fan */
    bool has_sharp_edges; /* its values may jump in the middle of a face */
    bool has_smooth_layer;
    bool has_display_curve; /* see `vao_scale_round` */
    /* Null, or works out what `add` needs of a whole stage, and sets `context` to that. */
    bool (*prepare)(vao_task *task, vao_tracer *tracer, const vao_options *options,
                    vao_measure *measure);
    /* `sums` has a reading for each layer. */
    void (*add)(const vao_measure *measure, const vao_probe *probe, vao_reading *sums);
    void (*finish)(float *values); /* null, or changes the means of one point */
    const void *context;
    const vao_beacon *beacons; /* `prepare` may set these too */
    size_t beacon_count;
};

extern const vao_measure vao_ambient_occlusion, vao_curvature, vao_thickness, vao_height, vao_sky,
    vao_bent_normal, vao_baked_light, vao_surface_color, vao_lamp_shadow;

static inline uint32_t vao_layer_count(const vao_measure *measure) {
    return measure->has_smooth_layer ? VAO_MAX_LAYERS : 1;
}

/* Keeps a scale within 24 stops of 1, so that single precision can hold its square. */
static inline float vao_bounded_scale(double scale) {
    return (float)fmin(fmax(scale, 0x1p-24), 0x1p24);
}

/* The scale of the differences that a viewer sees round a level, which is a value's mean over its
 * channels. Light spans orders of magnitude, and a display shows about its root, rolled off toward
 * white. So its scale is 1 over the slope of that curve. */
static inline float vao_scale_round(const vao_measure *measure, float level) {
    if (!measure->has_display_curve) {
        return measure->scale;
    }
    level = lesser(greater(level / measure->scale, 0), 100 * VAO_WHITE_LEVEL);
    return VAO_GRAY_SCALE * measure->scale * sqrtf(level + VAO_BLACK_LEVEL) *
           (1 + level / VAO_WHITE_LEVEL);
}

const vao_measure *vao_measure_of_map(vao_map map);

/* The options must have passed their checks. It needs `vao_measure_prepare` before `add`. */
vao_measure vao_measure_of(const vao_options *options);
bool vao_measure_prepare(vao_task *task, vao_tracer *tracer, const vao_options *options,
                         vao_measure *measure);

/* How far off casters count, even past a placement's distance. */
double vao_least_range(const vao_options *options);

/* The occlusion of each of the probe's rays. `room` may be used to hold it. */
const float *vao_occlusion_at(const vao_probe *probe, vao_sight *room);

/* Adds one value for each ray to a channel. It must be 0 for a ray that is not live. */
void vao_add_rays(const vao_probe *probe, const float values[VAO_FAN], uint32_t channel,
                  vao_reading *sums);

/* The same for a value that all the rays share. */
static inline void vao_add_to_all(const vao_probe *probe, float value, uint32_t channel,
                                  vao_reading *sums) {
    float rays = (float)vao_ray_count(probe->fan->live);
    sums->values[channel] += rays * value;
    sums->squares[channel] += rays * square(value);
}

#endif
