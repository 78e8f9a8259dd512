/* The one rule for what a ray meets, which our tree and Embree both follow.
 *
 * 1. A sibling level of detail and a clear texel are not there.
 * 2. Surfaces that lie within a tolerance of each other along the ray coincide, and count once. Of
 *    those, the most opaque stands for all; then a front before a back; then the lowest placement,
 *    and the lowest triangle.
 * 3. The ray crosses what is left, nearest first, until next to no light remains.
 *
 * Rays of light have a filter, which takes away the surfaces that they ignore. A clear surface that
 * tints light is crossed, and stops nothing.
 *
 * A tracer finds candidates in any order, and offers them to a query. It may instead enter an
 * opaque surface straight into `ends`, if the query does not ask what was hit.
 */
#ifndef VAO_HITS_H
#define VAO_HITS_H

#include "base/grouping.h"
#include "fan.h"
#include "geometry/stage.h"

/* The part of the tolerance that grows with the distance. */
#define VAO_RELATIVE_TOLERANCE 2e-5F
/* A ray with less light than this left is stopped. */
#define VAO_LAST_LIGHT 0.002F
#define VAO_NO_PART UINT32_MAX

/* A ray that crosses more surfaces than this goes on in another query. */
enum { VAO_MOST_CROSSINGS = 20 };

typedef struct {
    uint32_t part;     /* of the stage, or VAO_NO_PART for the ground */
    uint32_t triangle; /* of that part's mesh */
} vao_surface;

typedef struct {
    float distance, opacity;
    vao_surface surface;
    bool back;    /* the inside of an opaque surface */
    bool overlay; /* its material is thin, or not opaque all over */
} vao_crossing;

typedef struct {
    bool diffuse;                        /* they are diffuse rays, and not shadow rays */
    uint64_t excluded_blockers[VAO_FAN]; /* as in `vao_light_links` */
    bool removes;        /* the tracer sets this if it may take away an opaque surface */
    vec3 tints[VAO_FAN]; /* output: the product of the transmittances that each ray has crossed */
} vao_light_filter;

typedef struct {
    /* How far each ray still needs to look. An opaque surface that a tracer enters here has its
     * last bit set if it is a back, which then lies a tolerance farther off. Below 0, the ray is
     * over. */
    alignas(64) float ends[VAO_FAN];
    float limits[VAO_FAN]; /* what `ends` would be without such a surface */
    const vao_stage *stage;
    const vao_placement *viewer;
    const vao_fan *fan;
    vao_light_filter *filter; /* null for none */
    float tolerance;          /* at the origin */
    bool identifies;          /* every candidate must be offered */
    bool solid;               /* whatever is not clear counts as opaque */
    uint32_t crossed;         /* the rays that have crossings */
    uint32_t counts[VAO_FAN];
    vao_crossing crossings[VAO_FAN][VAO_MOST_CROSSINGS]; /* nearest first */
} vao_query;

/* A ray is stopped by an opaque surface, or once next to no light is left. */
typedef struct {
    alignas(64) float occlusion[VAO_FAN]; /* 0 to 1, and 0 for a ray that is not live */
    float distance[VAO_FAN];              /* for a stopped ray */
    vao_surface surfaces[VAO_FAN];        /* likewise, and only if they were asked for */
    uint32_t stopped;
    uint32_t crossed; /* met a surface that lets light through */
    uint32_t back;    /* stopped by the back of an opaque surface */
    /* How far off the first ray meets an overlay; infinite for none. */
    float first_crossing;
} vao_sight;

/* Sorts the parts that cast into layers. A viewer sees two: the one that has its owner's number,
 * and the common one, whose number is that of the scene's placements. */
bool vao_group_layers(vao_task *task, const vao_stage *stage, vao_groups *layers);

static inline float vao_tie_width(const vao_query *query, float distance) {
    return query->tolerance + VAO_RELATIVE_TOLERANCE * distance;
}

static inline void vao_query_open(vao_query *query, const vao_stage *stage,
                                  const vao_placement *viewer, const vao_fan *fan,
                                  float tolerance) {
    query->stage = stage;
    query->viewer = viewer;
    query->fan = fan;
    query->filter = NULL;
    query->tolerance = tolerance;
    query->identifies = query->solid = false;
    query->crossed = 0;
    float end = fan->end + vao_tie_width(query, fan->end); /* room for a back just within reach */
    for (int ray = 0; ray < VAO_FAN; ray++) {
        query->ends[ray] = query->limits[ray] = fan->live & vao_ray_bits[ray] ? end : -1;
    }
}

/* `back` tells whether the ray meets the triangle from behind, as it is wound. */
void vao_offer(vao_query *query, int ray, vao_surface surface, float distance, bool back);

/* Does the same faster, for an opaque surface that lies before the ray's end and that the query
 * cannot ignore. Such a surface mostly takes the place of all that the ray has met. */
static inline void vao_offer_opaque(vao_query *query, int ray, vao_surface surface, float distance,
                                    bool back) {
    vao_crossing *nearest = query->crossings[ray];
    const float width = vao_tie_width(query, distance);
    if (!(distance <= query->ends[ray] && distance < query->fan->end) ||
        (query->crossed & vao_ray_bits[ray] && nearest->distance <= distance + width)) {
        vao_offer(query, ray, surface, distance, back);
        return;
    }
    *nearest = (vao_crossing){distance, 1, surface, back, false};
    query->crossed |= vao_ray_bits[ray];
    query->counts[ray] = 1;
    query->limits[ray] = lesser(distance + width, query->limits[ray]);
    query->ends[ray] = lesser(query->limits[ray], query->ends[ray]);
}

/* Whether the ray's crossings leave it no light. */
bool vao_crossings_stop(const vao_query *query, int ray);

/* A point on a triangle, in stage space. */
typedef struct {
    const vao_part *part;
    uint32_t triangle;    /* of the part's mesh */
    vec3 points[3];       /* in the order of the mesh's corners */
    float barycentric[3]; /* of those corners */
    vec3 position;
} vao_hit;

/* Where some of a fan's rays meet the surfaces that they were found to hit. */
void vao_hits_on(const vao_stage *stage, const vao_fan *fan, const int *rays,
                 const vao_surface *surfaces, size_t count, vao_hit *hits);

static inline vao_hit vao_hit_on(const vao_stage *stage, const vao_fan *fan, int ray,
                                 vao_surface surface) {
    vao_hit hit;
    vao_hits_on(stage, fan, &ray, &surface, 1, &hit);
    return hit;
}

#endif
