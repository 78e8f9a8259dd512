#include "shadow_rays.h"

#include "trace/patterns.h"

#define PI ((float)VAO_PI)
/* Within this many of its radii, a flat emitter's near end is so much brighter than its far end
 * that points are chosen by angle and not by area. */
#define NEAR 2.5F
/* Below this, single precision cannot place a point in a spherical triangle. */
#define LEAST_SOLID_ANGLE 1e-3F

/* A point on the unit circle. In double precision, since C libraries differ in cosf and sinf. */
static vec3 on_circle(float turn) {
    return (vec3){(float)cos(2 * VAO_PI * turn), (float)sin(2 * VAO_PI * turn), 0};
}

static vec3 sideways_of(vec3 axis, float turn) {
    vao_frame frame = vao_frame_of(axis);
    vec3 spoke = on_circle(turn);
    return along(scaled(frame.x, spoke.x), frame.y, spoke.y);
}

/* A cap of even radiance, which gives `light` to a surface that faces it. */
static vao_shadow_ray aim_at_cap(vec3 axis, float squared_sine, vec3 light, float u, float v) {
    if (squared_sine < 1e-12F) {
        return (vao_shadow_ray){axis, INFINITY, light};
    }
    float rim = sqrtf(1 - squared_sine);
    float drop = u * squared_sine / (1 + rim);
    vec3 direction = along(scaled(axis, 1 - drop), sideways_of(axis, v), sqrtf(drop * (2 - drop)));
    return (vao_shadow_ray){direction, INFINITY, scaled(light, 2 / (1 + rim))};
}

static float cone_falloff(const vao_emitter *bulb, vec3 toward) {
    if (bulb->round.rim < -1) {
        return 1;
    }
    float cosine = -unit_or(vao_rows_times(bulb->round.rows, toward), (vec3){0}).z;
    float ramp = clamp01((cosine - bulb->round.rim) / (bulb->round.blend + 1e-12F));
    return square(ramp) * (3 - 2 * ramp);
}

static vao_shadow_ray aim_at_bulb(const vao_emitter *bulb, const vao_receiver *receiver, float u,
                                  float v) {
    vec3 toward = subtract(bulb->centre, receiver->origin);
    float distance = length(toward);
    float radius = bulb->radius;
    bool inside = bulb->round.solid && distance < radius;
    float squared = 1e-12F + (bulb->round.solid ? square(greater(distance, radius))
                                                : square(distance) + square(radius));
    vec3 axis = inside ? receiver->normal : unit_or(toward, receiver->normal);
    vao_shadow_ray ray =
        aim_at_cap(axis, square(radius) / squared, scaled(bulb->round.color, 1 / squared), u, v);
    if (bulb->round.solid) {
        float middle = dot(toward, ray.direction);
        float half_chord = sqrtf(greater(square(radius) - square(distance) + square(middle), 0));
        ray.distance = inside ? middle + half_chord : middle - half_chord;
    } else {
        ray.distance = distance / greater(dot(axis, ray.direction), 1e-6F);
    }
    ray.light = scaled(ray.light, cone_falloff(bulb, ray.direction));
    return ray;
}

/* A point on a flat emitter, as multiples of its two sides. */
typedef struct {
    float s, t;
    float solid_angle; /* the solid angle that it stands for, or 0 if it stands for `area` */
    float area;
} flat_point;

static flat_point point_at(const vao_emitter *flat, vec3 position) {
    const vec3 *sides = flat->flat.sides;
    vec3 offset = subtract(position, flat->flat.corner);
    vec3 across[2] = {cross(sides[1], flat->flat.normal), cross(sides[0], flat->flat.normal)};
    return (flat_point){dot(offset, across[0]) / dot(sides[0], across[0]),
                        dot(offset, across[1]) / dot(sides[1], across[1]), 0, 0};
}

static flat_point point_by_area(const vao_emitter *flat, float u, float v) {
    flat_point point = {u, v, 0, flat->flat.area};
    if (flat->kind == VAO_EMITTER_TRIANGLE) {
        point.s = sqrtf(u) * (1 - v);
        point.t = sqrtf(u) * v;
    } else if (flat->kind == VAO_EMITTER_ELLIPSE) {
        vec3 spoke = scaled(on_circle(v), sqrtf(u) / 2);
        point.s = 0.5F + spoke.x;
        point.t = 0.5F + spoke.y;
    }
    return point;
}

/* Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983. */
static float solid_angle_of(vec3 a, vec3 b, vec3 c) {
    return 2 * (float)atan2((double)fabsf(dot(a, cross(b, c))),
                            (double)(1 + dot(a, b) + dot(b, c) + dot(c, a)));
}

static vec3 tangent_toward(vec3 from, vec3 to) {
    return unit_or(along(to, from, -dot(to, from)), (vec3){0});
}

/* Cuts `solid_angle` off a spherical triangle by an arc from `b`, and goes along that arc by `v`.
 * The idea is that of Arvo, "Stratified Sampling of Spherical Triangles", 1995. The arc's end
 * follows from the formula above. */
static vec3 direction_within(vec3 a, vec3 b, vec3 c, float solid_angle, float v) {
    vec3 onward = tangent_toward(a, c);
    vec3 half = on_circle(solid_angle / (4 * PI));
    float rise = half.y * (1 + dot(a, b));
    float run = half.x * fabsf(dot(a, cross(b, onward))) - half.y * dot(b, onward);
    vec3 end = unit_or(along(scaled(a, square(run) - square(rise)), onward, 2 * rise * run), a);
    float cosine = 1 - v * (1 - dot(end, b));
    return along(scaled(b, cosine), tangent_toward(b, end), sqrtf(greater(1 - square(cosine), 0)));
}

