#include "methods.h"

#include "refine/detail.h"
#include "surface/surface.h"
#include "vertex/vertex.h"

static bool takes_detail(const vao_stage *stage) {
    bool takes = false;
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        takes |= stage->parts[i].placement->detail != NULL;
    }
    return takes;
}

bool vao_bake_by_method(vao_task *task, vao_tracer *tracer, const vao_measure *measure,
                        const vao_options *options, int64_t *budget, float start, float end) {
    if (options->detail != VAO_DETAIL_NONE && takes_detail(tracer->stage)) {
        return vao_bake_with_detail(task, tracer, measure, options, budget, start, end);
    }
    return options->method == VAO_METHOD_SURFACE
               ? vao_bake_surface(task, tracer, measure, options)
               : vao_bake_vertices(task, tracer, measure, options);
}
