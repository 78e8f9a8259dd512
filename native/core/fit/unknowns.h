/* The map of unknowns holds every reason for which a corner's value is not free.
 *
 * 1. Corners that must agree have the same unknown.
 * 2. A hanging node takes the value that an edge interpolates. It lies at a T-junction, across a
 *    tile's border, or at a vertex of a pinned neighbour that it is not welded to.
 * 3. A pinned unknown keeps the value that the caller gave, even if it is a hanging node.
 *
 * The fit and Add Detail use the map of one stage. Results that no single fit can make agree, such
 * as those of linked duplicates, get a map of the whole job in sharing/ties.h.
 */
#ifndef VAO_UNKNOWNS_H
#define VAO_UNKNOWNS_H

#include "elements.h"

typedef struct {
    uint32_t unknowns[3]; /* the hanging one, and then the ends of its edge */
    float fraction;       /* of the way along that edge */
} vao_hanging_node;

typedef struct {
    uint32_t *of_corners;
    size_t count;
    bool *pinned; /* one for each unknown */
    vao_hanging_node *hanging;
    size_t hanging_count;
} vao_unknowns;

/* Maps the corners of the elements' triangles. The unknowns are the elements' clusters. */
bool vao_map_unknowns(vao_task *task, const vao_elements *elements, vao_unknowns *unknowns);

/* Returns a corner of a triangle that pins the unknown, and sets `*values` to what it pins. */
uint32_t vao_find_pin(const vao_elements *elements, size_t unknown, const float **values);

/* Gives each hanging node the value of its edge. `values` has the channels of each unknown. An edge
 * may itself end on a hanging node, and each pass settles one more link of such a chain. */
bool vao_settle_hanging_nodes(vao_task *task, const vao_unknowns *unknowns, int passes,
                              size_t channels, float *values);

#endif