/* A rectangle is two triangles, and an ellipse is taken as the rectangle round it. */
static flat_point point_by_angle(const vao_emitter *flat, vec3 origin, float u, float v) {
    const vec3 *sides = flat->flat.sides;
    vec3 corner = subtract(flat->flat.corner, origin);
    vec3 a = unit_or(corner, (vec3){0});
    vec3 b = unit_or(add(corner, sides[0]), (vec3){0});
    vec3 c = unit_or(add(corner, sides[1]), (vec3){0});
    vec3 d = unit_or(add(add(corner, sides[0]), sides[1]), (vec3){0});
    float first = solid_angle_of(a, b, c);
    float total = first + (flat->kind == VAO_EMITTER_TRIANGLE ? 0 : solid_angle_of(d, b, c));
    if (total < LEAST_SOLID_ANGLE) {
        return point_by_area(flat, u, v);
    }
    vec3 direction = u * total <= first ? direction_within(a, b, c, u * total, v)
                                        : direction_within(d, b, c, (1 - u) * total, v);
    float distance = dot(corner, flat->flat.normal) / dot(direction, flat->flat.normal);
    flat_point point = point_at(flat, along(origin, direction, distance));
    point.solid_angle = total;
    return point;
}

/* Of a narrow beam, only a disc of this radius opposite the receiver can shine on it. */
static flat_point point_in_beam(const vao_emitter *flat, vec3 origin, float radius, float u,
                                float v) {
    flat_point point =
        point_at(flat, along(origin, sideways_of(flat->flat.normal, v), radius * sqrtf(u)));
    bool on_lamp = point.s == clamp01(point.s) && point.t == clamp01(point.t);
    point.area = on_lamp ? PI * square(radius) : 0;
    return point;
}

static vec3 radiance_at(const vao_emitter *flat, flat_point point, vec3 direction) {
    if (flat->kind == VAO_EMITTER_TRIANGLE) {
        const vao_glow_patch *patch = flat->flat.patch;
        return vao_emission(flat->flat.placement->mesh, patch->triangle,
                            patch->u + patch->size * point.s, patch->v + patch->size * point.t);
    }
    if (flat->kind == VAO_EMITTER_ELLIPSE &&
        square(point.s - 0.5F) + square(point.t - 0.5F) > 0.25F) {
        return (vec3){0};
    }
    float tangent =
        length(cross(direction, flat->flat.normal)) / fabsf(dot(direction, flat->flat.normal));
    return scaled(flat->flat.radiance,
                  flat->flat.gain * greater(1 - tangent / flat->flat.spread, 0));
}

static vao_shadow_ray aim_at_flat(const vao_emitter *flat, vec3 origin, float u, float v) {
    float height = fabsf(dot(subtract(origin, flat->flat.corner), flat->flat.normal));
    float beam = height * flat->flat.spread;
    flat_point point = PI * square(beam) < flat->flat.area ? point_in_beam(flat, origin, beam, u, v)
                       : length(subtract(flat->centre, origin)) < NEAR * flat->radius
                           ? point_by_angle(flat, origin, u, v)
                           : point_by_area(flat, u, v);
    vec3 toward = along(subtract(flat->flat.corner, origin), flat->flat.sides[0], point.s);
    toward = along(toward, flat->flat.sides[1], point.t);
    float distance = length(toward);
    if (!(distance > 1e-9F && distance < INFINITY)) {
        return (vao_shadow_ray){0};
    }
    vec3 direction = scaled(toward, 1 / distance);
    float solid_angle = point.solid_angle + point.area * height / (distance * square(distance));
    return (vao_shadow_ray){direction, distance,
                            scaled(radiance_at(flat, point, direction), solid_angle / PI)};
}

vec3 vao_profile_toward(const vao_emitter *emitter, vec3 direction) {
    const vao_lamp *lamp = emitter->lamp;
    if (!lamp || !lamp->profile.image) {
        return (vec3){1, 1, 1};
    }
    vec3 axes[3];
    for (int k = 0; k < 3; k++) {
        axes[k] = unit_or(column_of(lamp->matrix, k), (vec3){0});
    }
    return vao_vector_at(lamp->profile.image,
                         vao_texel_toward(lamp->profile.width, lamp->profile.height,
                                          vao_rows_times(axes, direction)));
}

float vao_falloff_at(const vao_emitter *emitter, const vao_receiver *receiver, float distance) {
    const vao_lamp *lamp = emitter->lamp;
    if (!lamp ||
        (lamp->falloff == VAO_FALLOFF_QUADRATIC && lamp->smoothing == 0 && lamp->range == 0)) {
        return 1;
    }
    double way = distance / receiver->stage->scale + 1e-30;
    double gain = lamp->falloff == VAO_FALLOFF_CONSTANT ? way * way
                  : lamp->falloff == VAO_FALLOFF_LINEAR ? way
                                                        : 1;
    if (lamp->range > 0) {
        double fraction = way / lamp->range;
        gain *= fmax(1 - fraction * fraction * fraction * fraction, 0);
    }
    return (float)(gain * way * way / (lamp->smoothing + way * way));
}

vao_shadow_ray vao_aim_at(const vao_emitter *emitter, const vao_receiver *receiver, float u,
                          float v) {
    if (emitter->kind == VAO_EMITTER_DISTANT) {
        return aim_at_cap(emitter->centre, square(emitter->radius), emitter->round.color, u, v);
    }
    vao_shadow_ray ray = emitter->kind == VAO_EMITTER_BULB
                             ? aim_at_bulb(emitter, receiver, u, v)
                             : aim_at_flat(emitter, receiver->origin, u, v);
    ray.light = tinted(scaled(ray.light, vao_falloff_at(emitter, receiver, ray.distance)),
                       vao_profile_toward(emitter, scaled(ray.direction, -1)));
    return ray;
}
