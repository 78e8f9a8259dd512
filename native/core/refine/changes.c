#include "changes.h"

#include "tuning.h"

#define STRAIGHT 1e-4F /* the sine of the largest bend in a line that a vertex may slide on */

static vao_triangle *take_over(const vao_triangulation *mesh, uint32_t triangle,
                               vao_change *change) {
    vao_points_of(mesh, triangle, change->points[change->count]);
    change->triangles[change->count] = mesh->triangles[triangle];
    return &change->triangles[change->count++];
}

static void set_corner(vao_change *change, vao_triangle *triangle, uint32_t k, vao_corner corner,
                       vec3 point) {
    triangle->corners[k] = corner;
    change->points[triangle - change->triangles][k] = point;
}

/* Splits the edge between two sites in all its triangles, at one new site. Triangles that share the
 * vertices or the unknowns at both ends share the new one too. */
static bool split_between(const vao_triangulation *mesh, const uint32_t sites[2], float fraction,
                          bool at_junction, vao_change *change) {
    enum { MOST = VAO_MOST_CHANGED / 2 };
    uint32_t edges[MOST];
    vao_corner ends[MOST][2];
    vao_corner middles[MOST];
    uint32_t count = vao_edges_between(mesh, sites[0], sites[1], edges, MOST);
    if (change->old_count + count > MOST) {
        return false;
    }
    uint32_t done = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t edge = edges[i];
        uint32_t kind = *vao_edge_at(mesh, edge);
        if (vao_is_locked(mesh, edge) && !at_junction) {
            return false;
        }
        if (at_junction && !vao_part_of(mesh, edge / 3)->placement->detail) {
            continue;
        }
        uint32_t steps = vao_site_after(mesh, edge, 1) == sites[0] ? 1 : 2;
        vao_corner from = ends[done][0] = *vao_corner_at(mesh, vao_next_corner(edge, steps));
        vao_corner to = ends[done][1] = *vao_corner_at(mesh, vao_next_corner(edge, 3 - steps));
        vao_corner middle = {VAO_NONE, mesh->site_count + change->new_sites, VAO_NONE,
                             vao_is_source_edge(kind) ? kind / 3 : from.home};
        for (uint32_t j = 0; j < done; j++) {
            if (ends[j][0].vertex == from.vertex && ends[j][1].vertex == to.vertex) {
                middle.vertex = middles[j].vertex;
            }
            if (ends[j][0].unknown == from.unknown && ends[j][1].unknown == to.unknown &&
                !vao_is_parting(mesh, edge)) {
                middle.unknown = middles[j].unknown;
            }
        }
        if (middle.vertex == VAO_NONE) {
            middle.vertex = mesh->vertex_count + change->new_vertices++;
        }
        if (middle.unknown == VAO_NONE) {
            middle.unknown = mesh->unknown_count + change->new_unknowns++;
        }
        middles[done++] = middle;
        vec3 start = mesh->positions[from.vertex];
        vec3 point = along(start, subtract(mesh->positions[to.vertex], start), fraction);
        change->old[change->old_count++] = edge / 3;
        for (uint32_t side = 1; side < 3; side++) {
            vao_triangle *half = take_over(mesh, edge / 3, change);
            set_corner(change, half, (edge + side) % 3, middle, point);
            half->edges[(edge + 3 - side) % 3] = VAO_FREE_EDGE;
        }
    }
    change->new_sites += done > 0;
    return true;
}

/* A locked edge is split only at a junction. An edge on a tile's border is split together with its
 * images, which are the edges of the same span between images of its ends. */
