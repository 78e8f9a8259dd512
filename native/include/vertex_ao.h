/* Vertex AO: bakes ambient occlusion and other maps to the corners of triangle meshes.
 *
 * Describe a scene, start a job on it, and wait for the job. tests/example/bake.c does just that.
 *
 * The caller owns every array, input and output, and keeps it alive and unchanged until the call
 * returns or the job is released. A result depends on the input and the seed, never on the threads.
 * Buffer sizes are given in elements of the buffer's type.
 */
#ifndef VERTEX_AO_H
#define VERTEX_AO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rises whenever a declaration in this header changes. */
#define VAO_API_VERSION 9

/* Triangles that are baked or stored in world space; those of an instanced mesh count once. */
#define VAO_MAX_TRIANGLES 200000000
#define VAO_MAX_RAYS 2e11
#define VAO_MAX_CHANNELS 4
#define VAO_MAX_EMISSIVE_TRIANGLES 5000000
#define VAO_MAX_BOUNCES 8
#define VAO_MAX_LINK_SETS 64
/* A distance from here on has no limit. */
#define VAO_UNLIMITED 1e30

#ifdef __cplusplus
extern "C" {
#endif

/* The release that the library was built from, such as "0.1.0". */
const char *vao_version(void);

typedef enum {
    VAO_OK,
    VAO_CANCELLED,
    VAO_INVALID,   /* the input breaks a rule of this header */
    VAO_TOO_LARGE, /* the input is past one of the limits above */
    VAO_NO_MEMORY,
    VAO_SYSTEM_FAILURE /* Embree or the operating system refused */
} vao_status;

typedef struct {
    vao_status status;
    char message[200]; /* names the cause; empty with VAO_OK */
} vao_outcome;

/* Meshes --------------------------------------------------------------------------------------- */

/* What an image shows outside the unit square. With CLIP it is clear there. */
typedef enum { VAO_WRAP_REPEAT, VAO_WRAP_EXTEND, VAO_WRAP_CLIP, VAO_WRAP_MIRROR } vao_wrap;

/* How much light a surface stops: `factor` times the image's nearest texel. */
typedef struct {
    float factor;
    const uint8_t *image; /* width * height, or null. The bottom row is first, and 255 is opaque. */
    uint32_t width, height;
    vao_wrap wraps[2]; /* along u and along v */
} vao_alpha;

typedef struct {
    vao_alpha alpha;
    bool culled; /* a viewer sees its faces from the front only */
    bool thin; /* its faces have no inside, so they bury nothing. A bake finds most cards itself. */
} vao_material;

#define VAO_TABLE_COLORS 768

/* Linear red, green and blue from an image. A plain colour is an image of one texel. */
typedef struct {
    const float *image; /* 3 * width * height, finite. The bottom row is first. */
    uint32_t width, height;
    vao_wrap wraps[2];
    /* Only a `vao_coloring` may use the rest. */
    bool smooth; /* the four texels round a spot are blended, where otherwise the nearest counts */
    /* Null, or 3 * width * height bytes that stand for the texels, in a quarter of the memory.
     * `image` then has VAO_TABLE_COLORS: what each level of red, of green and of blue adds. */
    const uint8_t *levels;
} vao_color;

/* A colour at each spot of a mesh. All zeros stand for none. */
typedef struct {
    size_t slot_count;
    const vao_color *slots;
    const uint32_t *triangle_slots; /* triangle_count indices of those */
    const float *uvs;               /* 2 * corner_count, if an image has more than one texel */
    const float *tints;             /* 3 * corner_count to multiply by, or null */
} vao_coloring;

/* Triangles in their own space. A corner is one face's use of a vertex, and results are given for
 * corners. A mesh with no such distinction has one corner for each vertex. */
typedef struct {
    size_t vertex_count, corner_count, triangle_count, material_count;
    /* 3 * vertex_count finite coordinates. A vertex that no triangle uses has no effect. */
    const float *positions;
    /* corner_count indices of vertices. */
    const uint32_t *corner_vertices;
    /* 3 * triangle_count indices of corners, counter-clockwise from the front. */
    const uint32_t *triangles;
    /* 3 * corner_count, of any length, or null for smooth shading. Corners at one position with one
     * normal get one value. */
    const float *normals;
    /* material_count. With none, the mesh is opaque and seen from both sides. */
    const vao_material *materials;
    /* triangle_count indices of materials, if there are any. */
    const uint32_t *triangle_slots;
    /* 2 * corner_count, if a material has an image. */
    const float *uvs;
    /* 3 * corner_count, or null. Corners get one value only if their keys are the same, so values
     * may step at the border of a material or at a UV seam. Keys are linear along an edge. */
    const float *seam_keys;
    /* The rest counts for light, shadows and the base colour. The alpha splits the light. Of
     * the part that is stopped, `base_color` is scattered back (none: 0.8) and `translucency` is
     * scattered out of the other side (none: 0). The other part goes straight on, times
     * `transmittance` (none: 1). The emission is the radiance of both sides, times the alpha. */
    vao_coloring base_color, emission, translucency, transmittance;
} vao_mesh;

/* Fills 3 * corner_count numbers in each: the mean base colour and the mean emission round each
 * corner, on its own faces and whatever their alpha. */
vao_outcome vao_corner_colors(const vao_mesh *mesh, float *base_colors, float *emissions);

/* Exact bounds of a mesh's triangles in world space: the lowest corner, then the highest. They are
 * NaN if a coordinate is not finite, and inverted infinities if there are no triangles. */
vao_outcome vao_bounds(const vao_mesh *mesh, const double matrix[3][4], double bounds[2][3]);

/* Fills material_count flags: whether each material is culled and its triangles may face inward, as
 * those of a toon outline shell or of a room do. */
vao_outcome vao_find_inward_materials(const vao_mesh *mesh, bool *inward);

/* The mesh that modifiers made a baked mesh from. A bake then finds the values of the source's
 * corners that come closest to its result once the modifiers have interpolated them. */
typedef struct {
    /* With normals, and with its triangles in the order of its faces. */
    const vao_mesh *source;
    size_t face_count;
    /* face_count + 1: each face's first corner, and then the source's corner_count. */
    const uint32_t *face_starts;
    /* For each corner of the baked mesh, its source face, or -1 to leave it out. */
    const int32_t *faces;
    /* 3 for each corner of the baked mesh: its place on the source. If this and `faces` are null,
     * the two meshes are matched by distance. */
    const float *rest;
} vao_origin;

/* Scenes --------------------------------------------------------------------------------------- */

typedef enum {
    VAO_CASTS_NOBODY,
    VAO_CASTS_OWNER,    /* on placements with the same owner, itself included */
    VAO_CASTS_EVERYBODY /* and on those of other owners, except within its family */
} vao_casts;

/* Light linking. Each placement is in one set of receivers and one set of blockers, and a lamp or
 * an emissive placement has a bit for each set that it ignores. All zeros link everything. */
typedef struct {
    uint64_t excluded_receivers; /* it gives them no direct light */
    uint64_t excluded_blockers;  /* its shadow rays pass through them */
} vao_light_links;

/* What a bake found out about a placement. */
typedef struct {
    double distance;   /* how far its rays went, if it is baked */
    bool outline;      /* some of it is a toon outline shell, and cast nothing */
    bool turned;       /* some of it is inside out, and was baked from the back */
    bool turned_cards; /* some of its cards were, since that side is more open */
    bool hidden;       /* all of it lies inside other geometry */
    bool overlapped;   /* much of it lies inside other baked placements */
    bool copies;       /* the source of its origin shows more than once, with one set of values */
    bool differs;      /* its result is shared, and some of the users would look different alone */
    bool coarse;       /* method SURFACE found that its triangles are too large for its shade */
} vao_findings;

/* Where the results of a baked placement go. The triangles are those of the placement's mesh. */
typedef struct {
    /* vao_channel_count * corner_count, corner by corner. With an origin, the corners are the
     * source's. For ambient occlusion, 1 is open and 0 is closed. */
    float *values;
    /* triangle_count, from 1 in the open to 0 inside other geometry. Method SURFACE measures it
     * for a map that needs rays. Otherwise it is 1, unless the placement is probed. */
    float *exposure;
    /* triangle_count: the RMS difference that is left between the interpolated values and the
     * truth, over what is exposed. Only method SURFACE measures it; the others leave 0. */
    float *errors;
    /* triangle_count: for a probed placement, the fraction of endless rays that miss its own mesh,
     * and otherwise 1. */
    float *escape;
} vao_shading;

/* The triangles that a bake adds to a placement's mesh. The surface stays the same. New vertices
 * and corners are numbered on from the mesh's own. The job owns the output, until it is released.
 */
typedef struct {
    /* Input. Triangles may be cut across an edge of the mesh only if it lies in a plane, and these
     * numbers go on linearly over it: attribute_count for each corner, such as UVs and normals. */
    size_t attribute_count;
    const float *attributes;
    const bool *creased; /* the mesh's vertex_count, or null. An edge between two of these stays. */
    const bool *wanted;  /* the mesh's triangle_count, or null for all: where detail is of use */

    /* Output. All is 0 or null if the option `detail` is off. */
    size_t vertex_count, corner_count, triangle_count;
    float *positions; /* 3 * vertex_count */
    uint32_t
        *vertex_edges; /* 2 * vertex_count: the ends of the edge that it is on, or UINT32_MAX */
    uint32_t *corner_vertices; /* corner_count */
    uint32_t *corner_sources;  /* 3 * corner_count: the mesh's corners that it lies between */
    float *corner_weights;     /* 3 * corner_count: of those, with a sum of 1 */
    float *values;             /* vao_channel_count * corner_count */
    uint32_t *triangles;       /* 3 * triangle_count corners */
    uint32_t
        *triangle_sources; /* triangle_count: a triangle of the mesh that it lies in or beside */
    bool *replaced;        /* the mesh's triangle_count; may be null if none is new */
} vao_detail;

/* A mesh in the world. */
typedef struct {
    const vao_mesh *mesh; /* one of the scene's */
    double matrix[3][4];  /* to world space, for column vectors */
    vao_casts casts;
    uint32_t owner;    /* the object that it is part of; below the number of placements */
    uint32_t family;   /* owners that share a family above 0 are levels of detail of one model */
    bool always_casts; /* it is never taken for a toon outline shell */
    vao_findings *findings; /* 1, or null */

    /* These count for a map that needs lamps, and follow the ray visibility of Cycles. */
    bool shadowless;          /* it blocks no lamp, no emitter and no sun in the world's image */
    bool hidden_from_diffuse; /* it neither reflects nor emits, and blocks only those */
    uint32_t receiver_set, blocker_set; /* below VAO_MAX_LINK_SETS */
    vao_light_links links;              /* of its emission */

    bool baked;               /* the rest counts only if this is set */
    bool per_vertex;          /* all corners of a vertex get one value */
    bool probed;              /* see vao_shading; an origin implies it */
    const vao_origin *origin; /* 1, or null */
    /* vao_channel_count * the mesh's corner_count, or null. A corner keeps these values unless its
     * first is NaN, and so do the corners that share a value with it. To bake a part again without
     * a seam, bake its neighbours too and pin them: method SURFACE casts no rays from those. */
    const float *pinned;
    /* If it is baked again without the others: the lowest and the highest z of them all, so that
     * the ground and VAO_MAP_HEIGHT stay as they were. It counts only if the first is the lower. */
    double heights[2];
    /* Baked placements with the same number above 0 are users of one result, as linked duplicates
     * are. It goes to the shading of the first, whose triangles are measured in that user, and the
     * others need no shading. The number is at most that of the placements. */
    uint32_t result_id;
    /* 1, or null for a mesh that must stay as it is. It cannot go with an origin, or with a result
     * that has other users. Within the budget, its borders get the vertices of pinned neighbours
     * and of a tile's repeats. */
    vao_detail *detail;
    vao_shading shading;
} vao_placement;

typedef struct {
    const vao_mesh *meshes;          /* mesh_count */
    const vao_placement *placements; /* placement_count */
    size_t mesh_count, placement_count;
} vao_scene;

/* Lighting ------------------------------------------------------------------------------------- */

typedef enum {
    VAO_LAMP_SUN,
    VAO_LAMP_POINT,
    VAO_LAMP_SPOT,
    VAO_LAMP_RECTANGLE,
    VAO_LAMP_ELLIPSE
} vao_lamp_kind;

/* How a lamp's light falls with the distance d: as 1 / d^2, as 1 / d, or not at all. */
typedef enum { VAO_FALLOFF_QUADRATIC, VAO_FALLOFF_LINEAR, VAO_FALLOFF_CONSTANT } vao_falloff;

/* It shines along its own -Z. A rectangle or an ellipse is 1 wide along its X and its Y. */
typedef struct {
    vao_lamp_kind kind;
    double matrix[3][4];
    float color[3]; /* times the watts, as Cycles counts them; for a sun, the irradiance */
    double radius;  /* of a point or a spot */
    double angle;   /* in radians: across a sun, a spot's cone, or the spread of a flat lamp */
    double blend;   /* the fraction of a spot's cone that fades */
    bool solid;     /* a point or a spot is a ball, and not a disc that faces each receiver */
    bool shadowless;
    vao_light_links links;
    /* The rest does not count for a sun. The profile is a factor on the colour, by the direction in
     * which the light leaves, or no image for 1. It is laid out as the world's image is, along the
     * lamp's own axes without their scale. */
    vao_color profile;
    vao_falloff falloff; /* every kind gives the same light at a distance of 1 */
    double smoothing;    /* the light at a distance d is multiplied by d^2 / (smoothing + d^2) */
    double range;        /* and by 1 - (d / range)^4, if it has no size; 0 for no end */
} vao_lamp;

typedef struct {
    const vao_lamp *lamps;
    size_t lamp_count;
    /* The radiance from each direction, or no image for black. The rows go from -Z up to +Z. The
     * columns start at -X and pass +Y, +X and -Y. */
    vao_color world;
    /* 3 * camera_count coordinates. If all stand indoors, little detail is spent outdoors. */
    const double *cameras;
    size_t camera_count;
} vao_lighting;

/* Options -------------------------------------------------------------------------------------- */

/* What is measured. docs/maps.md defines each. */
typedef enum {
    VAO_MAP_AO,
    VAO_MAP_CURVATURE,
    VAO_MAP_THICKNESS,
    VAO_MAP_HEIGHT,
    VAO_MAP_SKY,
    VAO_MAP_BENT_NORMAL,
    VAO_MAP_LIGHT,
    VAO_MAP_BASE_COLOR,
    VAO_MAP_SHADOW,
    VAO_MAP_COUNT
} vao_map;

typedef struct {
    const char *name; /* as in the settings, such as "AO" */
    uint32_t channels;
    float neutral;      /* the value that a strength of 0 leaves */
    bool is_shade;      /* it tells how much light arrives, and is made to multiply a colour */
    bool uses_distance; /* its values depend on the option `distance` */
    bool endless;       /* its rays have no limit, so all in the scene counts */
    bool needs_lamps;   /* it reads the lamps of the option `lighting` */
    bool is_light;      /* it also reads the world, `light_pass`, `bounces` and `exposure` */
    bool is_intrinsic; /* it tells of the surface itself, so a placement need cast only on its owner
                        */
    bool needs_rays;   /* without rays, it follows from the baked surface alone */
    bool packs;        /* it can be one channel of a packed bake */
    bool from_views;   /* method VIEWPOINT can bake it */
} vao_map_traits;

/* The name is null for a map that does not exist. */
vao_map_traits vao_traits_of_map(vao_map map);

/* One channel of a bake that measures several maps at once. */
typedef struct {
    vao_map map;     /* one with the trait `packs` */
    double distance; /* 0: that of the options, or for curvature an eighth of it */
} vao_packed_map;

/* Direct light comes straight from a lamp, the world or an emitter. Indirect light has bounced. */
typedef enum { VAO_PASS_ALL, VAO_PASS_DIRECT, VAO_PASS_INDIRECT } vao_light_pass;

typedef enum { VAO_METHOD_SURFACE, VAO_METHOD_VERTEX, VAO_METHOD_VIEWPOINT } vao_method;
typedef enum { VAO_QUALITY_NORMAL, VAO_QUALITY_DRAFT, VAO_QUALITY_HIGH } vao_quality;
typedef enum {
    VAO_PATTERN_COSINE,
    VAO_PATTERN_UNIFORM,
    VAO_PATTERN_GRID,
    VAO_PATTERN_CUBE
} vao_pattern;

typedef enum { VAO_SIDES_AUTO, VAO_SIDES_FRONT } vao_sides;

/* How the users of one result are combined. */
typedef enum {
    VAO_SHARED_COMMON, /* the shade that all have, with one value wherever they meet */
    VAO_SHARED_AVERAGE
} vao_shared;

typedef enum {
    VAO_DETAIL_NONE,
    VAO_DETAIL_AUTO,  /* until the shade looks right: at most as many again, and this many more */
    VAO_DETAIL_BUDGET /* at most `detail_triangles` in all */
} vao_detail_mode;
#define VAO_AUTO_EXTRA_TRIANGLES 4000

typedef enum { VAO_SIMD_BEST, VAO_SIMD_PORTABLE, VAO_SIMD_AVX2, VAO_SIMD_AVX512 } vao_simd;

/* With both null, memory comes from the C library. They are called from one thread at a time. */
typedef struct {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory);
    void *user;
} vao_allocator;

