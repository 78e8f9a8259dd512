/* Lays triangles out in packs, and cuts up those too large to be drawn in single precision.
 *
 * A floor a million times the size of the stage would be out by many texels where it passes the
 * frame. It is cut along nested cubes, so that no piece is much larger than its distance.
 */
#include "viewpoint.h"

#include <float.h>
#include <string.h>

/* This is half the side of the innermost cube, in stage space. */
#define INNER_CUBE 4.0
#define CUBE_GROWTH 32.0
#define LONGEST_UNCUT 16.0F
/* A triangle counts as a line only if it is narrower than this fraction of its length. */
#define WIDEST_LINE 1e-4F

enum { MOST_CORNERS = 16, FIELDS = 5, SPAN_TRIANGLES = 4096 };

typedef struct {
    double corners[MOST_CORNERS][FIELDS]; /* position, then uv */
    int count;
} polygon;

typedef struct {
    vao_triangle_pack *packs; /* null while counting */
    vao_alpha_triangle *alpha_triangles;
    size_t count;
    vec3 low, high;
} packer;

static void put_triangle(packer *to, const vec3 points[3],
                         const vao_alpha_triangle *alpha_triangle) {
    size_t place = to->count++;
    for (int k = 0; to->packs && k < 3; k++) {
        float (*corner)[VAO_PACK] = to->packs[place / VAO_PACK].corners[k];
        corner[0][place % VAO_PACK] = points[k].x;
        corner[1][place % VAO_PACK] = points[k].y;
        corner[2][place % VAO_PACK] = points[k].z;
        to->low = lowest(to->low, points[k]);
        to->high = highest(to->high, points[k]);
    }
    if (to->alpha_triangles) {
        to->alpha_triangles[place] = *alpha_triangle;
    }
}

static void put_polygon(packer *to, const polygon *piece, float dither) {
    for (int last = 2; last < piece->count; last++) {
        vec3 points[3];
        vao_alpha_triangle alpha_triangle = {.dither = dither};
        for (int k = 0; k < 3; k++) {
            const double *corner = piece->corners[k == 0 ? 0 : last + k - 2];
            points[k] = (vec3){(float)corner[0], (float)corner[1], (float)corner[2]};
            alpha_triangle.uvs[k][0] = (float)corner[3];
            alpha_triangle.uvs[k][1] = (float)corner[4];
        }
        put_triangle(to, points, &alpha_triangle);
    }
}

static void add_corner(polygon *to, const double corner[FIELDS]) {
    if (to->count < MOST_CORNERS) {
        memcpy(to->corners[to->count++], corner, sizeof to->corners[0]);
    }
}

/* Returns the part of the polygon past one face of a cube, and leaves the rest in `whole`. */
static polygon cut_off(polygon *whole, int face, double half) {
    double sign = face < 3 ? 1 : -1;
    polygon sides[2] = {0};
    for (int i = 0; i < whole->count; i++) {
        const double *from = whole->corners[i];
        const double *to = whole->corners[(i + 1) % whole->count];
        double from_past = sign * from[face % 3] - half;
        double to_past = sign * to[face % 3] - half;
        add_corner(&sides[from_past > 0], from);
        if ((from_past > 0) != (to_past > 0)) {
            double crossing[FIELDS];
            for (int field = 0; field < FIELDS; field++) {
                crossing[field] =
                    from[field] + (to[field] - from[field]) * from_past / (from_past - to_past);
            }
            add_corner(&sides[0], crossing);
            add_corner(&sides[1], crossing);
        }
    }
    *whole = sides[0];
    return sides[1];
}

static void put_pieces(packer *to, const vec3 points[3], const vao_alpha_triangle *alpha_triangle) {
    polygon rest = {0};
    double half = INNER_CUBE;
    for (int k = 0; k < 3; k++) {
        add_corner(&rest, (const double[]){points[k].x, points[k].y, points[k].z,
                                           alpha_triangle->uvs[k][0], alpha_triangle->uvs[k][1]});
        while (half * CUBE_GROWTH < largest_coordinate(points[k])) {
            half *= CUBE_GROWTH;
        }
    }
    while (half >= INNER_CUBE) {
        for (int face = 0; face < 6; face++) {
            polygon piece = cut_off(&rest, face, half);
            put_polygon(to, &piece, alpha_triangle->dither);
        }
        half /= CUBE_GROWTH;
    }
    put_polygon(to, &rest, alpha_triangle->dither);
}

static uint32_t quantized(float number, float steps) {
    return (uint32_t)llrintf(lesser(greater(number * steps, -1e18F), 1e18F));
}

/* Triangles in one plane share a dither pattern, so that a pane is even and a doubled card counts
 * once. */
static float dither_of(const vec3 points[3], float scale) {
    const vec3 skew = {0.2673F, 0.5349F, 0.8016F};
    vec3 normal = unit_or(vao_area_normal(points), skew);
    normal = scaled(normal, dot(normal, skew) < 0 ? -1 : 1);
    uint32_t hash = mix_bits(quantized(normal.x, 64), quantized(normal.y, 64));
    hash = mix_bits(hash, quantized(normal.z, 64));
    return (float)(mix_bits(hash, quantized(dot(normal, points[0]), 65536 * scale)) %
                   VAO_DITHER_PATTERNS);
}

