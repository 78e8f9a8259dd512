/* Which points a capture sees, sixteen at a time. The add-on's shaders do the same on a GPU. */
#ifndef VAO_RASTER_VOTE_H
#define VAO_RASTER_VOTE_H

#include "raster_wide.h"

WIDE_INLINE wide3 nearest_texel(const vao_layer_view *view, wide3 sample) {
    float last = (float)view->capture->resolution - 1;
    return (wide3){whole_within(sample.x, 0, last), whole_within(sample.y, 0, last), sample.z};
}

/* The texel that each point reads, and its height there.
 *
 * A texel's centre is up to half a texel away along each side. If that sinks the point below its
 * own plane, it is lifted by the most that it could sink: nothing when seen head-on, and 0.71
 * texels at most. A bias in depth would grow without limit at a grazing view, and leak through
 * walls. */
WIDE_INLINE wide3 sample_of(const vao_layer_view *view, const vao_point_pack *pack) {
    const vao_capture_layer *layer = view->layer;
    const float (*axis)[3] = view->axis->rows;
    wide3 normal = wide3_load(pack->normals);
    wide3 step = wide3_along(wide3_load(pack->insets), normal, wide_all(layer->lift));
    wide3 sample = wide3_project(
        wide3_along(wide3_load(pack->positions), step, wide_all(layer->texel)), &view->projection);
    wide3 slope = {wide3_dot(normal, axis[0]), wide3_dot(normal, axis[1]),
                   wide3_dot(normal, axis[2])};
    wide3 shift = subtract3(nearest_texel(view, sample), sample);
    wide rise = wide_add(wide_multiply(shift.x, slope.x), wide_multiply(shift.y, slope.y));
    wide most = wide_multiply(wide_add(wide_abs(slope.x), wide_abs(slope.y)), wide_all(0.5F));
    wide lift = wide_select(wide_below(rise, wide_all(0)), most, wide_all(0));
    return nearest_texel(view, wide3_along(sample, slope, lift));
}

WIDE_CODE static void request_texels(const vao_layer_view *view, const vao_point_pack *points,
                                     size_t begin, size_t end) {
    for (size_t pack = begin; pack < end; pack++) {
        wide3 sample = sample_of(view, &points[pack]);
        float x[VAO_PACK];
        float y[VAO_PACK];
        wide_store(x, sample.x);
        wide_store(y, sample.y);
        vao_capture_request(view->capture, x, y);
    }
}

/* Of the axis's two views, each point is tested in the one on the side of its normal. */
WIDE_INLINE uint32_t seen_by(const vao_layer_view *view, const vao_point_pack *pack,
                             uint32_t lower) {
    const vao_capture *capture = view->capture;
    wide3 sample = sample_of(view, pack);
    wide numbers = texel_at(sample.x, sample.y, capture->stride);
    uint32_t texels[VAO_PACK];
    memcpy(texels, &numbers, sizeof texels);
    float nearest[VAO_PACK];
    for (int lane = 0; lane < VAO_PACK; lane++) {
        nearest[lane] = capture->heights[texels[lane]][lower >> lane & 1];
    }
    for (int lane = 0; capture->peeled && lane < VAO_PACK; lane++) {
        const vao_peeled_depth *next = &capture->peeled[texels[lane]][lower >> lane & 1];
        if (pack->families[lane] != 0 && pack->families[lane] == next->family) {
            nearest[lane] = next->height;
        }
    }
    wide height = wide_select(lower, wide_subtract(wide_all(0), sample.z), sample.z);
    return wide_up_to(wide_load(nearest), height);
}

WIDE_INLINE void count_lanes(float counts[VAO_PACK], uint32_t lanes) {
    wide_store(counts, wide_add(wide_load(counts), wide_select(lanes, wide_all(1), wide_all(0))));
}

WIDE_CODE static void vote(const vao_capture_plan *plan, const vao_layer_view views[2],
                           vao_view_counts *tallies, size_t begin, size_t end) {
    for (size_t number = begin; number < end; number++) {
        const vao_point_pack *pack = &plan->points[number];
        if (number + PACKS_AHEAD < end) {
            prefetch(pack + PACKS_AHEAD, offsetof(vao_point_pack, families));
        }
        wide cosine = wide3_dot(wide3_load(pack->normals), views->axis->rows[2]);
        uint32_t lower = wide_below(cosine, wide_all(0));
        uint32_t votes = wide_below(wide_all(plan->min_cosine), wide_abs(cosine));
        uint32_t seen = plan->ground ? votes & ~lower : votes;
        for (const vao_layer_view *view = views; seen && view < views + 2; view++) {
            if (view->layer->batch_count > 0) {
                seen &= seen_by(view, pack, lower);
            }
        }
        count_lanes(tallies[number].seen, seen);
        count_lanes(tallies[number].votes, votes);
    }
}

#endif
