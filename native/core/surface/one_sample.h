/* Traces one sample: its fans, its burial and its weight. */
#ifndef VAO_ONE_SAMPLE_H
#define VAO_ONE_SAMPLE_H

#include "samples.h"

/* A triangle that is being sampled. */
typedef struct {
    vao_facet facet;
    size_t triangle;
    vao_burial burial;
    bool traced;         /* its samples cast their fans */
    bool may_be_covered; /* a surface may lie flush against it */
    float edge;          /* the length that a slit is measured against */
} vao_target;

/* Whether the triangle's next samples cast their fans. */
bool vao_is_traced(const vao_sampling *sampling, size_t triangle);

vao_target vao_target_of(const vao_sampling *sampling, const vao_part *part, size_t triangle);

/* Reads `fans` fans at the sample's position, from number `first_fan` of the triangle's sequence
 * on. */
void vao_trace_sample(const vao_sampling *sampling, vao_target *on, uint32_t first_fan,
                      uint32_t fans, vao_sample *sample, vao_sample_value *values);

void vao_add_to_evidence(const vao_sampling *sampling, size_t triangle, const vao_sample *sample,
                         const vao_sample_value *values);

/* The chunk for a pass in which only some triangles cast rays. In a small model that is many of
 * them, and they must not all fall to one thread. */
static inline size_t vao_tracing_chunk(size_t triangles) {
    return fewer(triangles / 64 + 8, 512);
}

#endif
