/* Several maps of one channel each as one measure, so that they share the samples and the fit. */
#ifndef VAO_PACK_H
#define VAO_PACK_H

#include "measure.h"

vao_measure vao_pack_of(const vao_options *options);

#endif
