/* A leaf's triangles against a fan's rays, for tree_walk.h. Neither test lets a ray slip between
 * two triangles. A hit shortens the ray's entry in `ends`: to its distance, whose last bit is set
 * for a back face, or with `any` to below 0, which ends the ray. */
#ifndef VAO_TREE_LEAVES_H
#define VAO_TREE_LEAVES_H

#include "tree.h"
#include "wide3.h"

typedef struct {
    const float *rows;
    size_t count;
} leaf_rows;

WIDE_INLINE leaf_rows leaf_of(const vao_tree *tree, uint32_t child) {
    uint32_t leaf = child / VAO_FAN;
    return (leaf_rows){tree->triangles + 9 * (size_t)(leaf / VAO_TREE_WIDTH),
                       leaf % VAO_TREE_WIDTH + 1};
}

WIDE_INLINE wide marked(wide distance, wide back_if_negative) {
    return wide_or(wide_and(distance, wide_all_bits(~1U)), wide_sign_bit(back_if_negative));
}

/* The same bits, negated, for the triangle across the edge. */
WIDE_INLINE wide3 edge_plane(wide3 from, wide3 to) {
    return cross3(add3(from, to), subtract3(to, from));
}

/* For a leaf close to the origin, which most rays meet and which lies mostly below the horizon:
 * each triangle above it against all rays, by the planes through the origin and its edges. */
WIDE_INLINE wide meet_all_rays(leaf_rows leaf, const vao_fan *fan, wide ends, bool any) {
    wide3 a = subtract3(strided3(leaf.rows, leaf.count), all3(fan->origin));
    wide3 b = subtract3(strided3(leaf.rows + 3 * leaf.count, leaf.count), all3(fan->origin));
    wide3 c = subtract3(strided3(leaf.rows + 6 * leaf.count, leaf.count), all3(fan->origin));
    wide3 facing = all3(fan->facing);
    wide height = wide_max(wide_max(dot3(a, facing), dot3(b, facing)), dot3(c, facing));
    wide3 normal = cross3(subtract3(c, a), subtract3(b, a));
    wide depth = dot3(normal, a); /* negative if the origin is behind the triangle */
    wide farthest = wide_multiply(dot3(normal, normal), wide_all(square(fan->end)));
    uint32_t triangles = ((1U << leaf.count) - 1) & wide_up_to(wide_all(0), height) &
                         ~wide_below(farthest, wide_multiply(depth, depth));
    rows3 planes[4];
    alignas(64) float depths[WIDE_LANES];
    store3(&planes[0], flip3(edge_plane(b, a), depth));
    store3(&planes[1], flip3(edge_plane(c, b), depth));
    store3(&planes[2], flip3(edge_plane(a, c), depth));
    store3(&planes[3], normal);
    wide_store(depths, depth);

    wide3 direction = load3(&fan->directions);
    for (; triangles; triangles &= triangles - 1) {
        int i = vao_first_ray(triangles);
        wide inside = wide_min(
            wide_min(dot3(lane3(&planes[0], i), direction), dot3(lane3(&planes[1], i), direction)),
            dot3(lane3(&planes[2], i), direction));
        wide distance = wide_divide(wide_all(depths[i]), dot3(lane3(&planes[3], i), direction));
        uint32_t found =
            wide_up_to(wide_all(0), inside) & wide_below(wide_load(fan->start), distance);
        if (any) {
            ends =
                wide_select(found & wide_below(distance, wide_all(fan->end)), wide_all(-1), ends);
        } else {
            distance =
                wide_select(found, marked(distance, wide_all(depths[i])), wide_all(INFINITY));
            ends = wide_min(distance, ends);
        }
    }
    return ends;
}

/* Each ray as a shear that turns it onto its longest axis: Woop, Benthin and Wald, "Watertight
 * Ray/Triangle Intersection", 2013. */
typedef struct {
    rows3 shears;
    alignas(64) uint32_t longest_axes[VAO_FAN];
    float origin[5]; /* x, y, z, x, y: from any axis on, the next two follow */
} sheared_fan;

