#include "raster_draw.h"
#include "raster_vote.h"

const vao_raster_kernels vao_raster_portable = {request_texels, draw, vote};
