#include "burial.h"
#include "base/tuning.h"

/* A slope that clears the rounding of a flat surface. */
#define GRAZING_RISE 0.003F

enum { GRAZING_RAYS = 4, MOST_CROSSINGS = 3 };

static void look_far(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan,
                     vao_sight *sight) {
    const vao_stage *stage = tracer->stage;
    fan->end = INFINITY;
    /* The viewer is always within reach, so alone it need not ask whose a back is. */
    bool asks = stage->part_count > 1;
    vao_look(tracer, viewer, fan, asks ? VAO_LOOK_SURFACES : VAO_LOOK_DISTANCES, sight);
    for (uint32_t rays = asks ? sight->back : 0; rays; rays &= rays - 1) {
        uint32_t part = sight->surfaces[vao_first_ray(rays)].part;
        if (part != VAO_NO_PART && distance_to_box(fan->origin, stage->parts[part].low,
                                                   stage->parts[part].high) > viewer->reach) {
            sight->back &= ~(1U << vao_first_ray(rays));
        }
    }
}

uint32_t vao_rays_to_backs(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan) {
    vao_sight sight;
    look_far(tracer, viewer, fan, &sight);
    return sight.back;
}

uint32_t vao_rays_out_of_solids(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan) {
    int depths[VAO_FAN] = {0};
    uint32_t found = 0;
    for (int crossing = 0; fan->live && crossing < MOST_CROSSINGS; crossing++) {
        vao_sight sight;
        look_far(tracer, viewer, fan, &sight);
        for (uint32_t rays = sight.stopped; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            depths[ray] += sight.back >> ray & 1 ? 1 : -1;
            found |= (uint32_t)(depths[ray] > 0) << ray;
            fan->start[ray] = vao_just_past(viewer, fan, sight.distance[ray]);
        }
        fan->live = sight.stopped & ~found;
    }
    return found;
}

/* Whether back faces stop rays that run along the surface, at right angles to one another. One is
 * enough: a face that dips under another may see no more. */
static bool is_closed_in(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan) {
    vao_fan grazing = *fan;
    grazing.live = (1U << GRAZING_RAYS) - 1;
    vec3 sideways = vao_direction(&fan->directions, VAO_FAN - 2);
    for (int ray = 0; ray < GRAZING_RAYS; ray++) {
        sideways = unit_or(cross(fan->facing, sideways), fan->facing);
        vao_set_direction(&grazing.directions, ray, along(sideways, fan->facing, GRAZING_RISE));
    }
    return vao_rays_to_backs(tracer, viewer, &grazing) != 0;
}

/* Back faces that come down to the surface are no roof, so no grazing rays need to ask. */
static bool backs_come_down(const vao_fan *fan, const vao_sight *sight) {
    float lowest = INFINITY;
    float highest = 0;
    for (uint32_t rays = sight->back; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        float height =
            sight->distance[ray] * dot(vao_direction(&fan->directions, ray), fan->facing);
        lowest = lesser(height, lowest);
        highest = greater(height, highest);
    }
    return lowest < VAO_ROOF_EVENNESS * highest;
}

/* On a triangle that is not large, one sample's answer serves all that see no more back faces. */
static bool recall_closed_in(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                             uint32_t backs, vao_burial *known) {
    if (!known->closed_in && backs > known->open_backs) {
        known->closed_in = is_closed_in(tracer, viewer, fan);
        known->open_backs = (uint8_t)backs;
    }
    return known->closed_in;
}

/* Counts those of the rays that are stopped within a distance. */
static uint32_t stopped_within(const vao_sight *sight, uint32_t rays, float distance) {
    uint32_t count = 0;
    if (rays) {
#pragma GCC unroll 1 /* Unrolled, the loop would not become vector code. */
        for (int ray = 0; ray < VAO_FAN; ray++) {
            count += (uint32_t)((rays & vao_ray_bits[ray]) != 0) &
                     (uint32_t)(sight->distance[ray] < distance);
        }
    }
    return count;
}

/* Continues those of the far rays that nothing has stopped, from the end of the reach. */
static void go_on(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                  const vao_sight *near, vao_fan *onward, vao_sight *far) {
    *onward = *fan;
    onward->live &= fan->end < INFINITY ? VAO_FAR_RAYS & ~near->stopped : 0;
    far->back = 0;
    if (onward->live) {
        vao_fan_start_at(onward, fan->end);
        look_far(tracer, viewer, onward, far);
    }
}

