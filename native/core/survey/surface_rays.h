/* The rays that method SURFACE casts: an endless, well-spread sequence of samples on a triangle. */
#ifndef VAO_SURFACE_RAYS_H
#define VAO_SURFACE_RAYS_H

#include "geometry/curve.h"
#include "trace/patterns.h"

/* No barycentric coordinate of a sample is less than this, so that no origin lies in a wall that
 * meets an edge.
 */
#define VAO_SAMPLE_MARGIN 0.0005F

typedef struct {
    const vao_stage *stage;
    const vao_directions *sequence;
    uint32_t seed, sample_fans;
    vec3 reference;  /* in a mesh's space: the direction that fans are laid out from */
    vao_curve curve; /* empty until `vao_stagger_fans` */
} vao_surface_rays;

/* How one triangle's samples are spread over it. */
typedef struct {
    uint32_t bits;
    uint32_t first_fan; /* where it starts in the sequence of fans */
    int apex;           /* the corner opposite the shortest edge */
} vao_scatter;

/* A triangle, ready to be sampled. */
typedef struct {
    const vao_part *part;
    vao_scatter scatter;
    vec3 points[3];
    vao_frame frame; /* its z is the normal of the side that is baked */
    float area, lift;
    bool usable; /* false if the triangle has neither area nor normals */
} vao_facet;

static inline uint32_t vao_sample_fans(const vao_options *options) {
    return options->rays ? (options->rays + VAO_FAN - 1) / VAO_FAN : 1;
}

bool vao_surface_rays_open(vao_task *task, const vao_stage *stage, const vao_options *options,
                           vao_surface_rays *rays);

/* Gives baked triangles that lie close together fans that complement one another. Their errors then
 * cancel when the fit averages them, far faster than random ones would. */
bool vao_stagger_fans(vao_task *task, vao_surface_rays *rays);

/* For random numbers: a hash of where a triangle of the part's mesh lies in it. So neither another
 * triangle nor the order of the vertices changes its samples. */
uint32_t vao_triangle_key(const vao_part *part, size_t triangle);

/* Returns a baked triangle of the stage. The fans must have been staggered. */
vao_facet vao_facet_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle);
/* Returns either side of a triangle of any part's mesh. */
vao_facet vao_mesh_facet(const vao_surface_rays *rays, const vao_part *part, size_t triangle,
                         bool back);

/* Moves a facet to other points in its plane. Each series has other samples. */
void vao_narrow_facet(vao_facet *facet, const vec3 points[3], uint32_t series);

/* A sample's barycentric position: a Kronecker sequence, whose golden-ratio axis runs along a thin
 * triangle. */
static inline void vao_place_sample(vao_scatter scatter, uint32_t sample, float barycentric[3]) {
    const float margin = VAO_SAMPLE_MARGIN;
    float from_apex = sqrtf(fraction(scatter.bits + sample * 0x9E3779B9U));
    float across = fraction(scatter.bits * 0x2C1B3C6DU + sample * 0x6A09E667U);
    barycentric[scatter.apex] = margin + (1 - 3 * margin) * (1 - from_apex);
    barycentric[(scatter.apex + 1) % 3] = margin + (1 - 3 * margin) * from_apex * across;
    barycentric[(scatter.apex + 2) % 3] = margin + (1 - 3 * margin) * from_apex * (1 - across);
}

/* Sets up fan `number` of the triangle's sequence, at these barycentric coordinates. Returns its
 * directions round +Z. A sample has `sample_fans` numbers in a row. */
const vao_directions *vao_surface_fan(const vao_surface_rays *rays, const vao_facet *facet,
                                      const float barycentric[3], uint32_t number, vao_fan *fan);

/* Sets up the first fan of a sample. */
void vao_sample_fan(const vao_surface_rays *rays, const vao_facet *facet, uint32_t sample,
                    vao_fan *fan);

#endif
