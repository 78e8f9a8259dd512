/* Traces a shown triangle back to its source face.
 *
 * A rest position tells how the modifiers mixed the face's corners. Mean value coordinates (Floater
 * 2003) recover that mix: exactly on triangles and along edges, and closely within other faces.
 */
#include "transfer.h"

#define ON_EDGE 1e-4F  /* the sine of the angle by which a point may miss an edge */
#define OFF_FACE 0.02F /* how far it may lie from the face, as a fraction of the face's size */

static void weigh_edge(float *coordinates, size_t size, size_t from, float onward) {
    memset(coordinates, 0, size * sizeof *coordinates);
    coordinates[from] = 1 - onward;
    coordinates[(from + 1) % size] = onward;
}

/* `spokes` run from the point to the corners. Returns false if the point is not within the face. */
static bool mean_value_coordinates(const vec3 *spokes, size_t size, float *coordinates) {
    float lengths[VAO_POLYGON_CORNERS];
    float longest = 0;
    for (size_t i = 0; i < size; i++) {
        lengths[i] = length(spokes[i]);
        longest = greater(longest, lengths[i]);
        if (lengths[i] == 0) {
            weigh_edge(coordinates, size, i, 0);
            return true;
        }
    }
    memset(coordinates, 0, size * sizeof *coordinates);
    float total = 0;
    for (size_t i = 0; i < size; i++) {
        size_t next = i + 1 < size ? i + 1 : 0;
        float scale = lengths[i] * lengths[next];
        float sine = length(cross(spokes[i], spokes[next]));
        float cosine = dot(spokes[i], spokes[next]);
        if (cosine < 0 && sine <= ON_EDGE * scale) {
            weigh_edge(coordinates, size, i, lengths[i] / (lengths[i] + lengths[next]));
            return true;
        }
        float half_tangent = cosine > 0 ? sine / (scale + cosine) : (scale - cosine) / sine;
        coordinates[i] += half_tangent / lengths[i];
        coordinates[next] += half_tangent / lengths[next];
        total += half_tangent / lengths[i] + half_tangent / lengths[next];
    }
    /* The angles have no sign, so the coordinates are wrong for a point that does not see all the
     * edges. They then do not lead back to the point. */
    vec3 miss = {0};
    for (size_t i = 0; i < size; i++) {
        coordinates[i] /= total;
        miss = along(miss, spokes[i], coordinates[i]);
    }
    return length(miss) <= OFF_FACE * longest;
}

bool vao_sample_on_face(vao_carrying *carry, size_t triangle) {
    uint32_t face = carry->faces[triangle];
    if (face == VAO_NO_FACE || vao_face_size(carry->origin, face) > VAO_POLYGON_CORNERS) {
        return false;
    }
    vao_polygon_fit *fit = &carry->fit;
    vao_polygon *polygon =
        &fit->polygons[fit->triangle_polygons[vao_first_triangle(carry->origin, face)]];
    float coordinates[4][VAO_POLYGON_CORNERS]; /* at the three corners, and at the centre */
    for (int k = 0; k < 3; k++) {
        vec3 place = carry->places[carry->corners[triangle].of[k]];
        vec3 spokes[VAO_POLYGON_CORNERS];
        for (size_t i = 0; i < polygon->size; i++) {
            spokes[i] =
                subtract(vao_source_point(carry, carry->origin->face_starts[face] + i), place);
        }
        if (!mean_value_coordinates(spokes, polygon->size, coordinates[k])) {
            return false;
        }
    }
    for (size_t i = 0; i < polygon->size; i++) {
        coordinates[3][i] = (coordinates[0][i] + coordinates[1][i] + coordinates[2][i]) / 3;
    }
    /* These four points integrate the squared error over the triangle exactly. */
    static const float points[4][3] = {
        {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1.F / 3, 1.F / 3, 1.F / 3}};
    for (int k = 0; k < 4; k++) {
        const vao_observation sample =
            vao_observe(carry, triangle, points[k], k < 3 ? 1.0 / 12 : 0.75);
        vao_polygon_fit_add(fit, polygon, coordinates[k], &sample);
    }
    return true;
}
