/* An order of points in which those that are close in space are mostly close in the list. */
#ifndef VAO_MORTON_H
#define VAO_MORTON_H

#include "base/task.h"
#include "base/vector.h"

enum { VAO_MORTON_BITS = 60 };

/* Puts two zeros between each of 21 bits and the next. */
uint64_t vao_spread_bits(uint32_t number);

/* For any point of stage space. It is finest where the baked parts are. */
uint64_t vao_morton_key(vec3 point);

/* The same, with the axis that the normal is closest to in the bits above. */
uint64_t vao_facing_key(vec3 point, vec3 normal);

/* Parts two or more sorted keys where the highest bit in which they differ changes. */
size_t vao_split_keys(const uint64_t *keys, size_t begin, size_t end);

/* Sorts the keys, and returns for each where it was. Equal keys keep their order. */
uint32_t *vao_sort_keys(vao_task *task, uint64_t *keys, size_t count);

#endif
