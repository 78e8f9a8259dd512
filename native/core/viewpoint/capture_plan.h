/* What method VIEWPOINT draws, laid out for the CPU's rasteriser and for a GPU alike.
 *
 * A capture is an orthographic depth image. A view votes on each point that faces it, and the
 * point's value is the fraction of those views in whose captures nothing lies in front of it.
 */
#ifndef VAO_CAPTURE_PLAN_H
#define VAO_CAPTURE_PLAN_H

#include "vertex_ao.h"

enum {
    VAO_PACK = 16,             /* triangles or points stored side by side, one in each SIMD lane */
    VAO_DITHER_PATTERNS = 1024 /* see `vao_alpha_triangle` */
};

/* Two opposite views. The rows point right, up, and toward the upper view's eye. */
typedef struct {
    float rows[3][3];
} vao_view_axis;

/* Half the number of views, rounded up; 0 if the options are not valid. */
size_t vao_view_axis_count(const vao_options *options);
vao_view_axis vao_view_axis_at(size_t index, size_t count);

/* Lanes that are left over in a pack hold zeros. */
typedef struct {
    float corners[3][3][VAO_PACK]; /* by corner, then coordinate */
} vao_triangle_pack;

typedef struct {
    float positions[3][VAO_PACK], normals[3][VAO_PACK];
    float insets[3][VAO_PACK]; /* in texels: a step clear of the faces and walls round it */
    float families[VAO_PACK];
} vao_point_pack;

/* Transparency is dithered over the views. A dither pattern has one threshold for each axis, and a
 * see-through triangle is drawn where its opacity is above that threshold. One pane is exact.
 * Panes that overlap are out by about 0.02 at 256 views, and by half that at 1024. */
typedef struct {
    float uvs[3][2];
    float dither; /* the number of its pattern */
} vao_alpha_triangle;

typedef struct {
    float rows[3][4];
    float centre[3], radius; /* a sphere round the transformed batch */
    float family;
    float dither; /* added to that of each triangle, modulo VAO_DITHER_PATTERNS */
} vao_instance;

/* Triangles of one opacity, which one draw call covers for all their instances. */
typedef struct {
    const vao_triangle_pack *packs;
    const vao_instance *instances;
    size_t pack_count, instance_count;
    const vao_alpha_triangle *alpha_triangles; /* one per lane; null if the batch is opaque */
    const vao_alpha *alpha;
    uint32_t placement, material; /* where in the scene that alpha is */
} vao_batch;

/* Casters that are drawn into one capture, which is a square round `centre`. */
typedef struct {
    float centre[3], texel; /* `texel` is the side of one texel, in stage space */
    float lift;             /* in texels: the least that a point is moved along its normal */
    const vao_batch *batches;
    size_t batch_count;
    size_t first_pack, pack_count; /* the points that it shades */
} vao_capture_layer;

/* The first layer shades all points, except that a family above 0 does not shade its members. The
 * other layers divide the points among them, and each shades only those. */
typedef struct {
    const vao_view_axis *axes;
    const vao_capture_layer *layers;
    const vao_point_pack *points;
    size_t axis_count, layer_count, pack_count;
    const float *thresholds; /* VAO_DITHER_PATTERNS an axis; null if all is opaque */
    uint32_t resolution;
    float min_cosine; /* a view votes on a point if its cosine with the normal is above this */
    bool ground;      /* the lower views see nothing */
    bool families;    /* the first layer holds a family that some point belongs to */
} vao_capture_plan;

/* Draws the captures in the rasteriser's place, and must outlive the job. `capture` is called once,
 * on the job's thread, and fills each lane's visibility: the fraction of its views that see the
 * point. It returns false to cancel the job. */
typedef struct vao_capturer {
    bool (*capture)(void *user, const vao_capture_plan *plan, float *visibility);
    void *user;
} vao_capturer;

#endif