static float buried_fraction_indoors(const vao_tracer *tracer, const vao_part *viewer,
                                     const vao_fan *fan, const vao_sight *near) {
    vao_fan onward;
    vao_sight far;
    go_on(tracer, viewer, fan, near, &onward, &far);
    onward.live = (near->back & VAO_FAR_RAYS) | far.back;
    for (uint32_t rays = onward.live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        onward.start[ray] =
            vao_just_past(viewer, fan, (far.back >> ray & 1 ? &far : near)->distance[ray]);
    }
    return (float)vao_ray_count(vao_rays_out_of_solids(tracer, viewer, &onward)) /
           (float)vao_ray_count(VAO_FAR_RAYS);
}

float vao_buried_fraction(const vao_tracer *tracer, const vao_facet *facet, const vao_fan *fan,
                          const vao_sight *near, vao_burial *known) {
    const vao_part *viewer = facet->part;
    uint32_t backs = vao_ray_count(near->back);
    if (backs == 0 && !known->large) {
        return 0;
    }
    /* Where a triangle cannot reach out of the solid, it matters little just how buried it is. */
    bool straddles =
        known->large ||
        stopped_within(near, near->back, VAO_STRADDLE * vao_longest_edge(facet->points)) > 0;
    if (known->indoors) {
        return straddles ? buried_fraction_indoors(tracer, viewer, fan, near) : 0;
    }
    bool comes_down = backs_come_down(fan, near);
    known->closed_in |= comes_down && !known->large;
    if (!known->large && !recall_closed_in(tracer, viewer, fan, backs, known)) {
        return 0;
    }
    float buried = (float)backs / VAO_FAN;
    if (straddles && backs < VAO_PLAINLY_BURIED) {
        vao_fan onward;
        vao_sight far;
        go_on(tracer, viewer, fan, near, &onward, &far);
        if (far.back) {
            buried += (float)(vao_ray_count(far.back) * (VAO_FAN - vao_ray_count(near->stopped))) /
                      (float)(vao_ray_count(onward.live) * VAO_FAN);
        }
    }
    return buried > 0 && known->large && !comes_down && !is_closed_in(tracer, viewer, fan) ? 0
                                                                                           : buried;
}

float vao_slit_exposure(const vao_fan *fan, const vao_sight *near, float edge) {
    const float depth = lesser(VAO_SLIT_REACH * fan->end, VAO_SLIT_EDGE * edge);
    const uint32_t open = VAO_FAN - stopped_within(near, near->stopped, depth);
    return greater(square(lesser((float)open / (VAO_SLIT_RAYS * VAO_FAN), 1)), VAO_SLIT_WEIGHT);
}

bool vao_is_indoors(const vao_tracer *tracer, const vao_surface_rays *rays, vao_part_piece piece) {
    const vao_part *part = piece.part;
    const vao_mesh_piece *shape = &part->shape->pieces.pieces[piece.number];
    const double scale = cbrt(fabs(vao_determinant(&part->transform)));
    if (scale * scale * shape->facing.area < VAO_LEAST_INDOOR_AREA * square(part->reach)) {
        return false;
    }
    vao_lookout lookout = vao_lookout_on(tracer, rays, piece);
    lookout.distance = lesser(part->reach, VAO_DETAIL_FRACTION * lookout.region.diagonal);
    lookout.is_local = true;
    /* A prop may poke through a room's ceiling, but a floor that shows at all is no prop. */
    const float floor_votes = vao_piece_side(shape) > 0 ? 1 : VAO_INDOOR_FANS;
    float inside = 0;
    float outside = 0;
    for (float fans = 0; inside + VAO_INDOOR_FANS - fans > VAO_INDOOR_MAJORITY * outside &&
                         fans < VAO_INDOOR_FANS;) {
        vao_view view = {.fans = fans};
        bool faces_up = vao_look_out(&lookout, false, &view).z > 0.5F;
        fans = view.fans;
        inside += (float)(view.backs > VAO_PLAINLY_SEEN && view.far > 0);
        outside += view.far > 0 && view.backs < VAO_STRAY_RAYS
                       ? (faces_up ? floor_votes : view.exposed)
                       : 0;
    }
    return inside > VAO_INDOOR_MAJORITY * outside;
}

bool vao_is_covered(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                    float lift) {
    /* From below, the surface itself is a back, which loses a tie with any front. */
    vao_fan upward = *fan;
    upward.origin = along(fan->origin, fan->facing, -2 * lift);
    upward.end = 2 * lift;
    upward.live &= 1;
    vao_set_direction(&upward.directions, 0, fan->facing);
    vao_sight sight;
    vao_look(tracer, viewer, &upward, VAO_LOOK_DISTANCES, &sight);
    return sight.stopped & ~sight.back;
}
