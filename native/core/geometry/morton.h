/* An order of points in which those that are close in space are mostly close in the list. */
#ifndef VAO_MORTON_H
#define VAO_MORTON_H

#include "base/task.h"
#include "base/vector.h"

enum { VAO_MORTON_BITS = 60, VAO_MORTON_DIGITS = 10, VAO_DIGIT_VALUES = 64 };

/* The Morton key of a point in the unit cube. */
uint64_t vao_key_in_cube(vec3 point);

/* The key of any point of stage space. It is finest where the baked parts are. */
uint64_t vao_morton_key(vec3 point);

/* The same, with the axis that the normal is closest to in the bits above. */
uint64_t vao_facing_key(vec3 point, vec3 normal);

/* Parts two or more sorted keys where the highest bit in which they differ changes. */
size_t vao_split_keys(const uint64_t *keys, size_t begin, size_t end);

typedef struct {
    uint64_t key;
    uint32_t item;
} vao_keyed;

/* Sorts by one digit of the keys, counted from the lowest, and fills where each value starts. */
void vao_sort_by_digit(vao_keyed *items, vao_keyed *spare, size_t count, int digit,
                       uint32_t starts[VAO_DIGIT_VALUES + 1]);
/* Sorts by the lowest `digits` of keys that are alike above those. */
void vao_radix_sort(vao_keyed *items, vao_keyed *spare, size_t count, int digits);

/* Sorts the keys, and returns for each where it was. Equal keys keep their order. */
uint32_t *vao_sort_keys(vao_task *task, uint64_t *keys, size_t count);

#endif
