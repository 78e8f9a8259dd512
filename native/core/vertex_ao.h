/* Vertex AO: ambient occlusion for the corners of triangle meshes.
 *
 * The caller owns every array, input and output, and keeps it alive and unchanged until the call
 * returns or the job is released. A result depends on the input and the seed, never on the threads.
 */
#ifndef VERTEX_AO_H
#define VERTEX_AO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Triangles that are baked or stored in world space; those of an instanced mesh count once. */
#define VAO_MAX_TRIANGLES 200000000
#define VAO_MAX_RAYS 2e11
#define VAO_MAX_POINT_RAYS 65536
#define VAO_MAX_THREADS 1024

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

/* Scene ---------------------------------------------------------------------------------------- */

typedef enum { VAO_WRAP_REPEAT, VAO_WRAP_EXTEND, VAO_WRAP_CLIP, VAO_WRAP_MIRROR } vao_wrap;

/* A material's opacity: `factor` times the image's nearest texel. */
typedef struct {
    float factor;
    const uint8_t *image; /* optional; bottom row first, 255 is opaque */
    uint32_t width, height;
    vao_wrap wraps[2]; /* along u and along v */
} vao_alpha;

typedef struct {
    size_t vertex_count, corner_count, triangle_count, alpha_count;
    const float *positions;          /* 3 a vertex, finite */
    const uint32_t *corner_vertices; /* 1 a corner */
    const uint32_t *triangles;       /* 3 corners each, counter-clockwise from the front */
    const float *normals;            /* 3 a corner; needed to be baked */
    const vao_alpha *alphas;         /* none: the mesh is opaque */
    const uint32_t *triangle_alphas; /* 1 a triangle, if there are alphas */
    const float *uvs;                /* 2 a corner, if an alpha has an image */
} vao_mesh;

typedef enum {
    VAO_CASTS_NOBODY,
    VAO_CASTS_OWNER,    /* on placements with the same owner, itself included */
    VAO_CASTS_EVERYBODY /* and on those of other owners, except within its family */
} vao_casts;

/* Where a bake's results go. Every value is in [0, 1]. */
typedef struct {
    float *values;   /* 1 a corner; 1 is open */
    float *exposure; /* 1 a triangle; 0 where it lies inside other geometry */
    float *escape;   /* 1 a triangle; share of endless rays that miss its own mesh */
    bool *hidden;    /* 1; the whole mesh lies inside other geometry */
} vao_shading;

typedef struct {
    const vao_mesh *mesh; /* one of the scene's */
    double matrix[3][4];  /* to world space, for column vectors */
    vao_casts casts;
    uint32_t owner;  /* below the number of placements */
    uint32_t family; /* owners that share a family above 0 are levels of detail of one model */
    bool baked;
    bool per_vertex;     /* all corners of a vertex get one value */
    bool probed;         /* measure `escape`, which is otherwise 1 */
    vao_shading shading; /* needed if baked */
} vao_placement;

typedef struct {
    const vao_mesh *meshes;
    const vao_placement *placements;
    size_t mesh_count, placement_count;
} vao_scene;

/* Exact bounds of transformed points: the lowest corner, then the highest. NaN if any is not
 * finite, and inverted infinities if there are no points. */
void vao_bounds(const float *positions, size_t count, const double matrix[3][4],
                double bounds[2][3]);

/* Options -------------------------------------------------------------------------------------- */

typedef enum { VAO_METHOD_SURFACE, VAO_METHOD_VERTEX, VAO_METHOD_VIEWPOINT } vao_method;
typedef enum { VAO_QUALITY_NORMAL, VAO_QUALITY_DRAFT, VAO_QUALITY_HIGH } vao_quality;
typedef enum {
    VAO_PATTERN_COSINE,
    VAO_PATTERN_UNIFORM,
    VAO_PATTERN_GRID,
    VAO_PATTERN_CUBE
} vao_pattern;

typedef enum { VAO_SIMD_BEST, VAO_SIMD_PORTABLE, VAO_SIMD_AVX2, VAO_SIMD_AVX512 } vao_simd;

/* Both null for the C library's. Called from one thread at a time. */
typedef struct {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory);
    void *user;
} vao_allocator;

