/* Carries the results of a bake back through the modifiers, to the meshes that the user edits. */
#ifndef VAO_CARRY_H
#define VAO_CARRY_H

#include "geometry/layout.h"
#include "measure/measure.h"

/* Fills the values of one origin's source from the shading of `shown`, and `copies` in its
 * findings. `landed` becomes that source with each vertex where it is shown, and the normals it is
 * shown with.
 */
bool vao_carry(vao_task *task, const vao_placement *shown, const vao_measure *measure,
               float *source_values, vao_mesh *landed);

/* Carries each baked placement that has an origin into the values of the same placement of `scene`.
 * Then it makes those agree where they meet other baked meshes. It takes the task's progress from
 * `start` to `end`. */
bool vao_carry_all(vao_task *task, const vao_layout *layout, const vao_scene *scene,
                   const vao_measure *measure, float start, float end);

#endif
