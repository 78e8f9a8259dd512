#include "transform.h"

static double cofactor(const vao_transform *transform, int row, int column) {
    const double *a = transform->rows[(row + 1) % 3];
    const double *b = transform->rows[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

double vao_determinant(const vao_transform *transform) {
    double sum = 0;
    for (int column = 0; column < 3; column++) {
        sum += transform->rows[0][column] * cofactor(transform, 0, column);
    }
    return sum;
}

double vao_axis_length(const double matrix[3][4], int axis) {
    return sqrt(matrix[0][axis] * matrix[0][axis] + matrix[1][axis] * matrix[1][axis] +
                matrix[2][axis] * matrix[2][axis]);
}

bool vao_relative_transform(const double to[3][4], const double from[3][4],
                            vao_transform *relative) {
    const vao_transform target = vao_transform_of(to);
    double determinant = vao_determinant(&target);
    bool finite = true;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double sum = 0;
            for (int k = 0; k < 3; k++) {
                sum += cofactor(&target, k, row) * (from[k][column] - (column == 3 ? to[k][3] : 0));
            }
            relative->rows[row][column] = sum / determinant;
            finite &= fabs(relative->rows[row][column]) < INFINITY;
        }
    }
    return finite;
}

void vao_normal_rows(const vao_transform *transform, vec3 rows[3]) {
    double largest = 1e-300;
    for (int entry = 0; entry < 9; entry++) {
        largest = fmax(largest, fabs(cofactor(transform, entry / 3, entry % 3)));
    }
    double factor = (vao_determinant(transform) < 0 ? -1 : 1) / largest;
    for (int row = 0; row < 3; row++) {
        rows[row] = (vec3){(float)(factor * cofactor(transform, row, 0)),
                           (float)(factor * cofactor(transform, row, 1)),
                           (float)(factor * cofactor(transform, row, 2))};
    }
}

vao_box vao_empty_box(void) {
    return (vao_box){{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}};
}

void vao_box_include(vao_box *box, const vao_box *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->ends[0][axis] = fmin(box->ends[0][axis], other->ends[0][axis]);
        box->ends[1][axis] = fmax(box->ends[1][axis], other->ends[1][axis]);
    }
}

double vao_box_diagonal(const vao_box *box) {
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double side = fmax(box->ends[1][axis] - box->ends[0][axis], 0);
        squared += side * side;
    }
    return sqrt(squared);
}

int vao_longest_axis(const vao_box *box) {
    int longest = 0;
    for (int axis = 1; axis < 3; axis++) {
        if (box->ends[1][axis] - box->ends[0][axis] >
            box->ends[1][longest] - box->ends[0][longest]) {
            longest = axis;
        }
    }
    return longest;
}

double vao_box_gap(const vao_box *a, const vao_box *b) {
    vao_box between;
    for (int axis = 0; axis < 3; axis++) {
        between.ends[0][axis] = fmin(a->ends[1][axis], b->ends[1][axis]);
        between.ends[1][axis] = fmax(a->ends[0][axis], b->ends[0][axis]);
    }
    return vao_box_diagonal(&between);
}

vao_box vao_transform_box(const double matrix[3][4], const vao_box *box) {
    vao_box result;
    for (int row = 0; row < 3; row++) {
        result.ends[0][row] = result.ends[1][row] = matrix[row][3];
        for (int axis = 0; axis < 3; axis++) {
            double a = matrix[row][axis] * box->ends[0][axis];
            double b = matrix[row][axis] * box->ends[1][axis];
            result.ends[0][row] += fmin(a, b);
            result.ends[1][row] += fmax(a, b);
        }
    }
    return result;
}
