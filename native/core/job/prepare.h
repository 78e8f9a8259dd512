/* All that comes before the samples. */
#ifndef VAO_PREPARE_H
#define VAO_PREPARE_H

#include "geometry/layout.h"

/* Opens the layout of input that has passed its checks, welds its meshes, and finds its outline
 * shells, sides and distances. If that takes rays, it leaves their prepared scene in the layout. */
bool vao_prepare(vao_task *task, const vao_scene *scene, const vao_options *options,
                 vao_layout *layout);

#endif
