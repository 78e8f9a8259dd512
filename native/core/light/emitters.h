/* All that shadow rays are aimed at, in stage space: lamps, emissive triangles and the brightest
 * patches of the world. */
#ifndef VAO_EMITTERS_H
#define VAO_EMITTERS_H

#include "geometry/stage.h"
#include "glow.h"
#include "world.h"

typedef enum {
    VAO_EMITTER_DISTANT,
    VAO_EMITTER_BULB, /* a point or spot lamp */
    VAO_EMITTER_RECTANGLE,
    VAO_EMITTER_ELLIPSE,
    VAO_EMITTER_TRIANGLE
} vao_emitter_kind;

typedef struct {
    vao_emitter_kind kind;
    /* A sphere round it. For a distant one, its direction and the sine of its angular radius. */
    vec3 centre;
    float radius;
    /* The light that it gives a surface that faces it from a distance of 1, if it were a point. */
    float power;
    bool shadowless;
    bool soft; /* it is one patch of a wide glow in the sky, whose shadows have no sharp edges */
    vao_light_links links;
    const vao_lamp *lamp; /* null unless it is a lamp other than a sun */
    union {
        struct {
            vec3 color;   /* the same light as `power`, by channel */
            vec3 rows[3]; /* turn a direction into a spot's space, in which it shines along +Z */
            float rim;    /* the cosine of its cone there; below -1 for a point lamp */
            float blend;  /* the rise in that cosine over which it fades in */
            vec3 axis;
            float widest; /* the cosine of a cone round `axis` that holds the true one */
            bool solid;   /* a ball, and not a disc that faces each receiver */
        } round;
        struct {
            vec3 corner, sides[2], normal;
            float area;
            vec3 radiance;      /* only for a lamp */
            float spread, gain; /* `spread` is the tangent of half the beam's angle, or infinite.
                                   `gain` keeps the power the same. */
            const vao_placement *placement; /* only for a triangle */
            const vao_glow_patch *patch;
        } flat;
    };
} vao_emitter;

typedef struct {
    vao_emitter *items;
    size_t count;
} vao_emitters;

static inline vec3 column_of(const double rows[3][4], int column) {
    return (vec3){(float)rows[0][column], (float)rows[1][column], (float)rows[2][column]};
}

/* Suns and patches of the world go into `distant`, and all else into `local`. */
bool vao_list_emitters(vao_task *task, const vao_stage *stage, const vao_lighting *lighting,
                       const vao_world *world, vao_emitters *distant, vao_emitters *local);

/* The same for the lamps alone. */
bool vao_list_lamps(vao_task *task, const vao_stage *stage, const vao_lighting *lighting,
                    vao_emitters *distant, vao_emitters *local);

/* The emission of an instanced part is left to the rays that hit it: there is too much to list. */
static inline bool vao_emission_is_listed(const vao_part *part) {
    return !part->instanced;
}

#endif
