/* Decides, for each smooth piece of surface, what the back faces that it sees mean. */
#ifndef VAO_WHEREABOUTS_H
#define VAO_WHEREABOUTS_H

#include "samples.h"
#include "topology.h"

/* Fills `whereabouts` from the pilot round. A piece with one spot that is bright and sees no back
 * face at any distance is outdoors, and its other spots are buried. A piece with none is hidden if
 * it is dark, and otherwise stands indoors. */
bool vao_find_whereabouts(vao_task *task, const vao_topology *topology, vao_sampling *sampling);

#endif