/* Whether a long triangle has no width but the rounding of its coordinates. */
static bool is_collinear(const vec3 points[3]) {
    vec3 edges[3];
    float longest = 0;
    float farthest = 0;
    for (int k = 0; k < 3; k++) {
        edges[k] = subtract(points[(k + 1) % 3], points[k]);
        longest = greater(largest_coordinate(edges[k]), longest);
        farthest = greater(largest_coordinate(points[k]), farthest);
    }
    float width = largest_coordinate(cross(scaled(edges[0], 1 / longest), edges[1]));
    return width < lesser(4 * FLT_EPSILON * farthest, WIDEST_LINE * longest);
}

static void read_triangle(const vao_stage *stage, const vao_part *part, size_t triangle,
                          vec3 points[3]) {
    vao_mesh_points(part->placement->mesh, triangle, points);
    bool collinear = is_collinear(points);
    if (!part->instanced) {
        vao_triangle_points(stage, part->first.triangles + triangle, points);
    }
    /* A line hides nothing, and would cost every view its whole length. */
    if (collinear) {
        points[1] = points[2] = points[0];
    }
}

static vao_alpha_triangle alpha_triangle_of(const vao_part *part, size_t triangle,
                                            const vec3 points[3]) {
    const vao_mesh *mesh = part->placement->mesh;
    float scale = part->instanced ? (float)cbrt(fabs(vao_determinant(&part->transform))) : 1;
    vao_alpha_triangle alpha_triangle = {.dither = dither_of(points, scale)};
    for (size_t k = 0; vao_material_of(mesh, triangle)->alpha.image && k < 3; k++) {
        size_t corner = mesh->triangles[3 * triangle + vao_mesh_corner(part, k)];
        memcpy(alpha_triangle.uvs[k], &mesh->uvs[2 * corner], sizeof alpha_triangle.uvs[k]);
    }
    return alpha_triangle;
}

static bool is_huge(const vec3 points[3]) {
    return greater(largest_coordinate(subtract(points[1], points[0])),
                   largest_coordinate(subtract(points[2], points[0]))) > LONGEST_UNCUT;
}

/* Some triangles of a run, which one thread packs. */
typedef struct {
    const vao_run *run;
    size_t begin, end;
    packer to;
} span;

typedef struct {
    const vao_stage *stage;
    span *spans;
} packing;

static void put_span(void *context, size_t index) {
    const packing *pack = context;
    span *some = &pack->spans[index];
    const vao_run *run = some->run;
    packer to = some->to;
    bool may_be_cut = !run->part->instanced && run->part->diagonal > LONGEST_UNCUT / 2;
    if (!to.packs && !may_be_cut) {
        some->to.count = some->end - some->begin;
        return;
    }
    for (size_t i = some->begin; i < some->end; i++) {
        size_t triangle = run->triangles ? run->triangles[i] : i;
        vec3 points[3];
        read_triangle(pack->stage, run->part, triangle, points);
        vao_alpha_triangle alpha_triangle = to.alpha_triangles
                                                ? alpha_triangle_of(run->part, triangle, points)
                                                : (vao_alpha_triangle){0};
        if (may_be_cut && is_huge(points)) {
            put_pieces(&to, points, &alpha_triangle);
        } else {
            put_triangle(&to, points, &alpha_triangle);
        }
    }
    some->to = to;
}

/* Returns null on failure. */
static span *list_spans(vao_task *task, const vao_run *runs, size_t run_count, size_t *count) {
    size_t most = run_count;
    for (const vao_run *run = runs; run < runs + run_count; run++) {
        most += run->count / SPAN_TRIANGLES;
    }
    span *spans = VAO_NEW(task, span, most);
    for (const vao_run *run = runs; spans && run < runs + run_count; run++) {
        for (size_t begin = 0; begin < run->count; begin += SPAN_TRIANGLES) {
            spans[(*count)++] =
                (span){run, begin, .end = fewer(begin + SPAN_TRIANGLES, run->count)};
        }
    }
    return spans;
}

/* The first pass counts each span's pieces, which tells the second where to put them. */
bool vao_pack_runs(vao_task *task, const vao_stage *stage, const vao_run *runs, size_t count,
                   vao_batch *batch, vao_box *box) {
    size_t span_count = 0;
    packing pack = {stage, list_spans(task, runs, count, &span_count)};
    if (!pack.spans || !vao_for_each(task, span_count, 1, put_span, &pack)) {
        return false;
    }
    const span *end = pack.spans + span_count;
    size_t pieces = 0;
    for (const span *some = pack.spans; some < end; some++) {
        pieces += some->to.count;
    }
    batch->pack_count = vao_pack_count(pieces);
    packer to = {
        .packs = VAO_NEW(task, vao_triangle_pack, batch->pack_count),
        .alpha_triangles =
            batch->alpha ? VAO_ZEROS(task, vao_alpha_triangle, batch->pack_count * VAO_PACK) : NULL,
        .low = {INFINITY, INFINITY, INFINITY},
        .high = {-INFINITY, -INFINITY, -INFINITY},
    };
    if (!vao_task_continues(task)) {
        return false;
    }
    to.packs[batch->pack_count - 1] = (vao_triangle_pack){0};
    batch->packs = to.packs;
    batch->alpha_triangles = to.alpha_triangles;
    for (span *some = pack.spans; some < end; some++) {
        const size_t own = some->to.count;
        some->to = to;
        to.count += own;
    }
    bool packed = vao_for_each(task, span_count, 1, put_span, &pack);
    for (const span *some = pack.spans; some < end; some++) {
        to.low = lowest(to.low, some->to.low);
        to.high = highest(to.high, some->to.high);
    }
    *box = (vao_box){{{to.low.x, to.low.y, to.low.z}, {to.high.x, to.high.y, to.high.z}}};
    vao_free(task, pack.spans);
    return packed;
}
