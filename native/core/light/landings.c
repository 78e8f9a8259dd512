#include "landings.h"

#include "emitters.h"
#include "geometry/opacity.h"

/* A fan on its way. */
typedef struct {
    const vao_receiver *receiver;
    const vao_fan *fan;
    vec3 tints[VAO_FAN]; /* the product of the transmittances that each ray has passed */
    uint32_t bits;
    vao_landings *found;
} flight;

static float next_chance(flight *rays) {
    return fraction(rays->bits = mix_bits(rays->bits, 0));
}

/* Moves a landing clear of the rounding of coordinates of this size, and of a wall that meets the
 * surface there. */
static vao_landing lifted(const vao_part *viewer, vec3 position, vec3 normal, vec3 direction,
                          float size) {
    float lift = 1e-5F * viewer->diagonal + 1e-6F * size;
    normal = scaled(normal, dot(normal, direction) > 0 ? -1 : 1);
    return (vao_landing){.position = along(position, subtract(normal, direction), lift),
                         .normal = normal};
}

static vao_landing on_ground(const flight *rays, vec3 direction, float distance) {
    const float ground = rays->receiver->stage->ground;
    vec3 position = along(rays->fan->origin, direction, distance);
    position.z = ground;
    vao_landing landing =
        lifted(rays->receiver->viewer, position, (vec3){0, 0, 1}, direction, fabsf(ground));
    landing.color = (vec3){VAO_PLAIN_GRAY, VAO_PLAIN_GRAY, VAO_PLAIN_GRAY};
    return landing;
}

static vao_landing on_triangle(flight *rays, vec3 direction, const vao_hit *hit) {
    const vao_mesh *mesh = hit->part->placement->mesh;
    float size = 0;
    for (int k = 0; k < 3; k++) {
        size = greater(largest_coordinate(hit->points[k]), size);
    }
    vao_landing landing = lifted(rays->receiver->viewer, hit->position,
                                 unit_or(vao_area_normal(hit->points), direction), direction, size);
    landing.set = hit->part->placement->receiver_set;
    landing.color = vao_base_color(mesh, hit->triangle, hit->barycentric[1], hit->barycentric[2]);
    vec3 translucency = vao_fraction_at(&mesh->translucency, 0, mesh, hit->triangle,
                                        hit->barycentric[1], hit->barycentric[2]);
    if (brightness(translucency) > 0) {
        float both = brightness(translucency) + brightness(landing.color);
        if (next_chance(rays) * both <= brightness(translucency)) {
            landing.color = translucency;
            landing.depth = 2 * dot(subtract(landing.position, hit->position), landing.normal);
        }
        landing.color = scaled(landing.color, both / brightness(landing.color));
    }
    return landing;
}

/* Lands the ray on the surface that it was found to meet, unless it `may_pass` and does. */
static void meet(flight *rays, const vao_sight *sight, int ray, bool may_pass) {
    vao_landings *found = rays->found;
    vao_landing *landing = &found->landings[ray];
    const vec3 direction = vao_direction(&rays->fan->directions, ray);
    vec3 *tint = &rays->tints[ray];
    if (sight->surfaces[ray].part == VAO_NO_PART) {
        *landing = on_ground(rays, direction, sight->distance[ray]);
    } else {
        const vao_hit hit = vao_hit_on(rays->receiver->stage, rays->fan, ray, sight->surfaces[ray]);
        const vao_mesh *mesh = hit.part->placement->mesh;
        const float u = hit.barycentric[1];
        const float v = hit.barycentric[2];
        if (!vao_emission_is_listed(hit.part) &&
            vao_is_linked(&hit.part->placement->links, rays->receiver)) {
            found->lights[ray] =
                add(found->lights[ray], tinted(vao_emission(mesh, hit.triangle, u, v), *tint));
        }
        if (may_pass && next_chance(rays) >= vao_opacity(mesh, hit.triangle, u, v)) {
            *tint =
                tinted(*tint, vao_fraction_at(&mesh->transmittance, 1, mesh, hit.triangle, u, v));
            return;
        }
        *landing = on_triangle(rays, direction, &hit);
    }
    landing->color = tinted(landing->color, *tint);
    found->landed |= vao_ray_bits[ray];
}

void vao_find_landings(const vao_tracer *tracer, const vao_world *world,
                       const vao_receiver *receiver, const vao_fan *fan, const vao_sight *sight,
                       uint32_t bits, vao_landings *found) {
    flight rays = {receiver, fan, .bits = bits, found};
    found->landed = 0;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        found->lights[ray] = (vec3){0};
        rays.tints[ray] = (vec3){1, 1, 1};
    }
    vao_fan rest = *fan;
    if (sight && !tracer->has_hidden) {
        rest.live &= sight->crossed;
        for (uint32_t ended = sight->stopped & ~sight->crossed; ended; ended &= ended - 1) {
            meet(&rays, sight, vao_first_ray(ended), false);
        }
    }
    while (rest.live) {
        vao_sight first;
        vao_look_for_light(tracer, receiver->viewer, &rest, NULL,
                           &(vao_light_filter){.diffuse = true}, &first);
        for (uint32_t ended = first.stopped; ended; ended &= ended - 1) {
            int ray = vao_first_ray(ended);
            meet(&rays, &first, ray, true);
            rest.start[ray] = vao_just_past(receiver->viewer, &rest, first.distance[ray]);
        }
        rest.live = first.stopped & ~found->landed;
    }
    for (uint32_t escaped = fan->live & ~found->landed; escaped; escaped &= escaped - 1) {
        int ray = vao_first_ray(escaped);
        vec3 sky = vao_even_sky(world, vao_direction(&fan->directions, ray));
        found->lights[ray] = add(found->lights[ray], tinted(sky, rays.tints[ray]));
    }
}
