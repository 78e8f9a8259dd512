/* Shares out one fan of shadow rays among any number of emitters, by how much each may matter.
 *
 * The emitters are the leaves of a tree. For each receiver the tree is opened where that gains the
 * most, until there are as many groups as rays, and each group is stood for by one emitter that is
 * chosen by chance: Yuksel, "Stochastic Lightcuts", 2019. So a few lamps are each lit exactly, and
 * the time for many grows with the logarithm of their number.
 */
#ifndef VAO_EMITTER_TREE_H
#define VAO_EMITTER_TREE_H

#include "shadow_rays.h"
#include "trace/fan.h"

/* The roots of two trees. Each is null if there are no such emitters. */
typedef struct {
    struct vao_emitter_node *distant, *local;
} vao_emitter_forest;

typedef struct {
    const vao_emitter *emitter;
    float weight; /* 1 over the chance that it was chosen */
    uint32_t rays;
} vao_choice;

bool vao_emitter_forest_build(vao_task *task, const vao_emitters *distant,
                              const vao_emitters *local, vao_emitter_forest *forest);

/* Returns the number of choices. Their rays come to a fan at most. */
size_t vao_choose_emitters(const vao_emitter_forest *forest, const vao_receiver *receiver,
                           uint32_t bits, vao_choice choices[VAO_FAN]);

#endif