/* docs/settings.md gives the meaning of each, and its useful range. The library refuses only what
 * it cannot compute, and ignores an option that the method does not use. */
typedef struct {
    vao_map map;
    uint32_t pack_count; /* above 0, so many of `pack` are baked in place of `map` */
    vao_packed_map pack[VAO_MAX_CHANNELS];
    vao_lighting lighting;
    vao_light_pass light_pass;
    uint32_t bounces;
    /* The light will be shown times 2 to this power. That tells which errors can be seen, and the
     * values are not multiplied by it. */
    double exposure;
    vao_method method;
    vao_quality quality;
    vao_pattern pattern;
    vao_sides sides;
    double distance, offset; /* 0: automatic */
    double falloff, spread, min_elevation;
    uint32_t rays; /* 0: from the quality */
    uint32_t azimuth_rays, elevation_rays, cube_side;
    uint32_t views; /* 0: from the quality */
    uint32_t resolution;
    uint32_t seed;
    uint32_t threads; /* 0: all cores */
    bool ground;
    bool distance_per_owner; /* each owner gets an automatic distance of its own */
    bool survey_only; /* the job stops once it has the findings of distance, outlines and sides */
    vao_shared shared;
    vao_detail_mode detail;
    uint32_t detail_triangles;
    bool tile[3];
    double tile_size[3]; /* 0: that of the baked faces */
    vao_allocator allocator;
    const struct vao_capturer *capturer; /* null, except to draw method VIEWPOINT on a GPU */
    /* For tests and benchmarks: the highest instructions to use, and no tracer but Embree. */
    vao_simd simd;
    bool embree_only;
} vao_options;

