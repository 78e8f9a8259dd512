/* A convex face with many corners is often too coarse for its shade. A fit to its triangles would
 * then draw whichever diagonals it happens to have, and gain little by it. So where a separate
 * gradient for each triangle would still leave much of the error, the face gets one gradient, which
 * is the same however the face is split. */
#include "system.h"

#include "trace/patterns.h"

enum { CHUNK = 256, MOST_TRIANGLES = 128 };

typedef struct {
    const vao_system *system;
    vao_groups faces;
} levelling;

/* A gradient has three terms: the constant 1, and the two coordinates of a point on the face. */
typedef struct {
    double of[3];
} terms;

typedef struct {
    const vao_system *system;
    const uint32_t *first, *end; /* its triangles */
    vec3 origin;
    vao_frame frame;
} face;

static terms terms_at(const face *polygon, uint32_t corner) {
    vec3 place =
        subtract(vao_corner_point(polygon->system->elements->stage, corner), polygon->origin);
    return (terms){{1, dot(place, polygon->frame.x), dot(place, polygon->frame.y)}};
}

static double sum_of_products(const terms *a, const terms *b) {
    return a->of[0] * b->of[0] + a->of[1] * b->of[1] + a->of[2] * b->of[2];
}

static bool is_all_on_its_left(const face *polygon, uint32_t edge) {
    const vao_stage *stage = polygon->system->elements->stage;
    const vao_segment side = vao_edge_segment(stage, edge, 0);
    vec3 inward = cross(polygon->frame.z, side.span);
    for (const uint32_t *next = polygon->first; next < polygon->end; next++) {
        for (uint32_t corner = 3 * *next; corner < 3 * *next + 3; corner++) {
            vec3 step = subtract(vao_corner_point(stage, corner), side.start);
            if (dot(step, inward) < -0.01F * length(step) * length(side.span)) {
                return false;
            }
        }
    }
    return true;
}

/* Returns whether the face is convex and has no vertex inside. A face that is all quads does not
 * count, since quads are modelled on purpose and already hide their diagonals. */
static bool is_polygon(const face *polygon) {
    const vao_elements *elements = polygon->system->elements;
    bool all_quads = true;
    for (const uint32_t *next = polygon->first; next < polygon->end; next++) {
        all_quads &= elements->diagonals[*next] != VAO_NO_DIAGONAL;
    }
    ptrdiff_t sides = 0;
    for (const uint32_t *next = polygon->first; !all_quads && next < polygon->end; next++) {
        for (uint32_t edge = 3 * *next; edge < 3 * *next + 3; edge++) {
            bool is_side = !vao_has_neighbour(elements->neighbours.opposite[edge]) ||
                           vao_is_folded(polygon->system, edge);
            if (is_side &&
                (dot(polygon->system->triangles[*next].normal, polygon->frame.z) < VAO_FLAT ||
                 !is_all_on_its_left(polygon, edge))) {
                return false;
            }
            sides += is_side;
        }
    }
    return sides == polygon->end - polygon->first + 2;
}

/* Fits one channel of the face's samples by least squares. Returns false if they settle no
 * gradient. */
static bool fit_gradient(const face *polygon, size_t channel, terms *gradient) {
    const vao_system *system = polygon->system;
    double matrix[3][4] = {{0}}; /* with the loads as its last column */
    for (const uint32_t *next = polygon->first; next < polygon->end; next++) {
        const vao_moments *moments = &system->evidence->triangles[*next];
        const float *loads = system->evidence->channels[system->channels * *next + channel].loads;
        double factor = system->triangles[*next].factor;
        const terms at[3] = {terms_at(polygon, 3 * *next), terms_at(polygon, 3 * *next + 1),
                             terms_at(polygon, 3 * *next + 2)};
        for (uint32_t i = 0; i < 3; i++) {
            for (int row = 0; row < 3; row++) {
                matrix[row][3] += factor * loads[i] * at[i].of[row];
                for (uint32_t j = 0; j < 9; j++) {
                    matrix[row][j % 3] += factor * vao_product(moments, i, j / 3) * at[i].of[row] *
                                          at[j / 3].of[j % 3];
                }
            }
        }
    }
    const double diagonal[3] = {matrix[0][0], matrix[1][1], matrix[2][2]};
    for (int pivot = 0; pivot < 3; pivot++) {
        if (!(matrix[pivot][pivot] > 1e-4 * diagonal[pivot])) {
            return false;
        }
        for (int row = 0; row < 3; row++) {
            double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = 0; column < 4; column++) {
                matrix[row][column] -= factor * matrix[pivot][column];
            }
        }
    }
    for (int row = 0; row < 3; row++) {
        gradient->of[row] = matrix[row][3] / matrix[row][row];
    }
    return true;
}

