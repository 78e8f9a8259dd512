#include "burial.h"

/* A slope that clears the rounding of a flat surface. */
#define GRAZING_RISE 0.01F

enum { GRAZING_RAYS = 1 << 0 | 1 << 1 | 1 << 3 | 1 << 4, MOST_CROSSINGS = 4 };

static bool is_within_reach(const vao_part *part, vec3 point, float reach) {
    vec3 nearest = highest(lowest(point, part->high), part->low);
    return length(subtract(nearest, point)) <= reach;
}

/* Most backs are within reach, and for those it need not be asked whose they are. */
static void look_far(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan,
                     vao_sight *sight) {
    fan->end = INFINITY;
    vao_look(tracer, viewer, fan, VAO_LOOK_DISTANCES, sight);
    vao_fan again = *fan;
    again.live = 0;
    for (uint32_t rays = sight->back; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        again.live |= (uint32_t)(sight->distance[ray] > viewer->reach) << ray;
        again.start[ray] = greater(0.99F * sight->distance[ray], fan->start[ray]);
    }
    if (!again.live) {
        return;
    }
    vao_sight named;
    vao_look(tracer, viewer, &again, VAO_LOOK_SURFACES, &named);
    for (uint32_t rays = named.stopped; rays; rays &= rays - 1) {
        uint32_t part = named.surfaces[vao_first_ray(rays)].part;
        if (part != VAO_NO_PART &&
            !is_within_reach(&tracer->stage->parts[part], fan->origin, viewer->reach)) {
            sight->back &= ~(1U << vao_first_ray(rays));
        }
    }
}

uint32_t vao_rays_to_backs(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan) {
    vao_sight sight;
    look_far(tracer, viewer, fan, &sight);
    return sight.back;
}

/* The live rays that leave two more solids than they enter. */
static uint32_t rays_out_of_two(const vao_tracer *tracer, const vao_part *viewer, vao_fan *fan) {
    int depths[VAO_FAN] = {0};
    uint32_t found = 0;
    for (int crossing = 0; fan->live && crossing < MOST_CROSSINGS; crossing++) {
        vao_sight sight;
        look_far(tracer, viewer, fan, &sight);
        fan->live = crossing == 0 ? sight.back : sight.stopped;
        for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            depths[ray] += sight.back >> ray & 1 ? 1 : -1;
            found |= (uint32_t)(depths[ray] > 1) << ray;
            fan->start[ray] = vao_just_past(viewer, fan, sight.distance[ray]);
        }
        fan->live &= ~found;
    }
    return found;
}

/* Turns four of the rays to run along the surface, at right angles to one another. */
static void aim_grazing_rays(vao_fan *fan) {
    vec3 sideways = vao_direction(&fan->directions, VAO_FAN - 2);
    for (uint32_t rays = GRAZING_RAYS; rays; rays &= rays - 1) {
        sideways = unit_or(cross(fan->facing, sideways), fan->facing);
        vao_set_direction(&fan->directions, vao_first_ray(rays),
                          along(sideways, fan->facing, GRAZING_RISE));
    }
}

float vao_buried_share(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                       const vao_sight *near, bool indoors) {
    uint32_t open = fan->end < INFINITY ? fan->live & ~near->stopped : 0;
    uint32_t far_rays = VAO_FAR_RAYS & (indoors ? open | near->back : open);
    if (!near->back && !far_rays) {
        return 0;
    }
    vao_fan probe = *fan;
    aim_grazing_rays(&probe);
    probe.live = GRAZING_RAYS | far_rays;
    uint32_t inside = (indoors ? rays_out_of_two : vao_rays_to_backs)(tracer, viewer, &probe);
    float far = (float)vao_ray_count(inside & far_rays);
    float share = far / (float)vao_ray_count(VAO_FAR_RAYS);
    if (!indoors) {
        float for_each = far_rays ? (float)vao_ray_count(open) / (float)vao_ray_count(far_rays) : 0;
        share = ((float)vao_ray_count(near->back) + far * for_each) / VAO_FAN;
    }
    /* Half the sides are enough: a face that dips under the ground sees no more. */
    return share * lesser((float)vao_ray_count(inside & GRAZING_RAYS) / 2, 1);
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
