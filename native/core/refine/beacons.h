/* A small pool of light on a large face can lie between all the samples. The measure's beacons,
 * which are spots that its lamps shine on, become samples there. One then weighs as much as the
 * others, which draws new vertices to it until ordinary samples find the pool. */
#ifndef VAO_REFINE_BEACONS_H
#define VAO_REFINE_BEACONS_H

#include "refiner.h"

/* Call it once the other samples are traced, and before the refiner is opened. */
bool vao_sample_beacons(vao_refiner *refiner);

#endif