static bool plan_split(const vao_triangulation *mesh, const vao_edit *edit, vao_change *change) {
    const vao_part *part = vao_part_of(mesh, edit->corner / 3);
    const vao_segment segment = vao_segment_of(mesh, edit->corner);
    const uint32_t first[2] = {vao_site_after(mesh, edit->corner, 1),
                               vao_site_after(mesh, edit->corner, 2)};
    vec3 point = edit->point;
    bool at_junction = vao_snap_to_junction(mesh, edit->corner, &point);
    float fraction = vao_fraction_along(&segment, point);
    bool allowed =
        fraction > 0 && fraction < 1 &&
        length(subtract(point, edit->point)) <= 2 * VAO_SHORTEST_EDGE * vao_part_scale(part) &&
        split_between(mesh, first, fraction, at_junction, change);
    for (uint32_t a = mesh->sites[first[0]].image; a != first[0]; a = mesh->sites[a].image) {
        for (uint32_t b = mesh->sites[first[1]].image; b != first[1]; b = mesh->sites[b].image) {
            vec3 span = subtract(vao_site_point(mesh, b), vao_site_point(mesh, a));
            if (allowed &&
                length(subtract(span, segment.span)) < 4 * VAO_TILE_TOLERANCE * part->diagonal) {
                allowed = split_between(mesh, (uint32_t[]){a, b}, fraction, at_junction, change);
            }
        }
    }
    return allowed;
}

static bool plan_insert(const vao_triangulation *mesh, const vao_edit *edit, vao_change *change) {
    uint32_t triangle = change->old[change->old_count++] = edit->corner / 3;
    vao_corner middle = {mesh->vertex_count, mesh->site_count, mesh->unknown_count,
                         vao_corner_at(mesh, edit->corner)->home};
    for (uint32_t k = 0; k < 3; k++) {
        vao_triangle *third = take_over(mesh, triangle, change);
        set_corner(change, third, k, middle, edit->point);
        third->edges[(k + 1) % 3] = third->edges[(k + 2) % 3] = VAO_FREE_EDGE;
    }
    change->new_vertices = change->new_unknowns = change->new_sites = 1;
    return true;
}

static bool plan_flip(const vao_triangulation *mesh, const vao_edit *edit, vao_change *change) {
    uint32_t edges[2];
    if (*vao_edge_at(mesh, edit->corner) != VAO_FREE_EDGE ||
        vao_edges_between(mesh, vao_site_after(mesh, edit->corner, 1),
                          vao_site_after(mesh, edit->corner, 2), edges, 2) != 2 ||
        vao_edges_between(mesh, vao_site_after(mesh, edges[0], 0),
                          vao_site_after(mesh, edges[1], 0), NULL, 0) > 0) {
        return false;
    }
    for (int side = 0; side < 2; side++) {
        uint32_t edge = edges[side];
        uint32_t other = edges[1 - side];
        change->old[change->old_count++] = edge / 3;
        vao_triangle *turned = take_over(mesh, edge / 3, change);
        set_corner(change, turned, (edge + 2) % 3, *vao_corner_at(mesh, other),
                   vao_point_after(mesh, other, 0));
        turned->edges[edge % 3] = *vao_edge_at(mesh, vao_next_corner(other, 1));
        turned->edges[(edge + 1) % 3] = VAO_FREE_EDGE;
    }
    return true;
}

vao_leeway vao_leeway_of(const vao_triangulation *mesh, uint32_t site) {
    vao_leeway leeway = {VAO_FIXED, {VAO_NONE, VAO_NONE}, {0, 0, 0}};
    vec3 ways[2] = {{0, 0, 0}, {0, 0, 0}};
    uint32_t valence = mesh->sites[site].valence;
    if (site < mesh->source_site_count || valence == 0 || valence > VAO_MOST_CHANGED ||
        mesh->sites[site].image != site) {
        return leeway;
    }
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        for (uint32_t steps = 1; steps < 3; steps++) {
            uint32_t far = vao_site_after(mesh, corner, steps);
            uint32_t edge = vao_next_corner(corner, 3 - steps);
            if (*vao_edge_at(mesh, edge) == VAO_FREE_EDGE || far == leeway.ends[0] ||
                far == leeway.ends[1]) {
                continue;
            }
            if (leeway.ends[1] != VAO_NONE || vao_is_locked(mesh, edge)) {
                return leeway;
            }
            int end = leeway.ends[0] != VAO_NONE;
            leeway.ends[end] = far;
            ways[end] =
                subtract(vao_point_after(mesh, corner, steps), vao_point_after(mesh, corner, 0));
        }
    }
    if (leeway.ends[0] == VAO_NONE) {
        leeway.freedom = VAO_ROAMS;
    } else if (leeway.ends[1] != VAO_NONE) {
        vec3 here = vao_site_point(mesh, site);
        leeway.direction = unit_or(subtract(ways[1], ways[0]), (vec3){0});
        float rounding = 3e-7F * largest_coordinate(here);
        bool straight = length(cross(ways[0], leeway.direction)) <=
                        STRAIGHT * lesser(length(ways[0]), length(ways[1])) + rounding;
        leeway.freedom = straight && dot(ways[0], ways[1]) < 0 ? VAO_SLIDES : VAO_FIXED;
    }
    return leeway;
}

