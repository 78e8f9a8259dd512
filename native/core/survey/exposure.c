#include "exposure.h"

#include "base/tuning.h"
#include "geometry/opacity.h"

#define RAY (1.0F / VAO_FAN)

vao_lookout vao_lookout_on(const vao_tracer *tracer, const vao_surface_rays *rays,
                           vao_part_piece piece) {
    const vao_pieces *pieces = &piece.part->shape->pieces;
    vao_members triangles = vao_piece_triangles(pieces, piece.number);
    return (vao_lookout){tracer, rays, piece,
                         vao_measure_region(tracer->stage, piece.part, triangles),
                         .distance = INFINITY};
}

/* Whether a triangle is wound against the side that is shown. Once the survey is over, none is. */
static bool is_reversed(const vao_shape *shape, uint32_t triangle) {
    return shape->verdicts && shape->verdicts[shape->pieces.numbers[triangle]].turned !=
                                  ((shape->pieces.marks[triangle] & VAO_REVERSED) != 0);
}

vec3 vao_look_out(const vao_lookout *lookout, bool back, vao_view *view) {
    const vao_part *part = lookout->piece.part;
    const uint32_t number = (uint32_t)view->fans;
    /* The step is near the golden section of the spots, so any run of fans is well spread. */
    uint32_t triangle = lookout->region.spots[(VAO_SPOTS / 2 + 39 * number) % VAO_SPOTS];
    vao_facet facet =
        vao_mesh_facet(lookout->rays, part, triangle, back != is_reversed(part->shape, triangle));
    /* Exponential weights, each drawn from where its corner lies, cover a triangle evenly. */
    float weights[3];
    for (size_t k = 0; k < 3; k++) {
        vec3 corner = vao_mesh_point(part->placement->mesh, triangle, vao_mesh_corner(part, k));
        weights[k] = -logf(0.001F + 0.99F * fraction(mix_bits(hash_point(corner), number)));
    }
    float sum = weights[0] + weights[1] + weights[2];
    vao_fan fan;
    facet.scatter.first_fan = 0;
    vao_surface_fan(lookout->rays, &facet, (float[]){0, weights[1] / sum, weights[2] / sum}, number,
                    &fan);
    fan.end = INFINITY;
    vao_add_to_view(lookout, &fan, view);
    return fan.facing;
}

/* The running vote of Boyer and Moore, in which a ray has as many votes as it is long. */
static void vote_for_container(vao_view *view, vao_part_piece piece, float votes) {
    bool same = view->container.part == piece.part && view->container.number == piece.number;
    view->lead += same ? votes : -votes;
    if (view->lead < 0) {
        view->container = piece;
        view->lead = -view->lead;
    }
    view->lengths += RAY * votes;
}

static bool is_floor(const vao_stage *stage, vao_surface surface, vec3 direction) {
    vec3 points[3];
    if (direction.z >= 0) {
        return false;
    }
    vao_part_points(stage, &stage->parts[surface.part], surface.triangle, points);
    return fabsf(unit_or(vao_area_normal(points), (vec3){0}).z) > VAO_LEVEL;
}

/* Adds a ray that has been stopped, and returns whether it meets a closed piece from inside. */
static bool add_hit(const vao_lookout *lookout, const vao_fan *fan, const vao_sight *sight, int ray,
                    vao_view *view) {
    static const vao_verdict unknown = {.side = 1};
    const vao_surface surface = sight->surfaces[ray];
    const vao_part *part = &lookout->tracer->stage->parts[surface.part];
    const vao_shape *shape = part->shape;
    const uint32_t whole = (uint32_t)shape->pieces.count;
    const uint32_t number = whole ? shape->pieces.numbers[surface.triangle] : 0;
    const vao_verdict *met = shape->verdicts ? &shape->verdicts[number] : &unknown;
    const vec3 direction = vao_direction(&fan->directions, ray);
    bool back = (sight->back >> ray & 1) != is_reversed(shape, surface.triangle) && !met->card;
    back &= !lookout->is_local ||
            distance_to_box(fan->origin, part->low, part->high) <= lookout->piece.part->reach;
    bool itself = !lookout->sees_itself && part == lookout->piece.part &&
                  (number == lookout->piece.number || whole == lookout->piece.number);
    bool floor = (itself || !back) && shape->verdicts &&
                 is_floor(lookout->tracer->stage, surface, direction);
    view->floors += floor ? RAY : 0;
    if (itself) {
        return false;
    }
    *(back ? &view->backs : &view->fronts) += RAY;
    view->wound_fronts += !back && !floor && !met->turned && !met->card ? RAY : 0;
    const vao_region *region = &lookout->region;
    vec3 end = along(fan->origin, direction, sight->distance[ray]);
    if (back && vao_shown_side(met) > 0) {
        view->solid_backs += RAY;
    } else if (distance_to_box(end, region->low, region->high) > 0.01F * region->diagonal ||
               !vao_is_opaque(&vao_material_of(part->placement->mesh, surface.triangle)->alpha)) {
        view->leaks += RAY;
        view->windows += direction.z > 0 ? RAY : 0;
    }
    /* Open pieces may enclose a space together. */
    const uint32_t closed = met->side ? number : whole;
    bool inside = shape->verdicts && vao_shown_side(&shape->verdicts[closed]) == (back ? 1 : -1);
    if (inside) {
        vote_for_container(view, (vao_part_piece){part, closed}, sight->distance[ray]);
    }
    return inside;
}

void vao_add_to_view(const vao_lookout *lookout, const vao_fan *fan, vao_view *view) {
    vao_sight sight;
    vao_look(lookout->tracer, lookout->piece.part, fan, VAO_LOOK_FIRST_SURFACES, &sight);
    const vao_view before = *view;
    float far = 0;
    uint32_t inside = 0;
    for (uint32_t rays = fan->live; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        bool stopped = sight.stopped >> ray & 1;
        far += !stopped || sight.distance[ray] > lookout->distance ? RAY : 0;
        if (!stopped) {
            *(fan->directions.z[ray] > 0 ? &view->sky : &view->below) += RAY;
            view->leaks += RAY;
            view->windows += fan->directions.z[ray] > 0 ? RAY : 0;
        } else if (sight.surfaces[ray].part != VAO_NO_PART) {
            inside += add_hit(lookout, fan, &sight, ray, view);
        }
    }
    float exposure = fan->live ? vao_exposure(view->backs - before.backs) : 0;
    view->exposed += exposure * (1 - (view->below - before.below));
    view->far += far;
    view->open += exposure * far;
    view->contained += (float)(inside > 1);
    view->fans++;
}
