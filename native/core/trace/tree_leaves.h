/* A leaf's triangles against a fan's rays, for tree_walk.h. Neither test lets a ray slip between
 * two triangles. An opaque hit shortens the ray's entry in the query's `ends`: to its distance,
 * marked as hits.h describes, or with `any` to below 0, which ends the ray. Other hits are offered.
 */
#ifndef VAO_TREE_LEAVES_H
#define VAO_TREE_LEAVES_H

#include "base/wide3.h"
#include "tree.h"

/* A pass takes this many tests at a time, so that one word has a bit for each. */
enum { BATCH = 32 };

WIDE_INLINE wide marked(const vao_query *query, wide distance, wide back_if_negative) {
    wide farther = wide_add_product(distance, wide_all(1 + VAO_RELATIVE_TOLERANCE),
                                    wide_all(query->tolerance));
    distance = wide_select(wide_below(back_if_negative, wide_all(0)), farther, distance);
    return wide_or(wide_and(distance, wide_all_bits(~1U)), wide_sign_bit(back_if_negative));
}

WIDE_INLINE uint32_t lanes_equal(const float *lanes, uint32_t number) {
    wide loaded = wide_load(lanes);
    return wide_up_to(loaded, wide_all((float)number)) &
           wide_up_to(wide_all((float)number), loaded);
}

/* One bit for each triangle of a leaf. A sibling level of detail is in neither mask. */
typedef struct {
    uint32_t opaque, offered;
} lane_kinds;

WIDE_INLINE lane_kinds kinds_in(const vao_tree *tree, const vao_query *query, uint32_t leaf) {
    uint32_t seen = VAO_WHOLE_FAN;
    if (tree->levels && query->viewer->family) {
        seen &= ~lanes_equal(tree->levels[leaf].families, query->viewer->family) |
                lanes_equal(tree->levels[leaf].owners, query->viewer->owner);
    }
    uint32_t offered = query->identifies ? seen : seen & tree->offered[leaf];
    return (lane_kinds){seen & ~offered, offered};
}

WIDE_INLINE void offer(const vao_tree *tree, uint32_t leaf, int lane, vao_query *query, int ray,
                       float distance, bool back) {
    const vao_surface surface = tree->surfaces[leaf].surfaces[lane];
    if (tree->offered[leaf] >> lane & 1 || (query->filter && query->filter->removes)) {
        vao_offer(query, ray, surface, distance, back);
    } else {
        vao_offer_opaque(query, ray, surface, distance, back);
    }
}

/* The triangle across the edge gets exactly the negative of this plane, so no ray slips between. */
WIDE_INLINE wide3 edge_plane(wide3 from, wide3 to) {
    return cross3(add3(from, to), subtract3(to, from));
}

/* The normals come from the shortest edge, since two long sides of a sliver leave mostly
 * rounding. */
WIDE_INLINE wide3 back_normals(const vao_leaf *leaf) {
    wide3 a = strided3(leaf->corners[0][0], WIDE_LANES);
    wide3 b = strided3(leaf->corners[1][0], WIDE_LANES);
    wide3 c = strided3(leaf->corners[2][0], WIDE_LANES);
    wide3 to_b = subtract3(b, a);
    wide3 to_c = subtract3(c, a);
    uint32_t shorter = wide_below(dot3(to_b, to_b), dot3(to_c, to_c));
    wide3 side = {wide_select(shorter, to_b.x, to_c.x), wide_select(shorter, to_b.y, to_c.y),
                  wide_select(shorter, to_b.z, to_c.z)};
    return cross3(subtract3(c, b), side);
}

/* The rays that pass within the three planes of triangle `i`, and how far off they meet it. */
WIDE_INLINE uint32_t rays_within(const rows3 planes[4], const float *depths, int i,
                                 const vao_fan *fan, wide *distance) {
    wide3 direction = load3(&fan->directions);
    wide inside = wide_min(
        wide_min(dot3(lane3(&planes[0], i), direction), dot3(lane3(&planes[1], i), direction)),
        dot3(lane3(&planes[2], i), direction));
    *distance = wide_divide(wide_all(depths[i]), dot3(lane3(&planes[3], i), direction));
    return wide_up_to(wide_all(0), inside) & wide_below(wide_load(fan->start), *distance);
}

/* For a leaf close to the origin, which most rays meet and which lies mostly below the horizon:
 * each triangle above it against all rays, by the planes through the origin and its edges. */