/* The caller keeps the point within the vertex's leeway. */
static bool plan_move(const vao_triangulation *mesh, const vao_edit *edit, vao_change *change) {
    vec3 shift = subtract(edit->point, vao_point_after(mesh, edit->corner, 0));
    change->moved_site = vao_site_after(mesh, edit->corner, 0);
    VAO_EACH_CORNER_AT (corner, mesh, change->moved_site) {
        change->old[change->old_count++] = corner / 3;
        set_corner(change, take_over(mesh, corner / 3, change), corner % 3,
                   *vao_corner_at(mesh, corner), add(vao_point_after(mesh, corner, 0), shift));
    }
    return true;
}

/* Returns whether two triangles round a vertex lie on one side of the line that it slides on. */
static bool on_one_side(const vao_triangulation *mesh, uint32_t a, uint32_t b, vec3 line) {
    return mesh->triangles[a / 3].patch == mesh->triangles[b / 3].patch &&
           dot(cross(vao_toward_far_edge(mesh, a), line),
               cross(vao_toward_far_edge(mesh, b), line)) >= 0;
}

/* Replaces a corner of the collapsing vertex by one of the target. That corner is taken from a
 * triangle that the collapse removes, on the same side of the line. Returns false if there is none,
 * or if an edge would then exist twice. */
static bool hand_over(const vao_triangulation *mesh, uint32_t corner, uint32_t target, vec3 line,
                      vao_change *change) {
    vao_triangle *kept = take_over(mesh, corner / 3, change);
    bool handed = false;
    bool is_old_edge[3] = {false, false, false};
    VAO_EACH_CORNER_AT (other, mesh, vao_site_after(mesh, corner, 0)) {
        uint32_t steps = vao_site_after(mesh, other, 1) == target ? 1 : 2;
        if (vao_site_after(mesh, other, steps) != target ||
            !on_one_side(mesh, corner, other, line)) {
            continue;
        }
        handed = true;
        set_corner(change, kept, corner % 3, *vao_corner_at(mesh, vao_next_corner(other, steps)),
                   vao_point_after(mesh, other, steps));
        for (uint32_t side = 1; side < 3; side++) {
            if (vao_site_after(mesh, corner, side) == vao_site_after(mesh, other, 3 - steps)) {
                kept->edges[(corner + 3 - side) % 3] = *vao_edge_at(mesh, other);
                is_old_edge[side] = true;
            }
        }
    }
    for (uint32_t side = 1; side < 3; side++) {
        handed &= is_old_edge[side] ||
                  !vao_edges_between(mesh, target, vao_site_after(mesh, corner, side), NULL, 0);
    }
    return handed;
}

static bool plan_collapse(const vao_triangulation *mesh, const vao_edit *edit, vao_change *change) {
    uint32_t site = vao_site_after(mesh, edit->corner, 0);
    uint32_t target = vao_site_after(mesh, edit->corner, edit->steps);
    vao_leeway leeway = vao_leeway_of(mesh, site);
    if (leeway.freedom == VAO_FIXED ||
        (leeway.freedom == VAO_SLIDES && target != leeway.ends[0] && target != leeway.ends[1])) {
        return false;
    }
    VAO_EACH_CORNER_AT (corner, mesh, site) {
        change->old[change->old_count++] = corner / 3;
        if (vao_site_after(mesh, corner, 1) != target &&
            vao_site_after(mesh, corner, 2) != target &&
            !hand_over(mesh, corner, target, leeway.direction, change)) {
            return false;
        }
    }
    return true;
}

