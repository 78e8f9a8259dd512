/* Which points a capture sees, sixteen at a time. addon/scene/captures/shaders.py does the same. */
#ifndef VAO_RASTER_VOTE_H
#define VAO_RASTER_VOTE_H

#include "raster_wide.h"

/* The texel that each point reads, and its height there.
 *
 * A texel's centre is up to half a texel away along each side. The point is lifted by just as much
 * as that can sink it below its own plane: nothing when seen head-on, and 0.71 texels at most. A
 * bias in depth would have to grow without limit at a grazing view, and would leak through walls.
 */
WIDE_INLINE wide3 spot_of(const vao_shot *shot, const vao_point_pack *pack) {
    const vao_capture_layer *layer = shot->layer;
    const float (*axis)[3] = shot->axis->rows;
    wide3 normal = wide3_load(pack->normals);
    wide slope =
        wide_add(wide_abs(wide3_dot(normal, axis[0])), wide_abs(wide3_dot(normal, axis[1])));
    wide lift = wide_add(wide_multiply(slope, wide_all(0.5F)), wide_all(layer->lift));
    wide3 step = wide3_along(wide3_load(pack->insets), normal, lift);
    wide3 spot = wide3_project(
        wide3_along(wide3_load(pack->positions), step, wide_all(layer->texel)), &shot->projection);
    float last = (float)shot->capture->resolution - 1;
    return (wide3){whole_within(spot.x, 0, last), whole_within(spot.y, 0, last), spot.z};
}

WIDE_CODE static void want(const vao_shot *shot, const vao_point_pack *points, size_t begin,
                           size_t end) {
    for (size_t pack = begin; pack < end; pack++) {
        wide3 spot = spot_of(shot, &points[pack]);
        float x[VAO_PACK];
        float y[VAO_PACK];
        wide_store(x, spot.x);
        wide_store(y, spot.y);
        vao_capture_want(shot->capture, x, y);
    }
}

/* Of the axis's two views, each point asks the one on the side of its normal. */
WIDE_INLINE uint32_t seen_by(const vao_shot *shot, const vao_point_pack *pack, uint32_t lower) {
    const vao_capture *capture = shot->capture;
    wide3 spot = spot_of(shot, pack);
    wide numbers = texel_at(spot.x, spot.y, capture->stride);
    uint32_t texels[VAO_PACK];
    memcpy(texels, &numbers, sizeof texels);
    float nearest[VAO_PACK];
    for (int lane = 0; lane < VAO_PACK; lane++) {
        nearest[lane] = capture->heights[texels[lane]][lower >> lane & 1];
    }
    for (int lane = 0; capture->runners_up && lane < VAO_PACK; lane++) {
        const vao_runner_up *next = &capture->runners_up[texels[lane]][lower >> lane & 1];
        if (pack->families[lane] != 0 && pack->families[lane] == next->family) {
            nearest[lane] = next->height;
        }
    }
    wide height = wide_select(lower, wide_subtract(wide_all(0), spot.z), spot.z);
    return wide_up_to(wide_load(nearest), height);
}

WIDE_INLINE void count_lanes(float counts[VAO_PACK], uint32_t lanes) {
    wide_store(counts, wide_add(wide_load(counts), wide_select(lanes, wide_all(1), wide_all(0))));
}

WIDE_CODE static void vote(const vao_survey *survey, const vao_shot shots[2], vao_tally *tallies,
                           size_t begin, size_t end) {
    for (size_t number = begin; number < end; number++) {
        const vao_point_pack *pack = &survey->points[number];
        if (number + PACKS_AHEAD < end) {
            prefetch(pack + PACKS_AHEAD, offsetof(vao_point_pack, families));
        }
        wide cosine = wide3_dot(wide3_load(pack->normals), shots->axis->rows[2]);
        uint32_t lower = wide_below(cosine, wide_all(0));
        uint32_t votes = wide_below(wide_all(survey->rim), wide_abs(cosine));
        uint32_t seen = survey->ground ? votes & ~lower : votes;
        for (const vao_shot *shot = shots; seen && shot < shots + 2; shot++) {
            if (shot->layer->batch_count > 0) {
                seen &= seen_by(shot, pack, lower);
            }
        }
        count_lanes(tallies[number].seen, seen);
        count_lanes(tallies[number].votes, votes);
    }
}

#endif
