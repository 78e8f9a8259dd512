/* Finds the surface that stands in a room whose faces look outward.
 *
 * Such a room looks just like a solid that buries all that is in it. But nearly all the bright
 * spots of a smooth piece there see back faces, while a partly buried piece has some in the open.
 */
#ifndef VAO_INDOORS_H
#define VAO_INDOORS_H

#include "samples.h"

/* Fills `indoors` from the pilot round. */
bool vao_find_indoors(vao_task *task, const vao_sampling *sampling);

#endif