WIDE_INLINE void meet_all_rays(const vao_tree *tree, uint32_t index, vao_query *query, bool any,
                               bool plain) {
    const vao_leaf *leaf = &tree->leaves[index];
    const vao_fan *fan = query->fan;
    wide3 a = subtract3(strided3(leaf->corners[0][0], WIDE_LANES), all3(fan->origin));
    wide3 b = subtract3(strided3(leaf->corners[1][0], WIDE_LANES), all3(fan->origin));
    wide3 c = subtract3(strided3(leaf->corners[2][0], WIDE_LANES), all3(fan->origin));
    wide3 facing = all3(fan->facing);
    wide height = wide_max(wide_max(dot3(a, facing), dot3(b, facing)), dot3(c, facing));
    uint32_t triangles = wide_up_to(wide_all(0), height);
    if (!triangles) {
        return;
    }
    wide3 normal = back_normals(leaf);
    wide depth = dot3(normal, a); /* negative if the origin is behind the triangle */
    wide farthest = wide_multiply(dot3(normal, normal), wide_all(square(fan->end)));
    triangles &= ~wide_below(farthest, wide_multiply(depth, depth));
    rows3 planes[4];
    alignas(64) float depths[WIDE_LANES];
    store3(&planes[0], flip3(edge_plane(b, a), depth));
    store3(&planes[1], flip3(edge_plane(c, b), depth));
    store3(&planes[2], flip3(edge_plane(a, c), depth));
    store3(&planes[3], normal);
    wide_store(depths, depth);

    lane_kinds kinds = plain ? (lane_kinds){VAO_WHOLE_FAN, 0} : kinds_in(tree, query, index);
    wide distance;
    wide ends = wide_load(query->ends);
    for (uint32_t rest = triangles & kinds.opaque; rest; rest &= rest - 1) {
        int i = vao_first_ray(rest);
        uint32_t found = rays_within(planes, depths, i, fan, &distance);
        if (any) {
            ends = wide_select(found & wide_below(distance, wide_min(ends, wide_all(fan->end))),
                               wide_all(-1), ends);
        } else {
            distance = marked(query, distance, wide_all(depths[i]));
            ends = wide_min(wide_select(found, distance, wide_all(INFINITY)), ends);
        }
    }
    wide_store(query->ends, ends);
    for (uint32_t rest = triangles & kinds.offered; rest; rest &= rest - 1) {
        int i = vao_first_ray(rest);
        uint32_t found = rays_within(planes, depths, i, fan, &distance);
        found &= wide_up_to(distance, wide_load(query->ends));
        float distances[VAO_FAN];
        wide_store(distances, distance);
        for (; found; found &= found - 1) {
            int ray = vao_first_ray(found);
            offer(tree, index, i, query, ray, distances[ray], depths[i] < 0);
        }
    }
}

/* Each ray as a shear that turns it onto its longest axis: Woop, Benthin and Wald, "Watertight
 * Ray/Triangle Intersection", 2013. */
typedef struct {
    rows3 shears;
    rows3 origins;                         /* along the longest axis, the next and the last */
    alignas(64) uint32_t rows[3][VAO_FAN]; /* where a corner has those axes */
} sheared_fan;

/* The axes of `a`, rolled so that the ray's longest comes first. */
WIDE_INLINE wide3 rolled(wide3 a, uint32_t is_x, uint32_t is_y) {
    return (wide3){wide_select(is_x, a.x, wide_select(is_y, a.y, a.z)),
                   wide_select(is_x, a.y, wide_select(is_y, a.z, a.x)),
                   wide_select(is_x, a.z, wide_select(is_y, a.x, a.y))};
}

WIDE_INLINE void shear_fan(const vao_fan *fan, sheared_fan *sheared) {
    wide3 size = abs3(load3(&fan->directions));
    uint32_t is_x = wide_up_to(wide_max(size.y, size.z), size.x);
    uint32_t is_y = wide_up_to(size.z, size.y);
    wide3 direction = rolled(load3(&fan->directions), is_x, is_y);
    wide inverse = wide_divide(wide_all(1), direction.x);
    store3(&sheared->shears, (wide3){wide_multiply(direction.y, inverse),
                                     wide_multiply(direction.z, inverse), inverse});
    store3(&sheared->origins, rolled(all3(fan->origin), is_x, is_y));
    wide3 rows = {wide_all_bits(0), wide_all_bits(WIDE_LANES), wide_all_bits(2 * WIDE_LANES)};
    rows = rolled(rows, is_x, is_y);
    memcpy(sheared->rows, &rows, sizeof rows);
}

WIDE_INLINE wide3 sheared_corner(const vao_leaf *leaf, int k, const sheared_fan *sheared, int ray) {
    const float *corner = (const float *)&leaf->corners[k];
    wide3 point = {wide_load(corner + sheared->rows[0][ray]),
                   wide_load(corner + sheared->rows[1][ray]),
                   wide_load(corner + sheared->rows[2][ray])};
    point = subtract3(point, lane3(&sheared->origins, ray));
    wide3 shear = lane3(&sheared->shears, ray);
    return (wide3){wide_less_product(shear.x, point.x, point.y),
                   wide_less_product(shear.y, point.x, point.z), point.x};
}

/* The products are not fused, so that swapping the corners negates the result exactly. */
WIDE_INLINE wide edge_side(wide3 from, wide3 to) {
    return wide_subtract(wide_multiply(from.x, to.y), wide_multiply(from.y, to.x));
}

