/* Tells a spot inside other geometry from one in the open, by the back faces that it sees. */
#ifndef VAO_BURIAL_H
#define VAO_BURIAL_H

#include "trace/tracer.h"

/* Four rays that are well spread in any fan of the sequence. */
enum { VAO_SCOUTS = 1 << 2 | 1 << 5 | 1 << 10 | 1 << 15 };

/* About how many rays end on a back face at any distance. `near` is what the fan saw within its
 * reach; only a few rays look farther.
 *
 * From `indoors`, a room whose faces look outward, everything sees back faces. There a ray counts
 * only if it leaves two solids: the one that buries it, and the room. */
float vao_buried_rays(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                      const vao_sight *near, bool indoors);

/* How much a sample matters, from its share of buried rays. It falls smoothly, since one-sided
 * surfaces show their backs to open spots too, and never to 0, so that hidden faces get values. */
static inline float vao_exposure(float buried_share) {
    float open = 1 - buried_share;
    return greater(square(square(open)), 0.002F);
}

#endif
