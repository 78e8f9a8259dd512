#include "base/simd.h"

#if VAO_HAS_X86_LEVELS
#define VAO_WIDE_AVX512
#include "tree_walk.h"

const vao_walks vao_walks_avx512 = {walk_any, walk_nearest, read_ends};
#endif