vao_options vao_default_options(void);

/* The numbers that a bake gives for each corner, up to VAO_MAX_CHANNELS; 0 for invalid maps. */
uint32_t vao_channel_count(const vao_options *options);

/* Jobs: start, poll or cancel, wait, release --------------------------------------------------- */

typedef enum {
    VAO_STEP_SURVEY,
    VAO_STEP_STAGE,
    VAO_STEP_WELD,
    VAO_STEP_BUILD,
    VAO_STEP_TRACE,
    VAO_STEP_REFINE,
    VAO_STEP_FIT,
    VAO_STEP_CARRY,
    VAO_STEP_COUNT
} vao_step;

typedef struct {
    uint64_t rays;
    uint32_t welds, tracers; /* how many meshes were welded, and how many tracers were built */
    double seconds[VAO_STEP_COUNT];
    /* The part of those that more threads could not shorten. Exact for a job with one thread. */
    double serial_seconds[VAO_STEP_COUNT];
} vao_statistics;

typedef struct vao_job vao_job;

/* Checks the input and bakes it on new threads. `*job` is null unless the outcome is VAO_OK. */
vao_outcome vao_job_start(const vao_scene *scene, const vao_options *options, vao_job **job);

/* These five are safe from any thread. The progress runs from 0 to 1 and never falls. */
float vao_job_progress(vao_job *job);
bool vao_job_done(vao_job *job);
/* The same after a wait of a twentieth of a second at most. */
bool vao_job_done_soon(vao_job *job);
void vao_job_cancel(vao_job *job);
/* The shadings and findings hold a result only if the outcome is VAO_OK. `statistics` may be null.
 */
