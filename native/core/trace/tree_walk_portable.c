#include "tree_walk.h"

const vao_walks vao_walks_portable = {walk_any, walk_nearest, read_ends};
