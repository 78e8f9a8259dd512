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

/* Puts a landing clear of the rounding of coordinates of this size, and of a wall that meets the
 * surface there. */
static inline void place(const vao_part *viewer, vec3 position, vec3 normal, vec3 direction,
                         float size, vao_landing *landing) {
    const float lift = 1e-5F * viewer->diagonal + 1e-6F * size;
    normal = scaled(normal, dot(normal, direction) > 0 ? -1 : 1);
    landing->position = along(position, subtract(normal, direction), lift);
    landing->normal = normal;
    landing->depth = 0;
}

static void land_on_ground(flight *rays, int ray, float distance) {
    const float ground = rays->receiver->stage->ground;
    const vec3 direction = vao_direction(&rays->fan->directions, ray);
    vao_landing *landing = &rays->found->landings[ray];
    vec3 position = along(rays->fan->origin, direction, distance);
    position.z = ground;
    place(rays->receiver->viewer, position, (vec3){0, 0, 1}, direction, fabsf(ground), landing);
    landing->set = 0;
    landing->color = scaled(rays->tints[ray], VAO_PLAIN_GRAY);
    rays->found->landed |= vao_ray_bits[ray];
}

static void place_on_triangle(const flight *rays, int ray, const vao_hit *hit) {
    const vec3 direction = vao_direction(&rays->fan->directions, ray);
    vao_landing *landing = &rays->found->landings[ray];
    float size = 0;
    for (int k = 0; k < 3; k++) {
        size = greater(largest_coordinate(hit->points[k]), size);
    }
    place(rays->receiver->viewer, hit->position, unit_or(vao_area_normal(hit->points), direction),
          direction, size, landing);
    landing->set = hit->part->placement->receiver_set;
}

/* Gives a landing the colour of the side whose light it shows. */
static void choose_side(flight *rays, const vao_hit *hit, vao_landing *landing) {
    const vao_mesh *mesh = hit->part->placement->mesh;
    if (mesh->translucency.slot_count == 0) {
        return;
    }
    vec3 translucency = vao_fraction_at(&mesh->translucency, 0, mesh, hit->triangle,
                                        hit->barycentric[1], hit->barycentric[2]);
    if (brightness(translucency) > 0) {
        float both = brightness(translucency) + brightness(landing->color);
        if (next_chance(rays) * both <= brightness(translucency)) {
            landing->color = translucency;
            landing->depth = 2 * dot(subtract(landing->position, hit->position), landing->normal);
        }
        landing->color = scaled(landing->color, both / brightness(landing->color));
    }
}

/* Lands the ray where it was placed, unless it `may_pass` and does. */
static void land_on_triangle(flight *rays, int ray, const vao_hit *hit, bool may_pass) {
    vao_landings *found = rays->found;
    vao_landing *landing = &found->landings[ray];
    vec3 *tint = &rays->tints[ray];
    const vao_mesh *mesh = hit->part->placement->mesh;
    const float u = hit->barycentric[1];
    const float v = hit->barycentric[2];
    if (!vao_emission_is_listed(hit->part) &&
        vao_is_linked(&hit->part->placement->links, rays->receiver)) {
        found->lights[ray] =
            add(found->lights[ray], tinted(vao_emission(mesh, hit->triangle, u, v), *tint));
    }
    if (may_pass && next_chance(rays) >= vao_opacity(mesh, hit->triangle, u, v)) {
        *tint = tinted(*tint, vao_fraction_at(&mesh->transmittance, 1, mesh, hit->triangle, u, v));
        return;
    }
    choose_side(rays, hit, landing);
    landing->color = tinted(landing->color, *tint);
    found->landed |= vao_ray_bits[ray];
}

/* Takes the rays that have `ended` to the surfaces that they were found to meet. Each step is a
 * loop of its own, so that the rays' waits for memory and for divisions overlap. */
static void meet(flight *rays, const vao_sight *sight, uint32_t ended, bool may_pass) {
    vao_hit hits[VAO_FAN];
    int numbers[VAO_FAN] = {0};
    vao_surface surfaces[VAO_FAN] = {0};
    size_t count = 0;
    for (; ended; ended &= ended - 1) {
        const int ray = vao_first_ray(ended);
        if (sight->surfaces[ray].part == VAO_NO_PART) {
            land_on_ground(rays, ray, sight->distance[ray]);
        } else {
            surfaces[count] = sight->surfaces[ray];
            numbers[count++] = ray;
        }
    }
    vao_hits_on(rays->receiver->stage, rays->fan, numbers, surfaces, count, hits);
    for (size_t i = 0; i < count; i++) {
        place_on_triangle(rays, numbers[i], &hits[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const vao_hit *hit = &hits[i];
        rays->found->landings[numbers[i]].color = vao_base_color(
            hit->part->placement->mesh, hit->triangle, hit->barycentric[1], hit->barycentric[2]);
    }
    for (size_t i = 0; i < count; i++) {
        land_on_triangle(rays, numbers[i], &hits[i], may_pass);
    }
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
        meet(&rays, sight, sight->stopped & ~sight->crossed, false);
    }
    while (rest.live) {
        vao_sight first;
        vao_look_for_light(tracer, receiver->viewer, &rest, NULL,
                           &(vao_light_filter){.diffuse = true}, &first);
        meet(&rays, &first, first.stopped, true);
        for (uint32_t ended = first.stopped; ended; ended &= ended - 1) {
            int ray = vao_first_ray(ended);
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
