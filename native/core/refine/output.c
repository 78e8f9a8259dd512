#include "output.h"

#define ON_AN_EDGE 2e-5F /* A barycentric coordinate below this is rounding. */

/* Returns the source triangle that a triangle is equal to, or VAO_NONE. Changes that were taken
 * back leave such a triangle under another number. */
static uint32_t same_source_triangle(const vao_refiner *refiner, uint32_t triangle) {
    const vao_triangulation *source = &refiner->source;
    const vao_corner *corners = refiner->mesh.triangles[triangle].corners;
    if (!refiner->shades[triangle].changed) {
        return triangle;
    }
    if (corners[0].site >= source->site_count) {
        return VAO_NONE;
    }
    VAO_EACH_CORNER_AT (corner, source, corners[0].site) {
        bool same = source->triangles[corner / 3].patch == refiner->mesh.triangles[triangle].patch;
        for (uint32_t k = 0; k < 3; k++) {
            const vao_corner *other = vao_corner_at(source, vao_next_corner(corner, k));
            same &= other->vertex == corners[k].vertex && other->unknown == corners[k].unknown;
        }
        if (same) {
            return corner / 3;
        }
    }
    return VAO_NONE;
}

/* Groups the new triangles by part, and marks each source triangle that no longer stands. */
static bool list_triangles(const vao_refiner *refiner, vao_groups *added, bool *replaced) {
    const vao_triangulation *mesh = &refiner->mesh;
    const uint32_t not_new = (uint32_t)mesh->stage->baked_part_count;
    uint32_t *keys = VAO_NEW(refiner->task, uint32_t, mesh->triangle_count);
    memset(replaced, true, refiner->source.triangle_count);
    for (uint32_t i = 0; keys && i < mesh->triangle_count; i++) {
        keys[i] = not_new;
        if (vao_is_gone(mesh, i)) {
            continue;
        }
        uint32_t same = same_source_triangle(refiner, i);
        if (same == VAO_NONE) {
            keys[i] = mesh->source[mesh->triangles[i].patch].part;
        } else {
            replaced[same] = false;
        }
    }
    return keys && vao_group_by_key(refiner->task, keys, mesh->triangle_count, not_new + 1, added);
}

typedef struct {
    const vao_refiner *refiner;
    const vao_part *part;
    vao_detail *detail;
    uint32_t *numbers; /* for each added vertex, its number in its mesh, or 0 until it has one */
} describing;

static vec3 mesh_position(const vao_part *part, uint32_t stage_vertex) {
    return vao_vector_at(part->placement->mesh->positions, stage_vertex - part->first.vertices);
}

/* Returns the source edge that an added vertex lies on, or VAO_NONE. */
static uint32_t edge_under(const vao_triangulation *mesh, const vao_corner *placed) {
    VAO_EACH_CORNER_AT (corner, mesh, placed->site) {
        for (uint32_t steps = 1; steps < 3; steps++) {
            uint32_t kind = *vao_edge_at(mesh, vao_next_corner(corner, steps));
            if (vao_corner_at(mesh, corner)->vertex == placed->vertex && vao_is_source_edge(kind)) {
                return kind;
            }
        }
    }
    return VAO_NONE;
}

/* All the vertices at a site are computed from the same point and the same end, so that they stay
 * welded. */
static vec3 place_on_edge(const describing *out, const vao_corner *corner, uint32_t edge,
                          uint32_t vertices[2]) {
    const vao_triangulation *source = &out->refiner->source;
    const vao_triangulation *mesh = &out->refiner->mesh;
    uint32_t first = vao_site_after(source, edge, 1) < vao_site_after(source, edge, 2) ? 1 : 2;
    uint32_t from = vao_corner_at(source, vao_next_corner(edge, first))->vertex;
    uint32_t to = vao_corner_at(source, vao_next_corner(edge, 3 - first))->vertex;
    vec3 span = subtract(source->positions[to], source->positions[from]);
    vec3 point = vao_site_point(mesh, corner->site);
    float fraction = dot(subtract(point, source->positions[from]), span) / dot(span, span);
    vertices[0] = from - (uint32_t)out->part->first.vertices;
    vertices[1] = to - (uint32_t)out->part->first.vertices;
    vec3 start = mesh_position(out->part, from);
    return along(start, subtract(mesh_position(out->part, to), start), fraction);
}

