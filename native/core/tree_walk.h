/* The walk through a tree, for tree_walk_*.c to compile at each level of vector instructions.
 *
 * A node or a leaf is first sifted 16 wide by the origin alone. What is left meets the rays in the
 * cheaper of two ways: each child against all rays, or each ray against all children.
 */
#include "tree.h"
#include "wide.h"

enum { LEAF = 1 << VAO_FAN };

typedef struct {
    wide x, y, z;
} wide3;

/* Sixteen vectors in memory, to be read across or one at a time. */
typedef vao_directions rows3;

WIDE_INLINE wide3 load3(const rows3 *rows) {
    return (wide3){wide_load(rows->x), wide_load(rows->y), wide_load(rows->z)};
}

WIDE_INLINE wide3 lane3(const rows3 *rows, int lane) {
    return (wide3){wide_all(rows->x[lane]), wide_all(rows->y[lane]), wide_all(rows->z[lane])};
}

WIDE_INLINE void store3(rows3 *rows, wide3 a) {
    wide_store(rows->x, a.x);
    wide_store(rows->y, a.y);
    wide_store(rows->z, a.z);
}

WIDE_INLINE wide3 all3(vec3 a) {
    return (wide3){wide_all(a.x), wide_all(a.y), wide_all(a.z)};
}
WIDE_INLINE wide3 abs3(wide3 a) {
    return (wide3){wide_abs(a.x), wide_abs(a.y), wide_abs(a.z)};
}

WIDE_INLINE wide3 strided3(const float *from, size_t stride) {
    return (wide3){wide_load(from), wide_load(from + stride), wide_load(from + 2 * stride)};
}

WIDE_INLINE wide3 add3(wide3 a, wide3 b) {
    return (wide3){wide_add(a.x, b.x), wide_add(a.y, b.y), wide_add(a.z, b.z)};
}

WIDE_INLINE wide3 subtract3(wide3 a, wide3 b) {
    return (wide3){wide_subtract(a.x, b.x), wide_subtract(a.y, b.y), wide_subtract(a.z, b.z)};
}

WIDE_INLINE wide3 flip3(wide3 a, wide sign) {
    return (wide3){wide_flip(a.x, sign), wide_flip(a.y, sign), wide_flip(a.z, sign)};
}

WIDE_INLINE wide dot3(wide3 a, wide3 b) {
    return wide_add_product(a.x, b.x, wide_add_product(a.y, b.y, wide_multiply(a.z, b.z)));
}

WIDE_INLINE wide3 cross3(wide3 a, wide3 b) {
    return (wide3){wide_less_product(a.z, b.y, wide_multiply(a.y, b.z)),
                   wide_less_product(a.x, b.z, wide_multiply(a.z, b.x)),
                   wide_less_product(a.y, b.x, wide_multiply(a.x, b.y))};
}

typedef struct {
    uint32_t child;
    uint32_t rays; /* and LEAF */
    float squared_distance;
} visit;

typedef struct {
    rows3 inverses, inverse_sizes;
    const vao_fan *fan;
    float *ends; /* how far each ray still looks */
    uint32_t hit, back;
} walking;

WIDE_INLINE uint32_t boxes_met(wide3 centre, wide3 half, wide3 inverse, wide3 size, wide end) {
    wide3 middle = {wide_multiply(centre.x, inverse.x), wide_multiply(centre.y, inverse.y),
                    wide_multiply(centre.z, inverse.z)};
    wide enter = wide_max(wide_max(wide_less_product(half.x, size.x, middle.x),
                                   wide_less_product(half.y, size.y, middle.y)),
                          wide_max(wide_less_product(half.z, size.z, middle.z), wide_all(0)));
    wide leave = wide_min(wide_min(wide_add_product(half.x, size.x, middle.x),
                                   wide_add_product(half.y, size.y, middle.y)),
                          wide_min(wide_add_product(half.z, size.z, middle.z), end));
    return wide_up_to(enter, wide_multiply(leave, wide_all(1 + 1e-6F)));
}

