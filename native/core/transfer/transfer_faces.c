/* Traces a shown triangle back to its source face.
 *
 * A rest position tells how the modifiers mixed the face's corners. Mean value coordinates (Floater
 * 2003) recover that mix: exactly on triangles and along edges, and closely within other faces.
 */
#include "transfer.h"

#include <string.h>

#define ON_EDGE 1e-4F  /* the sine of the angle by which a point may miss an edge */
#define OFF_FACE 0.02F /* how far it may lie from the face, as a share of the face's size */

static void share_edge(float *shares, size_t size, size_t from, float onward) {
    memset(shares, 0, size * sizeof *shares);
    shares[from] = 1 - onward;
    shares[(from + 1) % size] = onward;
}

/* `spokes` run from the point to the corners. False if the point is not within the face. */
static bool mean_value_shares(const vec3 *spokes, size_t size, float *shares) {
    float lengths[VAO_PATCH_CORNERS];
    float longest = 0;
    for (size_t i = 0; i < size; i++) {
        lengths[i] = length(spokes[i]);
        longest = greater(longest, lengths[i]);
        if (lengths[i] == 0) {
            share_edge(shares, size, i, 0);
            return true;
        }
    }
    memset(shares, 0, size * sizeof *shares);
    float total = 0;
    for (size_t i = 0; i < size; i++) {
        size_t next = i + 1 < size ? i + 1 : 0;
        float scale = lengths[i] * lengths[next];
        float sine = length(cross(spokes[i], spokes[next]));
        float cosine = dot(spokes[i], spokes[next]);
        if (cosine < 0 && sine <= ON_EDGE * scale) {
            share_edge(shares, size, i, lengths[i] / (lengths[i] + lengths[next]));
            return true;
        }
        float half_tangent = cosine > 0 ? sine / (scale + cosine) : (scale - cosine) / sine;
        shares[i] += half_tangent / lengths[i];
        shares[next] += half_tangent / lengths[next];
        total += half_tangent / lengths[i] + half_tangent / lengths[next];
    }
    /* The angles have no sign, so the shares miss any point that does not see all the edges. */
    vec3 miss = {0};
    for (size_t i = 0; i < size; i++) {
        shares[i] /= total;
        miss = along(miss, spokes[i], shares[i]);
    }
    return length(miss) <= OFF_FACE * longest;
}

bool vao_sample_on_face(vao_carrying *carry, size_t triangle) {
    uint32_t face = carry->faces[triangle];
    if (face == VAO_NO_FACE || vao_face_size(carry->origin, face) > VAO_PATCH_CORNERS) {
        return false;
    }
    vao_patch_fit *fit = &carry->fit;
    vao_patch *patch =
        &fit->patches[fit->triangle_patches[vao_first_triangle(carry->origin, face)]];
    float shares[4][VAO_PATCH_CORNERS]; /* at the three corners, and at the centre */
    for (int k = 0; k < 3; k++) {
        vec3 place = carry->places[carry->corners[triangle].of[k]];
        vec3 spokes[VAO_PATCH_CORNERS];
        for (size_t i = 0; i < patch->size; i++) {
            spokes[i] =
                subtract(vao_source_point(carry, carry->origin->face_starts[face] + i), place);
        }
        if (!mean_value_shares(spokes, patch->size, shares[k])) {
            return false;
        }
    }
    for (size_t i = 0; i < patch->size; i++) {
        shares[3][i] = (shares[0][i] + shares[1][i] + shares[2][i]) / 3;
    }
    /* These four points integrate the squared error over the triangle exactly. */
    static const float points[4][3] = {
        {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1.F / 3, 1.F / 3, 1.F / 3}};
    for (int k = 0; k < 4; k++) {
        vao_observation sample = {carry->weights[triangle] * (k < 3 ? 1 : 9) / 12,
                                  vao_shown_value(carry, triangle, points[k]),
                                  carry->sealed[triangle]};
        vao_patch_fit_add(fit, patch, shares[k], sample);
    }
    return true;
}
