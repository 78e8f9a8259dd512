/* These are the steps of `vao_carry`, in the order in which it takes them.
 *
 * They work in the source's stage space, where each shown corner has a place. That is its rest
 * position, or its shown position if the modifiers dropped the tags.
 */
#ifndef VAO_TRANSFER_H
#define VAO_TRANSFER_H

#include "transfer_fit.h"

#define VAO_NO_FACE UINT32_MAX

enum { VAO_CARRY_CHUNK = 1 << 14 }; /* triangles between two checks for cancellation */

typedef struct {
    vao_task *task;
    const vao_origin *origin;
    const vao_placement *placement;
    const vao_measure *measure;
    vao_stage source;

    /* These arrays describe the shown triangles that came from the source. */
    size_t count;
    uint32_t *numbers; /* in the shown mesh */
    uint32_t *faces;   /* of the source, or VAO_NO_FACE without tags */
    vao_triple *corners;
    double *weights;
    bool *sealed;
    vec3 *places; /* one for each shown corner */

    vao_polygon_fit fit;
} vao_carrying;

/* Sets `weights` and `sealed`. A triangle is sealed if it lies where no light gets in. */
bool vao_weigh_shown(vao_carrying *carry);

/* Fills the positions and normals of the source as it is shown. The source takes those normals too,
 * since they decide what is welded. */
bool vao_land_source(vao_carrying *carry, vec3 *positions, vec3 *normals);

/* Adds a triangle to the fit if it lies within its source face, and tells whether it does. */
bool vao_sample_on_face(vao_carrying *carry, size_t triangle);

/* Adds these triangles to the fit wherever the source is nearest. */
bool vao_sample_on_nearest(vao_carrying *carry, const uint32_t *triangles, size_t count);

/* Gives the nearest shown value to each unknown that no sample reached. With `sparse`, it does the
 * same for those that only sealed samples reached, since the open ones may have missed them by
 * chance. */
bool vao_fill_gaps(vao_carrying *carry, bool sparse);

static inline void vao_places_of(const vao_carrying *carry, size_t triangle, vec3 places[3]) {
    for (int k = 0; k < 3; k++) {
        places[k] = carry->places[carry->corners[triangle].of[k]];
    }
}

/* Returns the normal of a shown triangle's source face. Mirror and Solidify turn their copies over,
 * so the shown normal would not do. */
static inline vec3 vao_facing_of(const vao_carrying *carry, size_t triangle) {
    vec3 points[3];
    uint32_t face = carry->faces[triangle];
    if (face == VAO_NO_FACE) {
        vao_places_of(carry, triangle, points);
    } else {
        vao_triangle_points(&carry->source, vao_first_triangle(carry->origin, face), points);
    }
    return unit_or(vao_area_normal(points), (vec3){0});
}

static inline float vao_rest_area(const vao_carrying *carry, size_t triangle) {
    vec3 places[3];
    vao_places_of(carry, triangle, places);
    return vao_area(places);
}

static inline float vao_shown_value(const vao_carrying *carry, size_t triangle,
                                    const float weights[3], size_t channel) {
    const size_t channels = carry->measure->channels;
    const float *values = carry->placement->shading.values + channel;
    const uint32_t *corners = carry->corners[triangle].of;
    float value = weights[0] * values[channels * corners[0]] +
                  weights[1] * values[channels * corners[1]] +
                  weights[2] * values[channels * corners[2]];
    return lesser(greater(value, 0), carry->measure->most);
}

/* Returns the sample at a point of a shown triangle, with this portion of the triangle's weight. */
static inline vao_observation vao_observe(const vao_carrying *carry, size_t triangle,
                                          const float weights[3], double portion) {
    vao_observation sample = {portion * carry->weights[triangle],
                              .sealed = carry->sealed[triangle]};
    for (size_t channel = 0; channel < carry->measure->channels; channel++) {
        sample.values[channel] = vao_shown_value(carry, triangle, weights, channel);
    }
    return sample;
}

static inline vec3 vao_source_point(const vao_carrying *carry, size_t corner) {
    return carry->source.positions[carry->source.corner_vertices[corner]];
}

static inline float vao_source_area(const vao_carrying *carry, size_t triangle) {
    vec3 points[3];
    vao_triangle_points(&carry->source, triangle, points);
    return vao_area(points);
}

#endif
