/* The prepared scene: a stage and its tracer. The survey builds one for its few rays and leaves it
 * in the layout, so that a bake of the same placements need build nothing. */
#ifndef VAO_PREPARED_H
#define VAO_PREPARED_H

#include "tracer.h"

typedef struct vao_prepared {
    vao_stage stage;
    vao_tracer tracer;
} vao_prepared;

/* Returns the layout's prepared scene if that has the placements which are baked now. Otherwise it
 * frees that and builds another. Null on failure. Without `traces` there may be no tracer. */
vao_prepared *vao_prepared_for(vao_task *task, const vao_layout *layout, const vao_options *options,
                               bool traces);

/* Applies new verdicts to the layout's prepared scene, if it has one. `changed` has their flags. */
bool vao_apply_flags(vao_task *task, const vao_layout *layout, const vao_options *options,
                     uint8_t changed);

/* Leaves it empty, so that no layout takes it again. */
void vao_prepared_free(vao_task *task, vao_prepared *prepared);

#endif
