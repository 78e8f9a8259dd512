/* Where a probe lies on its triangle, for the measures that read materials or lamps. */
#ifndef VAO_SPOTS_H
#define VAO_SPOTS_H

#include "light/receiver.h"
#include "measure.h"

/* The barycentric coordinates of the probe's point, for the corners of the stage's triangle. */
void vao_locate_probe(const vao_probe *probe, float barycentric[3]);

/* The same point as colours are looked up: on the triangle of the part's mesh. */
typedef struct {
    const vao_mesh *mesh;
    size_t triangle;
    float u, v;
} vao_mesh_spot;
vao_mesh_spot vao_mesh_spot_of(const vao_probe *probe, const float barycentric[3]);

/* The probe's point as a renderer would shade it. */
vao_receiver vao_receiver_of_probe(const vao_probe *probe, const float barycentric[3]);

/* Random bits that follow from the probe's fan. */
static inline uint32_t vao_probe_bits(const vao_probe *probe, uint32_t seed) {
    return mix_bits(hash_point(probe->fan->origin) + seed,
                    hash_point(vao_direction(&probe->fan->directions, 0)));
}

#endif