WIDE_INLINE wide distances_to_planes(const vao_leaf *leaf, const vao_fan *fan, int ray) {
    wide3 normal = back_normals(leaf);
    wide3 to_corner = subtract3(strided3(leaf->corners[0][0], WIDE_LANES), all3(fan->origin));
    return wide_divide(dot3(normal, to_corner), dot3(normal, lane3(&fan->directions, ray)));
}

/* Where the line of one ray passes through a leaf's triangles. */
typedef struct {
    alignas(64) float depths[WIDE_LANES]; /* along the ray's longest axis, times `totals` */
    float totals[WIDE_LANES];             /* of the barycentric coordinates */
} piercing;

/* Returns the triangles that it passes through. */
WIDE_INLINE uint32_t pierce(const vao_leaf *leaf, const sheared_fan *sheared, int ray,
                            piercing *pierced) {
    wide3 a = sheared_corner(leaf, 0, sheared, ray);
    wide3 b = sheared_corner(leaf, 1, sheared, ray);
    wide3 c = sheared_corner(leaf, 2, sheared, ray);
    wide3 barycentric = {edge_side(c, b), edge_side(a, c), edge_side(b, a)};
    wide total = wide_add(wide_add(barycentric.x, barycentric.y), barycentric.z);
    wide3 turned = flip3(barycentric, total);
    /* The other test rounds differently, and the triangle across an edge may have had that one. */
    wide overlap = wide_multiply(wide_abs(total), wide_all(-1e-5F));
    wide_store(pierced->depths, dot3(barycentric, (wide3){a.z, b.z, c.z}));
    wide_store(pierced->totals, total);
    return wide_up_to(overlap, wide_min(wide_min(turned.x, turned.y), turned.z));
}

/* Enters the `found` triangles of a leaf into the ray's end, or offers them. */
WIDE_INLINE void meet_pierced(const vao_tree *tree, uint32_t index, vao_query *query, int ray,
                              wide inverse, const piercing *pierced, uint32_t found, bool any,
                              bool plain) {
    const vao_leaf *leaf = &tree->leaves[index];
    const vao_fan *fan = query->fan;
    wide total = wide_load(pierced->totals);
    wide distance = wide_divide(wide_multiply(wide_load(pierced->depths), inverse), total);
    /* Along a sliver the barycentric coordinates are mostly rounding, so its plane places the
     * hit. */
    if (__builtin_expect((found & tree->slivers[index]) != 0, 0)) {
        distance = wide_select(tree->slivers[index], distances_to_planes(leaf, fan, ray), distance);
    }
    found &= wide_below(wide_all(fan->start[ray]), distance);
    wide back_if_negative = wide_flip(total, inverse);
    lane_kinds kinds = plain ? (lane_kinds){VAO_WHOLE_FAN, 0} : kinds_in(tree, query, index);
    float *end = &query->ends[ray];
    if (any) {
        const float outcomes[2] = {INFINITY,
                                   -1}; /* a table keeps the compiler from making a branch */
        uint32_t blocking =
            found & kinds.opaque & wide_below(distance, wide_all(lesser(*end, fan->end)));
        *end = lesser(outcomes[blocking != 0], *end);
    } else {
        wide nearest = marked(query, distance, back_if_negative);
        *end = lesser(wide_least(wide_select(found & kinds.opaque, nearest, wide_all(INFINITY))),
                      *end);
    }
    found &= kinds.offered & wide_up_to(distance, wide_all(*end));
    if (found) {
        uint32_t backs = wide_below(back_if_negative, wide_all(0));
        float distances[WIDE_LANES];
        wide_store(distances, distance);
        for (; found; found &= found - 1) {
            int i = vao_first_ray(found);
            offer(tree, index, i, query, ray, distances[i], backs >> i & 1);
        }
    }
}

/* For leaves farther off, which few rays meet: one ray against all triangles. Each of up to BATCH
 * pairs is 16 * a leaf + a ray. */
WIDE_INLINE void meet_single_rays(const vao_tree *tree, const uint32_t *pairs, size_t count,
                                  vao_query *query, const sheared_fan *sheared, bool any,
                                  bool plain) {
    piercing piercings[BATCH];
    uint32_t found[BATCH];
    uint32_t fruitful = 0;
    for (size_t i = 0; i < count; i++) {
        found[i] = pierce(&tree->leaves[pairs[i] / VAO_FAN], sheared, (int)(pairs[i] % VAO_FAN),
                          &piercings[i]);
        fruitful |= (uint32_t)(found[i] != 0) << i;
    }
    for (; fruitful; fruitful &= fruitful - 1) {
        const int i = __builtin_ctz(fruitful);
        const int ray = (int)(pairs[i] % VAO_FAN);
        meet_pierced(tree, pairs[i] / VAO_FAN, query, ray, wide_all(sheared->shears.z[ray]),
                     &piercings[i], found[i], any, plain);
    }
}

#endif
