/* Affine transforms and boxes, in double precision. */
#ifndef VAO_TRANSFORM_H
#define VAO_TRANSFORM_H

#include "vector.h"

#include <stdbool.h>

typedef struct {
    double rows[3][4];
} vao_transform;

typedef struct {
    double ends[2][3]; /* lowest corner, highest corner */
} vao_box;

static inline double vao_row_times_point(const double row[4], const float point[3]) {
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
}

static inline void vao_place_point(const double matrix[3][4], vec3 point, double placed[3]) {
    for (int axis = 0; axis < 3; axis++) {
        placed[axis] =
            vao_row_times_point(matrix[axis], (const float[]){point.x, point.y, point.z});
    }
}

static inline vec3 vao_transformed(const vao_transform *transform, vec3 point) {
    double placed[3];
    vao_place_point(transform->rows, point, placed);
    return (vec3){(float)placed[0], (float)placed[1], (float)placed[2]};
}

static inline vec3 vao_transform_point(const vao_transform *transform, const float point[3]) {
    return vao_transformed(transform, vao_vector_at(point, 0));
}

static inline vao_transform vao_transform_of(const double matrix[3][4]) {
    vao_transform transform;
    memcpy(transform.rows, matrix, sizeof transform.rows);
    return transform;
}

double vao_determinant(const vao_transform *transform);
/* How long the matrix makes one of its space's axes. */
double vao_axis_length(const double matrix[3][4], int axis);
/* What takes points from the space of `from` to that of `to`. False if `to` flattens its space. */
bool vao_relative_transform(const double to[3][4], const double from[3][4],
                            vao_transform *relative);

/* Rows that turn a normal: the inverse transpose up to a positive factor, defined for a flattening
 * transform too. */
void vao_normal_rows(const vao_transform *transform, vec3 rows[3]);

static inline vec3 vao_rows_times(const vec3 rows[3], vec3 vector) {
    return (vec3){dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)};
}

vao_box vao_empty_box(void);
static inline bool vao_box_is_empty(const vao_box *box) {
    return !(box->ends[0][0] <= box->ends[1][0]);
}
static inline void vao_box_include_point(vao_box *box, const double point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        box->ends[0][axis] = point[axis] < box->ends[0][axis] ? point[axis] : box->ends[0][axis];
        box->ends[1][axis] = point[axis] > box->ends[1][axis] ? point[axis] : box->ends[1][axis];
    }
}
void vao_box_include(vao_box *box, const vao_box *other);
/* 0 for an empty box. */
double vao_box_diagonal(const vao_box *box);
int vao_longest_axis(const vao_box *box);
double vao_box_gap(const vao_box *a, const vao_box *b);
/* A box round the transformed box. */
vao_box vao_transform_box(const double matrix[3][4], const vao_box *box);

#endif
