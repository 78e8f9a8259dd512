#include "tree_boxes.h"

#include "base/stretches.h"
#include "geometry/opacity.h"

typedef struct {
    const vao_stage *stage;
    const uint32_t *parts;
    bool skips_clear;
    box *boxes;
    range *ranges; /* each begins where its part has room, until the gaps are closed */
    uint32_t end;  /* the end of the boxes that have no gaps between them */
} boxing;

static size_t count_triangles(const void *context, size_t list) {
    const boxing *work = context;
    return work->stage->parts[work->parts[list]].placement->mesh->triangle_count;
}

static box box_of(const vao_stage *stage, size_t triangle) {
    box bounds = empty_box;
    for (int k = 0; k < 3; k++) {
        vec3 point = stage->positions[stage->triangle_vertices[triangle].of[k]];
        quad corner = {point.x, point.y, point.z, 0};
        bounds = joined(bounds, (box){corner, corner});
    }
    quad_bits tag = {0, 0, 0, (int32_t)triangle | TRIANGLE_TAG};
    return (box){(quad)((quad_bits)bounds.low | tag), bounds.high};
}

static void box_stretch(void *context, vao_stretch stretch, void *filled) {
    const boxing *work = context;
    const vao_part *part = &work->stage->parts[work->parts[stretch.list]];
    uint32_t begin = work->ranges[stretch.list].begin + stretch.begin;
    uint32_t end = begin;
    for (size_t i = stretch.begin; i < stretch.end; i++) {
        if (!work->skips_clear || vao_material_at(part, i).alpha.factor > 0 ||
            vao_tints_light(part, i)) {
            work->boxes[end++] = box_of(work->stage, part->first.triangles + i);
        }
    }
    *(range *)filled = range_of(work->boxes, begin, end);
}

static void close_gap(void *context, size_t list, const void *sum) {
    boxing *work = context;
    const range *filled = sum;
    if (filled->begin != work->end) {
        memmove(&work->boxes[work->end], &work->boxes[filled->begin],
                size_of(filled) * sizeof(box));
    }
    work->ranges[list].bounds = joined(work->ranges[list].bounds, filled->bounds);
    work->ranges[list].end = work->end += size_of(filled);
}

bool vao_box_parts(vao_task *task, const vao_stage *stage, const uint32_t *parts, size_t count,
                   bool skips_clear, box *boxes, range *ranges) {
    boxing work = {stage, parts, skips_clear, boxes, ranges, 0};
    for (uint32_t list = 0, room = 0; list < count; room += count_triangles(&work, list++)) {
        ranges[list] = (range){empty_box, room, 0};
    }
    vao_sum_lists(task, count,
                  (vao_summing){count_triangles, box_stretch, close_gap, sizeof(range)}, &work);
    for (uint32_t list = 0, end = 0; list < count; end = ranges[list++].end) {
        ranges[list].begin = end;
        ranges[list].end = ranges[list].end > end ? ranges[list].end : end;
    }
    return vao_task_continues(task);
}