/* docs/settings.md gives the meaning of each. */
typedef struct {
    vao_method method;
    vao_quality quality;
    vao_pattern pattern;
    double distance, offset; /* 0: automatic */
    double falloff, spread, min_elevation;
    uint32_t rays; /* 0: from the quality */
    uint32_t azimuth_rays, elevation_rays, cube_side;
    uint32_t views; /* 0: from the quality */
    uint32_t resolution;
    uint32_t seed;
    uint32_t threads; /* 0: all cores */
    bool ground;
    vao_allocator allocator;
    const struct vao_capturer *capturer; /* null, except to draw method VIEWPOINT on a GPU */
    /* For tests and benchmarks: the highest instructions to use, and no tracer but Embree. */
    vao_simd simd;
    bool embree_only;
} vao_options;

vao_options vao_default_options(void);

/* Jobs: start, poll or cancel, wait, release --------------------------------------------------- */

typedef enum {
    VAO_STEP_STAGE,
    VAO_STEP_WELD,
    VAO_STEP_BUILD,
    VAO_STEP_TRACE,
    VAO_STEP_FIT,
    VAO_STEP_COUNT
} vao_step;

typedef struct {
    uint64_t rays;
    double seconds[VAO_STEP_COUNT];
} vao_statistics;

typedef struct vao_job vao_job;

/* Checks the input and bakes it on new threads. `*job` is null unless the outcome is VAO_OK. */
vao_outcome vao_job_start(const vao_scene *scene, const vao_options *options, vao_job **job);

/* These five are safe from any thread. */
float vao_job_progress(vao_job *job);
bool vao_job_done(vao_job *job);
/* The same after a wait of a twentieth of a second at most. */
bool vao_job_done_soon(vao_job *job);
void vao_job_cancel(vao_job *job);
/* The shadings hold a result only if the outcome is VAO_OK. `statistics` is optional. */
vao_outcome vao_job_wait(vao_job *job, vao_statistics *statistics);

/* Cancels the job if it still runs, and waits for its threads. Accepts null. */
void vao_job_release(vao_job *job);

/* Modifiers ------------------------------------------------------------------------------------ */

/* Where the corners of a shown mesh came from. With no `faces` and `rest`, its positions stand in.
 */
typedef struct {
    const vao_mesh *source; /* with normals, and its triangles in the order of its faces */
    size_t face_count;
    const uint32_t *face_starts; /* each face's first corner, and then the number of corners */
    const int32_t *faces;        /* 1 a shown corner: its source face, or -1 to leave it out */
    const float *rest;           /* 3 a shown corner: its place on the source */
} vao_origin;

/* Where a transfer's results go. A source vertex that is shown as one point lands there, with the
 * normals that it is shown with. Any other stays as it is. */
typedef struct {
    float *values;    /* 1 a source corner */
    float *positions; /* 3 a source vertex, as landed */
    float *normals;   /* 3 a source corner, likewise */
    bool copies;      /* the source shows more than once */
} vao_carried;

/* Finds the source values that, once interpolated as the origin tells, come closest to the shading
 * of `shown`. Here and below, only the options' threads and allocator count. */
vao_outcome vao_transfer(const vao_origin *origin, const vao_placement *shown,
                         const vao_options *options, vao_carried *carried);

/* Numbers the corners of the baked placements, in order. Those that a bake gives one value get one
 * number. */
vao_outcome vao_weld_corners(const vao_scene *scene, const vao_options *options, uint32_t *numbers);

/* Inspection ----------------------------------------------------------------------------------- */

/* The rays that a bake casts for one corner of a baked placement, in world space. */
typedef struct {
    uint32_t placement, corner;
    float *normal;     /* 3 */
    double *origins;   /* 3 a ray */
    float *directions; /* 3 a ray */
    float *lengths;    /* 1 a ray: to what stops it, or infinite */
} vao_pick;

/* Rays that each pick must have room for; 0 if the options are not valid. */
size_t vao_pick_ray_count(const vao_options *options);

vao_outcome vao_trace_picks(const vao_scene *scene, const vao_options *options,
                            const vao_pick *picks, size_t pick_count);

#endif