/* Pushes the children that rays meet, the nearest on top. Returns the new top of the stack. */
WIDE_INLINE visit *open_node(const walking *walk, const vao_node *node, uint32_t rays, visit *top) {
    const vao_fan *fan = walk->fan;
    wide3 centre = subtract3(strided3(node->centres[0], WIDE_LANES), all3(fan->origin));
    wide3 half = strided3(node->halves[0], WIDE_LANES);
    wide3 gap = subtract3(abs3(centre), half);
    gap = (wide3){wide_max(gap.x, wide_all(0)), wide_max(gap.y, wide_all(0)),
                  wide_max(gap.z, wide_all(0))};
    wide squared = wide_multiply(dot3(gap, gap), wide_all(1 - 1e-5F));
    wide height = wide_add(dot3(centre, all3(fan->facing)), dot3(half, abs3(all3(fan->facing))));
    uint32_t children = node->used & wide_up_to(squared, wide_all(square(fan->end))) &
                        wide_up_to(wide_all(0), height);

    /* Each child's rays, as a sum of powers of two: exact in a float. */
    alignas(64) float child_rays[WIDE_LANES];
    uint32_t met = 0;
    if (vao_ray_count(rays) < vao_ray_count(children)) {
        wide sums = wide_all(0);
        for (; rays; rays &= rays - 1) {
            int ray = vao_first_ray(rays);
            uint32_t found = boxes_met(centre, half, lane3(&walk->inverses, ray),
                                       lane3(&walk->inverse_sizes, ray), wide_all(walk->ends[ray]));
            sums = wide_select(found, wide_add(sums, wide_all((float)(1 << ray))), sums);
            met |= found & children;
        }
        wide_store(child_rays, sums);
    } else {
        rows3 centres;
        store3(&centres, centre);
        for (; children; children &= children - 1) {
            int child = vao_first_ray(children);
            wide3 own_half = {wide_all(node->halves[0][child]), wide_all(node->halves[1][child]),
                              wide_all(node->halves[2][child])};
            uint32_t found =
                rays & boxes_met(lane3(&centres, child), own_half, load3(&walk->inverses),
                                 load3(&walk->inverse_sizes), wide_load(walk->ends));
            child_rays[child] = (float)(int32_t)found;
            met |= (uint32_t)(found != 0) << child;
        }
    }

    /* A child's place is the number of farther ones, which sorts without a branch. */
    alignas(64) float distances[WIDE_LANES];
    wide_store(distances, squared);
    for (uint32_t rest = met; rest; rest &= rest - 1) {
        int child = vao_first_ray(rest);
        wide own = wide_all(distances[child]);
        uint32_t farther =
            (wide_below(own, squared) & met) | (wide_up_to(own, squared) & met & ~rest);
        top[vao_ray_count(farther)] =
            (visit){node->children[child],
                    (uint32_t)(int32_t)child_rays[child] | (node->leaves >> child & 1) * LEAF,
                    distances[child]};
    }
    return top + vao_ray_count(met);
}

/* Triangles as seen from the origin, turned so that a ray that hits has no negative product. */
typedef struct {
    wide3 edges[3], normal;
    wide depth; /* the normal times any point of the plane */
} cones;

/* The same bits, negated, for the triangle across the edge: no ray slips between them. */
WIDE_INLINE wide3 edge_plane(wide3 from, wide3 to) {
    return cross3(add3(from, to), subtract3(to, from));
}

WIDE_INLINE uint32_t triangles_met(const cones *seen, wide3 direction, wide start, wide end,
                                   wide *speed) {
    wide inside =
        wide_min(wide_min(dot3(seen->edges[0], direction), dot3(seen->edges[1], direction)),
                 dot3(seen->edges[2], direction));
    *speed = dot3(seen->normal, direction);
    return wide_up_to(wide_all(0), inside) & wide_below(wide_multiply(start, *speed), seen->depth) &
           wide_below(seen->depth, wide_multiply(end, *speed));
}

WIDE_INLINE void each_ray(walking *walk, const cones *seen, uint32_t triangles, uint32_t backs,
                          uint32_t rays, bool nearest) {
    for (; rays; rays &= rays - 1) {
        int ray = vao_first_ray(rays);
        wide speed;
        uint32_t found = triangles & triangles_met(seen, lane3(&walk->fan->directions, ray),
                                                   wide_all(walk->fan->start[ray]),
                                                   wide_all(walk->ends[ray]), &speed);
        walk->hit |= (uint32_t)(found != 0) << ray;
        if (!nearest || !found) {
            continue;
        }
        alignas(64) float distances[WIDE_LANES];
        wide_store(distances, wide_divide(seen->depth, speed));
        int first = vao_first_ray(found);
        while (found &= found - 1) {
            first =
                distances[vao_first_ray(found)] < distances[first] ? vao_first_ray(found) : first;
        }
        walk->ends[ray] = distances[first];
        walk->back = (walk->back & ~(1U << ray)) | (backs >> first & 1) << ray;
    }
}