vao_outcome vao_job_wait(vao_job *job, vao_statistics *statistics);

/* Cancels the job if it still runs, and waits for its threads. Accepts null. */
void vao_job_release(vao_job *job);

/* Single steps of a job, which return when they are done --------------------------------------- */

/* Bounds round all that the rays of a bake can reach, laid out as in vao_bounds. It reads only the
 * baked placements, so that a caller need not prepare the casters that lie outside. */
vao_outcome vao_reach_bounds(const vao_scene *scene, const vao_options *options,
                             double bounds[2][3]);

/* Carries a result back to the source of the placement's origin. Here its shading is input, with
 * values for the corners of its own mesh. `source_values` is laid out like those, for the source.
 */
vao_outcome vao_carry_back(const vao_placement *shown, const vao_options *options,
                           float *source_values);

/* Blurs channels * corner_count values in place, by an amount from 0 to 1. It changes none on a
 * crease or an open border, and carries none across one. NaN stands for no value, and stays.
 * `scale` is the value that shows as white, by which it tells a hard edge from noise. */
vao_outcome vao_smooth(const vao_mesh *mesh, uint32_t channels, double amount, double scale,
                       float *values);

/* For each query, the sum modulo 2^64 of the terms of the boxes that lie within its distance. With
 * checksums as terms, a sum tells whether anything within reach of a baked placement has changed.
 * A box or a query is 6 finite numbers, laid out as in vao_bounds. */