static float shortest_edge_at(const vec3 points[3], uint32_t k) {
    return lesser(length(subtract(points[k], points[(k + 1) % 3])),
                  length(subtract(points[k], points[(k + 2) % 3])));
}

static float least_aspect_of(const vao_triangulation *mesh, const vao_triangle *triangle) {
    float least = 0;
    for (uint32_t k = 0; k < 3; k++) {
        least = greater(mesh->source[triangle->corners[k].home].least_aspect, least);
    }
    return least;
}

/* A sound triangle may be thinner than the limit only if it replaces one that was thinner still. */
static bool has_shapes(const vao_triangulation *mesh, const vao_change *change, vao_shapes shapes) {
    for (uint32_t i = 0; i < change->count; i++) {
        const vao_triangle *triangle = &change->triangles[i];
        const vao_source_triangle *patch = &mesh->source[triangle->patch];
        const vao_part *part = &mesh->stage->parts[patch->part];
        float least = shapes == VAO_SOUND_SHAPES ? least_aspect_of(mesh, triangle) : 0;
        for (uint32_t k = 0; k < 3; k++) {
            if (vao_places_site(change, triangle->corners[k].site) &&
                shortest_edge_at(change->points[i], k) < VAO_SHORTEST_EDGE * vao_part_scale(part)) {
                return false;
            }
        }
        float aspect = vao_aspect(change->points[i], patch->normal);
        for (uint32_t j = 0; aspect < least && j < change->old_count; j++) {
            vec3 points[3];
            vao_points_of(mesh, change->old[j], points);
            if (mesh->triangles[change->old[j]].patch == triangle->patch) {
                least = lesser(vao_aspect(points, patch->normal), least);
            }
        }
        if (!(aspect >= least && aspect > 1e-5F)) {
            return false;
        }
    }
    return true;
}

bool vao_plan(const vao_triangulation *mesh, const vao_edit *edit, vao_shapes shapes,
              vao_change *change) {
    static bool (*const planners[])(const vao_triangulation *, const vao_edit *, vao_change *) = {
        [VAO_SPLIT] = plan_split, [VAO_INSERT] = plan_insert,     [VAO_FLIP] = plan_flip,
        [VAO_MOVE] = plan_move,   [VAO_COLLAPSE] = plan_collapse,
    };
    change->old_count = change->count = 0;
    change->new_vertices = change->new_unknowns = change->new_sites = 0;
    change->moved_site = VAO_NONE;
    change->first_new_site = mesh->site_count;
    return planners[edit->action](mesh, edit, change) &&
           (shapes == VAO_ANY_SHAPES || has_shapes(mesh, change, shapes));
}

/* Returns 1 for an equilateral triangle, and more for any other. */
static double thinness(const vec3 points[3]) {
    float edges[3];
    vao_squared_edges(points, edges);
    const float squares = edges[2] + edges[0] + edges[1];
    return squares / (2 * sqrtf(3) * length(vao_area_normal(points)) + 1e-6F * squares + 1e-36F);
}

bool vao_is_needle(const vao_triangulation *mesh, const vao_triangle *triangle,
                   const vec3 points[3]) {
    return vao_aspect(points, mesh->source[triangle->patch].normal) <
           least_aspect_of(mesh, triangle);
}

/* Only a split at a junction leaves needles. */
float vao_added_thinness(const vao_triangulation *mesh, const vao_change *change) {
    double ratio = 1;
    int needles = 0;
    for (uint32_t i = 0; i < change->count; i++) {
        ratio *= thinness(change->points[i]);
        needles += mesh->junctions && vao_is_needle(mesh, &change->triangles[i], change->points[i]);
    }
    for (uint32_t i = 0; i < change->old_count; i++) {
        vec3 points[3];
        vao_points_of(mesh, change->old[i], points);
        ratio /= thinness(points);
        needles -= mesh->junctions && vao_is_needle(mesh, &mesh->triangles[change->old[i]], points);
    }
    return (float)log(ratio) + VAO_NEEDLE_THINNESS * (float)needles;
}