WIDE_INLINE void shear_fan(const vao_fan *fan, sheared_fan *sheared) {
    wide3 direction = load3(&fan->directions);
    wide3 size = abs3(direction);
    uint32_t is_x = wide_up_to(wide_max(size.y, size.z), size.x);
    uint32_t is_y = wide_up_to(size.z, size.y);
    wide longest = wide_select(is_x, direction.x, wide_select(is_y, direction.y, direction.z));
    wide next = wide_select(is_x, direction.y, wide_select(is_y, direction.z, direction.x));
    wide last = wide_select(is_x, direction.z, wide_select(is_y, direction.x, direction.y));
    wide inverse = wide_divide(wide_all(1), longest);
    store3(&sheared->shears,
           (wide3){wide_multiply(next, inverse), wide_multiply(last, inverse), inverse});
    wide axes =
        wide_select(is_x, wide_all_bits(0), wide_select(is_y, wide_all_bits(1), wide_all_bits(2)));
    memcpy(sheared->longest_axes, &axes, sizeof axes);
    const vec3 origin = fan->origin;
    memcpy(sheared->origin, (float[]){origin.x, origin.y, origin.z, origin.x, origin.y},
           sizeof sheared->origin);
}

WIDE_INLINE wide3 sheared_corner(const float *const rows[3], size_t offset, const float origin[3],
                                 wide3 shear) {
    wide ahead = wide_subtract(wide_load(rows[0] + offset), wide_all(origin[0]));
    wide next = wide_subtract(wide_load(rows[1] + offset), wide_all(origin[1]));
    wide last = wide_subtract(wide_load(rows[2] + offset), wide_all(origin[2]));
    return (wide3){wide_less_product(shear.x, ahead, next), wide_less_product(shear.y, ahead, last),
                   ahead};
}

/* Not fused, so that swapping the corners negates it exactly. */
WIDE_INLINE wide edge_side(wide3 from, wide3 to) {
    return wide_subtract(wide_multiply(from.x, to.y), wide_multiply(from.y, to.x));
}

/* For a leaf farther off, which few rays meet: one ray against all triangles. */
WIDE_INLINE float meet_one_ray(leaf_rows leaf, const vao_fan *fan, const sheared_fan *sheared,
                               int ray, float end, bool any) {
    static const size_t axes[5] = {0, 1, 2, 0, 1};
    const size_t axis = sheared->longest_axes[ray];
    const float *const rows[3] = {leaf.rows + axis * leaf.count,
                                  leaf.rows + axes[axis + 1] * leaf.count,
                                  leaf.rows + axes[axis + 2] * leaf.count};
    wide3 shear = lane3(&sheared->shears, ray);
    wide3 a = sheared_corner(rows, 0, &sheared->origin[axis], shear);
    wide3 b = sheared_corner(rows, 3 * leaf.count, &sheared->origin[axis], shear);
    wide3 c = sheared_corner(rows, 6 * leaf.count, &sheared->origin[axis], shear);
    wide3 shares = {edge_side(c, b), edge_side(a, c), edge_side(b, a)};
    wide total = wide_add(wide_add(shares.x, shares.y), shares.z);
    wide3 turned = flip3(shares, total);
    wide distance =
        wide_divide(wide_multiply(dot3(shares, (wide3){a.z, b.z, c.z}), shear.z), total);
    uint32_t found = ((1U << leaf.count) - 1) &
                     wide_up_to(wide_all(0), wide_min(wide_min(turned.x, turned.y), turned.z)) &
                     wide_below(wide_all(fan->start[ray]), distance);
    if (any) {
        const float outcomes[2] = {INFINITY, -1}; /* a table, lest it become a branch */
        return lesser(outcomes[(found & wide_below(distance, wide_all(fan->end))) != 0], end);
    }
    distance = marked(distance, wide_flip(total, shear.z));
    return lesser(wide_least(wide_select(found, distance, wide_all(INFINITY))), end);
}

#endif