vao_outcome vao_sum_within_reach(const double *boxes, const uint64_t *terms, size_t box_count,
                                 const double *queries, const double *distances, size_t query_count,
                                 uint64_t *sums);

/* Fills triangle_count flags: whether the triangle's box in world space lies within `distance` of
 * one of the boxes. */
vao_outcome vao_find_near_triangles(const vao_mesh *mesh, const double matrix[3][4],
                                    const double *boxes, size_t box_count, double distance,
                                    bool *near_flags);

/* The rays that a bake casts for one corner of a baked placement, in world space. */
typedef struct {
    uint32_t placement, corner;
    float *normal;     /* 3 */
    double *origins;   /* 3 * vao_pick_ray_count, as is the next */
    float *directions; /* unit vectors */
    float *lengths;    /* vao_pick_ray_count: to what stops each ray, or infinite */
    /* 2 * vao_pick_ray_count: the placement and the triangle that stop each ray, or UINT32_MAX
     * twice if nothing or the ground does. */
    uint32_t *surfaces;
} vao_pick;

/* Rays that each pick must have room for; 0 if the options are not valid. */
size_t vao_pick_ray_count(const vao_options *options);

vao_outcome vao_trace_picks(const vao_scene *scene, const vao_options *options,
                            const vao_pick *picks, size_t pick_count);

#ifdef __cplusplus
}
#endif

#endif
