/* Tables of ray directions round +Z, and the frames that turn them to a normal. */
#ifndef VAO_PATTERNS_H
#define VAO_PATTERNS_H

#include "base/task.h"
#include "fan.h"

typedef struct {
    vec3 x, y, z;
} vao_frame;

/* A frame round the unit `normal`, reached from +Z by the shortest arc. */
vao_frame vao_frame_of(vec3 normal);
/* The same frame, spun about its normal by an angle that `bits` chooses. */
vao_frame vao_frame_spun(vao_frame frame, uint32_t bits);

static inline void vao_turn(const vao_frame *frame, const vao_directions *restrict local,
                            vao_directions *restrict turned) {
    const vao_frame to = *frame;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        turned->x[ray] = local->x[ray] * to.x.x + local->y[ray] * to.y.x + local->z[ray] * to.z.x;
        turned->y[ray] = local->x[ray] * to.x.y + local->y[ray] * to.y.y + local->z[ray] * to.z.y;
        turned->z[ray] = local->x[ray] * to.x.z + local->y[ray] * to.y.z + local->z[ray] * to.z.z;
    }
}

/* Rays from each vertex under the options' pattern. */
size_t vao_pattern_size(const vao_options *options);
/* Those rays, with similar directions in one fan. The last fan repeats a ray to fill itself. */
vao_directions *vao_pattern_fans(vao_task *task, const vao_options *options);

enum { VAO_SEQUENCE_FANS = 256 };

/* Cosine-weighted fans. Each covers the cone evenly, and so does each aligned run of 2^k. */
vao_directions *vao_fan_sequence(vao_task *task, double spread);

#endif