/* Evaluates the gradients at a triangle's corners. `values` gets the channels of each corner in
 * turn. */
static void values_on(const face *polygon, const terms *gradients, uint32_t triangle,
                      float *values) {
    for (uint32_t k = 0; k < 3; k++) {
        terms at = terms_at(polygon, 3 * triangle + k);
        for (size_t channel = 0; channel < polygon->system->channels; channel++) {
            *values++ = (float)sum_of_products(&gradients[channel], &at);
        }
    }
}

/* Returns how far the gradient should replace the samples, from 0 to 1. */
static float blend_toward_gradient(const face *polygon, const terms *gradients) {
    double with_one = 1e-300;
    double with_many = 0;
    for (const uint32_t *next = polygon->first; next < polygon->end; next++) {
        float values[3 * VAO_MAX_CHANNELS];
        values_on(polygon, gradients, *next, values);
        const vao_triangle_summary *summary = &polygon->system->triangles[*next];
        with_one +=
            (double)summary->weight * vao_remaining_variance(polygon->system, *next, values);
        with_many += (double)summary->weight * summary->misfit;
    }
    return clamp01(4 * (float)(with_many / with_one) / VAO_POLYGON_MISFIT - 3);
}

static void level_face(const face *polygon) {
    const vao_system *system = polygon->system;
    const size_t channels = system->channels;
    terms gradients[VAO_MAX_CHANNELS];
    for (size_t channel = 0; channel < channels; channel++) {
        if (!fit_gradient(polygon, channel, &gradients[channel])) {
            return;
        }
    }
    float blend = blend_toward_gradient(polygon, gradients);
    for (const uint32_t *next = polygon->first; blend > 0 && next < polygon->end; next++) {
        const vao_moments *moments = &polygon->system->evidence->triangles[*next];
        float values[3 * VAO_MAX_CHANNELS];
        values_on(polygon, gradients, *next, values);
        system->triangles[*next].levelled = true;
        for (size_t channel = 0; channel < channels; channel++) {
            const size_t place = channels * *next + channel;
            system->levelled[place] = system->evidence->channels[place];
            float *loads = system->levelled[place].loads;
            for (uint32_t i = 0; i < 4; i++) {
                float load = 0;
                for (uint32_t j = 0; j < 3; j++) {
                    load += vao_product(moments, i, j) * values[channels * j + channel];
                }
                loads[i] += blend * (load - loads[i]);
            }
        }
    }
}

static void level_if_polygon(void *context, size_t number) {
    const levelling *level = context;
    const vao_system *system = level->system;
    const vao_members triangles = vao_members_of(&level->faces, number);
    if (vao_member_count(triangles) < 2 || vao_member_count(triangles) > MOST_TRIANGLES) {
        return;
    }
    face polygon = {system, triangles.first, triangles.end,
                    vao_corner_point(system->elements->stage, 3 * *triangles.first),
                    vao_frame_of(system->triangles[*triangles.first].normal)};
    if (is_polygon(&polygon)) {
        level_face(&polygon);
    }
}

bool vao_level_polygons(vao_task *task, vao_system *system) {
    size_t triangles = system->elements->stage->baked.triangles;
    /* Most of its pages are never written, and so take no memory. */
    system->levelled = VAO_NEW(task, vao_channel_moments, system->channels * triangles);
    levelling level = {.system = system};
    uint32_t *sets = vao_sets_new(task, triangles);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (uint32_t edge = 0; edge < 3 * triangles; edge++) {
        uint32_t other = system->elements->neighbours.opposite[edge];
        if (other < edge && !vao_is_folded(system, edge)) {
            vao_sets_join(sets, edge / 3, other / 3);
        }
    }
    size_t count = vao_sets_number(sets, triangles);
    bool done = vao_group_by_key(task, sets, triangles, count, &level.faces) &&
                vao_for_each(task, count, CHUNK, level_if_polygon, &level);
    vao_free(task, sets);
    vao_groups_free(task, &level.faces);
    return done;
}
