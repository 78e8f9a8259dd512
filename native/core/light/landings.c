#include "landings.h"

#include "emitters.h"
#include "geometry/opacity.h"

/* Moves a landing clear of the rounding of coordinates of this size, and of a wall that meets the
 * surface there. */
static vao_landing lifted(const vao_part *viewer, vec3 position, vec3 normal, vec3 direction,
                          float size) {
    float lift = 1e-5F * viewer->diagonal + 1e-6F * size;
    normal = scaled(normal, dot(normal, direction) > 0 ? -1 : 1);
    return (vao_landing){.position = along(position, subtract(normal, direction), lift),
                         .normal = normal};
}

static vao_landing on_ground(const vao_stage *stage, const vao_part *viewer, const vao_fan *fan,
                             int ray, float distance) {
    vec3 direction = vao_direction(&fan->directions, ray);
    vec3 position = along(fan->origin, direction, distance);
    position.z = stage->ground;
    vao_landing landing =
        lifted(viewer, position, (vec3){0, 0, 1}, direction, fabsf(stage->ground));
    landing.color = (vec3){VAO_PLAIN_GRAY, VAO_PLAIN_GRAY, VAO_PLAIN_GRAY};
    return landing;
}

static void land_on(const vao_hit *hit, const vao_part *viewer, const vao_fan *fan, int ray,
                    vao_landings *found) {
    const vao_mesh *mesh = hit->part->placement->mesh;
    vec3 direction = vao_direction(&fan->directions, ray);
    float size = 0;
    for (int k = 0; k < 3; k++) {
        size = greater(largest_coordinate(hit->points[k]), size);
    }
    found->landings[ray] = lifted(
        viewer, hit->position, unit_or(vao_area_normal(hit->points), direction), direction, size);
    found->landings[ray].color =
        vao_base_color(mesh, hit->triangle, hit->barycentric[1], hit->barycentric[2]);
}

/* Returns whether the ray stops at the surface that it was found to meet. With a `chance` of 0 it
 * always does. */
static bool meet(const vao_tracer *tracer, const vao_part *viewer, const vao_fan *fan,
                 const vao_sight *sight, int ray, float chance, vao_landings *found) {
    if (sight->surfaces[ray].part == VAO_NO_PART) {
        found->landings[ray] = on_ground(tracer->stage, viewer, fan, ray, sight->distance[ray]);
        return true;
    }
    vao_hit hit = vao_hit_on(tracer->stage, fan, ray, sight->surfaces[ray]);
    const vao_mesh *mesh = hit.part->placement->mesh;
    if (!vao_emission_is_listed(hit.part)) {
        found->lights[ray] =
            add(found->lights[ray],
                vao_emission(mesh, hit.triangle, hit.barycentric[1], hit.barycentric[2]));
    }
    if (chance > 0 &&
        chance >= vao_opacity(mesh, hit.triangle, hit.barycentric[1], hit.barycentric[2])) {
        return false;
    }
    land_on(&hit, viewer, fan, ray, found);
    return true;
}

void vao_find_landings(const vao_tracer *tracer, const vao_world *world, const vao_part *viewer,
                       const vao_fan *fan, const vao_sight *sight, uint32_t bits,
                       vao_landings *found) {
    found->landed = 0;
    memset(found->lights, 0, sizeof found->lights);
    vao_fan rest = *fan;
    if (sight) {
        rest.live &= sight->crossed;
        found->landed = sight->stopped & ~sight->crossed;
        for (uint32_t rays = found->landed; rays; rays &= rays - 1) {
            meet(tracer, viewer, fan, sight, vao_first_ray(rays), 0, found);
        }
    }
    while (rest.live) {
        vao_sight first;
        vao_look(tracer, viewer, &rest, VAO_LOOK_FIRST_SURFACES, &first);
        for (uint32_t rays = first.stopped; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            bits = mix_bits(bits, (uint32_t)ray);
            bool stops = meet(tracer, viewer, &rest, &first, ray, fraction(bits), found);
            found->landed |= stops ? vao_ray_bits[ray] : 0;
            rest.start[ray] = vao_just_past(viewer, &rest, first.distance[ray]);
        }
        rest.live = first.stopped & ~found->landed;
    }
    for (uint32_t rays = fan->live & ~found->landed; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        found->lights[ray] =
            add(found->lights[ray], vao_even_sky(world, vao_direction(&fan->directions, ray)));
    }
}