static uint32_t vertex_of(const describing *out, const vao_corner *corner, const float weights[3]) {
    const vao_triangulation *source = &out->refiner->source;
    vao_detail *detail = out->detail;
    if (corner->vertex < source->vertex_count) {
        return corner->vertex - (uint32_t)out->part->first.vertices;
    }
    uint32_t *number = &out->numbers[corner->vertex - source->vertex_count];
    if (*number == 0) {
        size_t added = detail->vertex_count++;
        uint32_t *ends = memset(&detail->vertex_edges[2 * added], 0xFF, sizeof(uint32_t[2]));
        const vao_corner *home = source->triangles[corner->home].corners;
        vec3 start = mesh_position(out->part, home[0].vertex);
        vec3 position = start;
        for (int k = 1; k < 3; k++) {
            position = along(position, subtract(mesh_position(out->part, home[k].vertex), start),
                             weights[k]);
        }
        uint32_t edge = edge_under(&out->refiner->mesh, corner);
        position = edge == VAO_NONE ? position : place_on_edge(out, corner, edge, ends);
        memcpy(&detail->positions[3 * added], &position, sizeof position);
        *number = (uint32_t)(out->part->placement->mesh->vertex_count + added);
    }
    return *number;
}

static uint32_t corner_of(const describing *out, const vao_corner *corner) {
    const vao_triangulation *source = &out->refiner->source;
    const vao_corner *home = source->triangles[corner->home].corners;
    const uint32_t *stage_corners = source->stage->triangle_corners[corner->home].of;
    const uint32_t first_corner = (uint32_t)out->part->first.corners;
    vao_detail *detail = out->detail;
    for (int k = 0; k < 3; k++) {
        if (home[k].vertex == corner->vertex && home[k].unknown == corner->unknown) {
            return stage_corners[k] - first_corner;
        }
    }
    size_t added = detail->corner_count++;
    float *weights = &detail->corner_weights[3 * added];
    vao_barycentric in = vao_barycentric_in(source, corner->home);
    vao_barycentric_at(&in, out->refiner->mesh.positions[corner->vertex], weights);
    detail->corner_vertices[added] = vertex_of(out, corner, weights);
    float sum = 0;
    for (size_t k = 0; k < 3; k++) {
        detail->corner_sources[3 * added + k] = stage_corners[k] - first_corner;
        sum += weights[k] = weights[k] > ON_AN_EDGE ? weights[k] : 0;
    }
    for (int k = 0; k < 3; k++) {
        weights[k] /= sum;
    }
    return (uint32_t)(out->part->placement->mesh->corner_count + added);
}

#define LASTING(task, type, count) ((type *)vao_make_lasting(task, VAO_NEW(task, type, count)))

static bool describe(const describing *out, const uint32_t *triangles, size_t count) {
    const vao_refiner *refiner = out->refiner;
    vao_task *task = refiner->task;
    vao_detail *detail = out->detail;
    detail->triangle_count = count;
    detail->vertex_count = detail->corner_count = 0;
    detail->positions = LASTING(task, float, 9 * count);
    detail->vertex_edges = LASTING(task, uint32_t, 6 * count);
    detail->corner_vertices = LASTING(task, uint32_t, 3 * count);
    detail->corner_sources = LASTING(task, uint32_t, 9 * count);
    detail->corner_weights = LASTING(task, float, 9 * count);
    detail->values = LASTING(task, float, 3 * count * refiner->channels);
    detail->triangles = LASTING(task, uint32_t, 3 * count);
    detail->triangle_sources = LASTING(task, uint32_t, count);
    if (!vao_task_continues(task)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const vao_corner *corners = refiner->mesh.triangles[triangles[i]].corners;
        detail->triangle_sources[i] = corners[0].home - (uint32_t)out->part->first.triangles;
        for (size_t k = 0; k < 3; k++) {
            detail->triangles[3 * i + vao_mesh_corner(out->part, k)] = corner_of(out, &corners[k]);
        }
    }
    return true;
}

bool vao_describe_details(const vao_refiner *refiner, vao_groups *added) {
    const vao_stage *stage = refiner->mesh.stage;
    uint32_t *numbers = VAO_ZEROS(refiner->task, uint32_t,
                                  refiner->mesh.vertex_count - refiner->source.vertex_count);
    bool *replaced = LASTING(refiner->task, bool, refiner->source.triangle_count);
    bool going = numbers && replaced && list_triangles(refiner, added, replaced);
    for (size_t i = 0; going && i < stage->baked_part_count; i++) {
        const vao_part *part = &stage->parts[i];
        if (part->placement->detail) {
            part->placement->detail->replaced = &replaced[part->first.triangles];
            going = describe(&(describing){refiner, part, part->placement->detail, numbers},
                             &added->members[added->starts[i]],
                             added->starts[i + 1] - added->starts[i]);
        }
    }
    return going;
}
