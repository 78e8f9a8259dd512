#include "tree_boxes.h"

#include "base/stretches.h"
#include "geometry/opacity.h"

typedef struct {
    const vao_stage *stage;
    const uint32_t *parts;
    bool skips_clear;
    box *boxes;
    range *filled; /* 1 a stretch */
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

static void box_stretch(void *context, vao_stretch stretch) {
    const boxing *work = context;
    const vao_part *part = &work->stage->parts[work->parts[stretch.list]];
    uint32_t begin = work->filled[stretch.number].begin;
    uint32_t end = begin;
    for (size_t i = stretch.begin; i < stretch.end; i++) {
        if (!work->skips_clear || vao_material_at(part, i).alpha.factor > 0) {
            work->boxes[end++] = box_of(work->stage, part->first.triangles + i);
        }
    }
    work->filled[stretch.number] = range_of(work->boxes, begin, end);
}

static void close_gaps(const boxing *work, const vao_stretches *stretches, size_t count,
                       range *ranges) {
    uint32_t end = 0;
    for (size_t list = 0, next = 0; list < count; list++) {
        ranges[list] = (range){empty_box, end, end};
        for (; next < stretches->count && stretches->all[next].list == list; next++) {
            const range *own = &work->filled[next];
            if (own->begin != end) {
                memmove(&work->boxes[end], &work->boxes[own->begin], size_of(own) * sizeof(box));
            }
            ranges[list].bounds = joined(ranges[list].bounds, own->bounds);
            ranges[list].end = end += size_of(own);
        }
    }
}

bool vao_box_parts(vao_task *task, const vao_stage *stage, const uint32_t *parts, size_t count,
                   bool skips_clear, box *boxes, range *ranges) {
    boxing work = {stage, parts, skips_clear, boxes, NULL};
    vao_stretches stretches;
    vao_cut_stretches(task, count, count_triangles, &work, &stretches);
    work.filled = VAO_NEW(task, range, stretches.count);
    for (uint32_t i = 0, begin = 0; work.filled && i < stretches.count; i++) {
        work.filled[i].begin = begin;
        begin += stretches.all[i].end - stretches.all[i].begin;
    }
    if (!work.filled || !vao_run_stretches(task, &stretches, box_stretch, &work)) {
        return false;
    }
    close_gaps(&work, &stretches, count, ranges);
    vao_free(task, work.filled);
    vao_free(task, stretches.all);
    return true;
}
