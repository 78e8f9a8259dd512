#include "focus.h"

#include "base/transform.h"
#include "trace/patterns.h"

/* Half of the rays pass within this many standard deviations of the centre. That gives an even disc
 * the least variance. */
#define RADIUS 1.5
/* Single precision cannot tell the directions of a narrower lobe apart. */
#define LEAST_WIDTH 1e-9F

/* `from_ball` is the covariance's Cholesky factor, scaled so that it keeps X. */
vao_focus vao_focus_of(vec3 centre, const double covariance[3][3]) {
    const double unit = covariance[0][0];
    const double b = covariance[1][0] / unit;
    const double c = sqrt(covariance[1][1] / unit - b * b);
    const double d = covariance[2][0] / unit;
    const double e = (covariance[2][1] / unit - b * d) / c;
    const double f = sqrt(covariance[2][2] / unit - d * d - e * e);
    return (vao_focus){
        centre,
        {{1, 0, 0},
         {(float)(-b / c), (float)(1 / c), 0},
         {(float)((b * e - c * d) / (c * f)), (float)(-e / (c * f)), (float)(1 / f)}},
        {{1, 0, 0}, {(float)b, (float)c, 0}, {(float)d, (float)e, (float)f}},
        (float)(RADIUS * sqrt(unit))};
}

vao_lobe vao_lobe_toward(const vao_focus *focus, vec3 origin) {
    vec3 toward = vao_rows_times(focus->to_ball, subtract(focus->centre, origin));
    float width = square(focus->size) / (2 * dot(toward, toward) + 1e-2F * square(focus->size));
    return (vao_lobe){focus, unit_or(toward, (vec3){0, 0, 1}), greater(width, LEAST_WIDTH)};
}

/* `vao_frame_spun` favours some angles by a sixth, which the density would have to know. Here a
 * series for the tangent makes them even, and is faster than a sine and a cosine. */
static vec3 sideways_of(vec3 axis, uint32_t turn) {
    const float angle = (fraction(turn) - 0.5F) * (float)(VAO_PI / 4);
    const float squared = square(angle);
    float c = 1;
    float s = angle * (1 + squared * (1.0F / 3 + squared * (2.0F / 15 + squared * 0.0576F)));
    for (int doubling = 0; doubling < 3; doubling++) {
        const float sine = 2 * s * c;
        c = square(c) - square(s);
        s = sine;
    }
    const vao_frame frame = vao_frame_of(axis);
    return unit_or(along(scaled(frame.x, c), frame.y, s), frame.x);
}

/* With `drop` for 1 less the cosine, the density is proportional to 1 / (width + drop)^2. */
vec3 vao_sample_lobe(const vao_lobe *lobe, float u, uint32_t turn) {
    float drop = lesser(2 * lobe->width * u / (lobe->width + 2 * (1 - u)), 2);
    vec3 sideways = sideways_of(lobe->axis, turn);
    vec3 direction = along(scaled(lobe->axis, 1 - drop), sideways, sqrtf(drop * (2 - drop)));
    return unit_or(vao_rows_times(lobe->focus->from_ball, direction), lobe->axis);
}

void vao_add_lobe_density(const vao_lobe *lobe, float weight,
                          const vao_directions *restrict directions, float *restrict densities) {
    const vec3 second = lobe->focus->to_ball[1];
    const vec3 third = lobe->focus->to_ball[2];
    const vec3 axis = lobe->axis;
    const float width = lobe->width;
    const float factor = weight * second.y * third.z * width * (width + 2) / (float)(4 * VAO_PI);
    for (int ray = 0; ray < VAO_FAN; ray++) {
        vec3 direction = vao_direction(directions, ray);
        vec3 mapped = {direction.x, second.x * direction.x + second.y * direction.y,
                       dot(third, direction)};
        const float squared = dot(mapped, mapped);
        const float stretch = sqrtf(squared);
        const vec3 chord = along(mapped, axis, -stretch);
        densities[ray] += factor * stretch / square(squared * width + dot(chord, chord) / 2);
    }
}
