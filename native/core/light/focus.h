/* A focus is a small region from which, or through which, much light comes: the wall behind a lamp,
 * a patch of sun, a window. Cosine-weighted rays seldom find one, so more rays are aimed at it.
 *
 * It is an ellipsoid with no hard edge. In the space where it is a ball, the density of the rays
 * falls with the fourth power of their angle from its centre. So a focus that is a little too small
 * or out of place leaves no bright rim for the other rays to find.
 */
#ifndef VAO_FOCUS_H
#define VAO_FOCUS_H

#include "trace/fan.h"

typedef struct {
    vec3 centre;
    vec3 to_ball[3], from_ball[3]; /* the rows of lower triangular matrices that keep X */
    float size;                    /* the radius of the ball */
} vao_focus;

/* The focus for light that is spread with this covariance, given by rows. */
vao_focus vao_focus_of(vec3 centre, const double covariance[3][3]);

/* The directions from one origin to a focus. */
typedef struct {
    const vao_focus *focus;
    vec3 axis;   /* in the space of the ball */
    float width; /* 1 less the cosine of the angle within which half the rays of a narrow one lie */
} vao_lobe;

vao_lobe vao_lobe_toward(const vao_focus *focus, vec3 origin);

/* `u` is from 0 to 1, and sets the angle from the axis. `turn` is random, and sets the side. */
vec3 vao_sample_lobe(const vao_lobe *lobe, float u, uint32_t turn);

/* Adds `weight` times the density of each direction, by solid angle. */
void vao_add_lobe_density(const vao_lobe *lobe, float weight,
                          const vao_directions *restrict directions, float *restrict densities);

#endif
