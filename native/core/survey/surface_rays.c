#include "surface_rays.h"

/* This is the step from one triangle's first fan to the next one's. Any odd step spreads each run
 * of 2^k triangles evenly. This one leaves each a few fans to itself, and the least noise on fine
 * floors. */
enum { FAN_STEP = 3 };

bool vao_surface_rays_open(vao_task *task, const vao_stage *stage, const vao_options *options,
                           vao_surface_rays *rays) {
    /* The reference is a direction that no usual face has for its normal. */
    vao_frame spun = vao_frame_spun(vao_frame_of((vec3){0, 0, 1}), options->seed * 0x9E3779B9U);
    *rays = (vao_surface_rays){.stage = stage,
                               .sequence = vao_fan_sequence(task, options->spread),
                               .seed = options->seed,
                               .sample_fans = vao_sample_fans(options),
                               .reference =
                                   along(along((vec3){0, 0, 0.78F}, spun.x, 0.54F), spun.y, 0.32F)};
    return rays->sequence != NULL;
}

bool vao_stagger_fans(vao_task *task, vao_surface_rays *rays) {
    return vao_curve_build(task, rays->stage, &rays->curve);
}

/* Neighbours must lay out their fans alike, and copies of a mesh too. So the frame is tied to a
 * direction in the mesh's space. */
static vao_frame frame_round(const vao_part *part, vec3 reference, vec3 normal) {
    const float direction[3] = {reference.x, reference.y, reference.z};
    float turned[3];
    for (int row = 0; row < 3; row++) {
        const double *factors = part->transform.rows[row];
        turned[row] = (float)(vao_row_times_point(factors, direction) - factors[3]);
    }
    vec3 across = unit_or(cross(normal, vao_vector_at(turned, 0)), normal);
    return fabsf(dot(across, normal)) < 1e-4F && dot(across, across) > 0
               ? (vao_frame){cross(across, normal), across, normal}
               : vao_frame_of(normal);
}

uint32_t vao_triangle_key(const vao_part *part, size_t triangle) {
    uint32_t key = 0;
    for (size_t k = 0; k < 3; k++) {
        key += hash_point(vao_mesh_point(part->placement->mesh, triangle, k));
    }
    return key;
}

/* Fills a facet that has its part and its points. `normal` is of unit length, or zero. */
static void finish_facet(const vao_surface_rays *rays, uint32_t key, vec3 normal,
                         vao_facet *facet) {
    const vec3 *points = facet->points;
    facet->scatter = (vao_scatter){mix_bits(rays->seed, key),
                                   key * FAN_STEP ^ rays->seed * 0x9E3779B9U >> 24, 0};
    float shortest = INFINITY;
    for (int k = 0; k < 3; k++) {
        vec3 edge = subtract(points[(k + 1) % 3], points[(k + 2) % 3]);
        /* An edge must be clearly shorter, so that rounding does not decide. */
        if (dot(edge, edge) < 0.9F * shortest) {
            shortest = dot(edge, edge);
            facet->scatter.apex = k;
        }
    }
    facet->usable = dot(normal, normal) > 0;
    facet->frame = frame_round(facet->part, rays->reference, normal);
    facet->lift =
        rays->stage->offset > 0 ? rays->stage->offset : vao_automatic_lift(facet->part, points);
}

vao_facet vao_facet_of(const vao_surface_rays *rays, const vao_part *part, size_t triangle) {
    const vao_stage *stage = rays->stage;
    assert(triangle < stage->baked.triangles);
    vao_facet facet;
    facet.part = part;
    vao_triangle_points(stage, triangle, facet.points);
    /* This takes the geometric normal, since rays round a smooth one would hit the face itself. */
    vec3 normal = vao_area_normal(facet.points);
    facet.area = length(normal) / 2;
    normal = unit_or(normal, (vec3){0});
    for (int k = 0; k < 3 && dot(normal, normal) == 0; k++) {
        normal = stage->normals[stage->triangle_corners[triangle].of[k]];
    }
    finish_facet(rays, rays->curve.ranks[triangle], normal, &facet);
    return facet;
}

vao_facet vao_mesh_facet(const vao_surface_rays *rays, const vao_part *part, size_t triangle,
                         bool back) {
    vao_facet facet = {.part = part};
    vao_part_points(rays->stage, part, triangle, facet.points);
    vec3 normal = vao_area_normal(facet.points);
    facet.area = length(normal) / 2;
    finish_facet(rays, vao_triangle_key(part, triangle),
                 unit_or(scaled(normal, back ? -1 : 1), (vec3){0}), &facet);
    return facet;
}

void vao_narrow_facet(vao_facet *facet, const vec3 points[3], uint32_t series) {
    uint32_t bits = mix_bits(facet->scatter.bits, series);
    float shortest = INFINITY;
    for (int k = 0; k < 3; k++) {
        float edge = length(subtract(points[(k + 1) % 3], points[(k + 2) % 3]));
        facet->scatter.apex = edge < shortest ? k : facet->scatter.apex;
        shortest = lesser(edge, shortest);
        facet->points[k] = points[k];
        bits = mix_bits(bits, hash_point(points[k]));
    }
    facet->scatter.bits = bits;
    facet->scatter.first_fan = mix_bits(bits, 1) % VAO_SEQUENCE_FANS;
    facet->area = vao_area(points);
}

const vao_directions *vao_surface_fan(const vao_surface_rays *rays, const vao_facet *facet,
                                      const float barycentric[3], uint32_t number, vao_fan *fan) {
    const vec3 *points = facet->points;
    vec3 step =
        along(scaled(facet->frame.z, facet->lift), subtract(points[1], points[0]), barycentric[1]);
    fan->origin = add(points[0], along(step, subtract(points[2], points[0]), barycentric[2]));
    fan->facing = facet->frame.z;
    fan->end = facet->part->reach;
    fan->live = facet->usable ? VAO_WHOLE_FAN : 0;
    vao_fan_start_at(fan, 0);

    /* The exclusive or starts each triangle elsewhere, and keeps its runs aligned. */
    const vao_directions *local =
        &rays->sequence[(number ^ facet->scatter.first_fan) % VAO_SEQUENCE_FANS];
    vao_frame frame = facet->frame;
    if (number >= VAO_SEQUENCE_FANS) {
        frame = vao_frame_spun(frame, number / VAO_SEQUENCE_FANS * 0x9E3779B9U);
    }
    vao_turn(&frame, local, &fan->directions);
    return local;
}

void vao_sample_fan(const vao_surface_rays *rays, const vao_facet *facet, uint32_t sample,
                    vao_fan *fan) {
    float barycentric[3];
    vao_place_sample(facet->scatter, sample, barycentric);
    vao_surface_fan(rays, facet, barycentric, sample * rays->sample_fans, fan);
}
