#include "base/simd.h"

#if VAO_HAS_X86_LEVELS
#define VAO_WIDE_AVX2
#include "raster_draw.h"
#include "raster_vote.h"

const vao_raster_kernels vao_raster_avx2 = {request_texels, draw, vote};
#endif