WIDE_INLINE void each_triangle(walking *walk, const cones *seen, uint32_t triangles, uint32_t backs,
                               uint32_t rays, bool nearest) {
    rows3 planes[4];
    alignas(64) float depths[WIDE_LANES];
    store3(&planes[0], seen->edges[0]);
    store3(&planes[1], seen->edges[1]);
    store3(&planes[2], seen->edges[2]);
    store3(&planes[3], seen->normal);
    wide_store(depths, seen->depth);
    wide ends = wide_load(walk->ends);
    for (; triangles; triangles &= triangles - 1) {
        int i = vao_first_ray(triangles);
        cones one = {{lane3(&planes[0], i), lane3(&planes[1], i), lane3(&planes[2], i)},
                     lane3(&planes[3], i),
                     wide_all(depths[i])};
        wide speed;
        uint32_t found = rays & triangles_met(&one, load3(&walk->fan->directions),
                                              wide_load(walk->fan->start), ends, &speed);
        walk->hit |= found;
        if (nearest) {
            ends = wide_select(found, wide_divide(one.depth, speed), ends);
            walk->back = (walk->back & ~found) | (found & -(backs >> i & 1));
        }
    }
    wide_store(walk->ends, ends);
}

WIDE_INLINE void open_leaf(walking *walk, const vao_tree *tree, uint32_t leaf, uint32_t rays,
                           bool nearest) {
    size_t count = leaf % VAO_TREE_WIDTH + 1;
    const float *rows = tree->triangles + 9 * (size_t)(leaf / VAO_TREE_WIDTH);
    wide3 origin = all3(walk->fan->origin);
    wide3 a = subtract3(strided3(rows, count), origin);
    wide3 b = subtract3(strided3(rows + 3 * count, count), origin);
    wide3 c = subtract3(strided3(rows + 6 * count, count), origin);
    wide3 facing = all3(walk->fan->facing);
    wide height = wide_max(wide_max(dot3(a, facing), dot3(b, facing)), dot3(c, facing));
    uint32_t triangles = ((1U << count) - 1) & wide_up_to(wide_all(0), height);
    if (!triangles) {
        return;
    }
    wide3 normal = cross3(subtract3(b, a), subtract3(c, a));
    wide depth = dot3(normal, a);
    uint32_t backs = wide_below(wide_all(0), depth);
    cones seen = {{flip3(edge_plane(a, b), depth), flip3(edge_plane(b, c), depth),
                   flip3(edge_plane(c, a), depth)},
                  flip3(normal, depth),
                  wide_abs(depth)};
    if (vao_ray_count(rays) < vao_ray_count(triangles)) {
        each_ray(walk, &seen, triangles, backs, rays, nearest);
    } else {
        each_triangle(walk, &seen, triangles, backs, rays, nearest);
    }
}

WIDE_INLINE wide inverse_of(wide direction) {
    return wide_flip(wide_divide(wide_all(1), wide_max(wide_abs(direction), wide_all(1e-18F))),
                     direction);
}

WIDE_INLINE void walk_tree(const vao_tree *tree, const vao_fan *fan, vao_hits *hits, bool nearest) {
    walking walk;
    walk.fan = fan;
    walk.ends = hits->distance;
    walk.hit = walk.back = 0;
    wide3 direction = load3(&fan->directions);
    wide3 inverse = {inverse_of(direction.x), inverse_of(direction.y), inverse_of(direction.z)};
    store3(&walk.inverses, inverse);
    store3(&walk.inverse_sizes, abs3(inverse));
    wide_store(walk.ends, wide_all(fan->end));

    visit stack[VAO_TREE_DEPTH * VAO_TREE_WIDTH];
    visit *top = stack;
    *top++ = (visit){0, fan->live, 0};
    while (top > stack) {
        visit next = *--top;
        wide ends = wide_load(walk.ends);
        uint32_t rays = next.rays & (nearest ? wide_up_to(wide_all(next.squared_distance),
                                                          wide_multiply(ends, ends))
                                             : VAO_WHOLE_FAN & ~walk.hit);
        if (!rays) {
            continue;
        }
        if (next.rays & LEAF) {
            open_leaf(&walk, tree, next.child, rays, nearest);
        } else {
            top = open_node(&walk, &tree->nodes[next.child], rays, top);
        }
    }
    hits->hit = walk.hit;
    hits->back = walk.back;
}

WIDE_CODE static void walk_any(const vao_tree *tree, const vao_fan *fan, vao_hits *hits) {
    walk_tree(tree, fan, hits, false);
}

WIDE_CODE static void walk_nearest(const vao_tree *tree, const vao_fan *fan, vao_hits *hits) {
    walk_tree(tree, fan, hits, true);
}
