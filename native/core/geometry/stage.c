#include "stage.h"

#include "base/stretches.h"

#include <stdlib.h>

/* Embree refuses coordinates past 1e18, and we square some. */
#define FARTHEST 1e9

enum { CENTRE_SAMPLES = 127 };

/* One instance makes the whole stage slower to trace. So all casters are copied while that is
 * little work beside the baked triangles' and little memory; otherwise only the small meshes. */
enum { COPIES_A_BAKED_TRIANGLE = 32, MOST_EXTRA_TRIANGLES = 2500000, SMALL_TRIANGLES = 100000 };

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Single precision is finest near the centre. The median of some triangles puts that where the
 * detail is, however far off a stray face lies. */
static void find_centre(vao_stage *stage, size_t triangle_count) {
    double samples[3][CENTRE_SAMPLES];
    const vao_part *part = stage->parts;
    size_t first = 0;
    for (size_t sample = 0; sample < CENTRE_SAMPLES; sample++) {
        size_t triangle = (size_t)((double)sample / CENTRE_SAMPLES * (double)triangle_count);
        for (; triangle >= first + part->placement->mesh->triangle_count; part++) {
            first += part->placement->mesh->triangle_count;
        }
        vec3 point = vao_mesh_point(part->placement->mesh, triangle - first, sample % 3);
        const float axes[3] = {point.x, point.y, point.z};
        for (int axis = 0; axis < 3; axis++) {
            samples[axis][sample] = vao_row_times_point(part->placement->matrix[axis], axes);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        qsort(samples[axis], CENTRE_SAMPLES, sizeof(double), by_size);
        stage->centre[axis] = samples[axis][CENTRE_SAMPLES / 2];
    }
}

static void add_part(const vao_layout *layout, const vao_placement *placement, vao_stage *stage) {
    stage->parts[stage->part_count++] = (vao_part){.placement = placement,
                                                   .shape = vao_shape_of(layout, placement),
                                                   .casts = placement->casts};
}

static void add_baked(const vao_layout *layout, vao_stage *stage, bool *owner_is_baked) {
    size_t triangle_count = 0;
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        if (placement->baked) {
            owner_is_baked[placement->owner] = true;
            triangle_count += placement->mesh->triangle_count;
            add_part(layout, placement, stage);
        }
    }
    stage->baked_part_count = stage->part_count;
    if (triangle_count > 0) {
        find_centre(stage, triangle_count);
    }
    vao_box box = vao_baked_box(layout);
    double diagonal = vao_box_diagonal(&box);
    stage->scale = diagonal > 1e-60 ? 1 / diagonal : 1;
}

/* `uses` counts the casters of each mesh. */
static void add_casters(const vao_layout *layout, vao_stage *stage, const bool *owner_is_baked,
                        size_t *uses) {
    const vao_box reach = vao_baked_reach(layout);
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        const vao_placement *placement = &layout->placements[i];
        bool casts = placement->casts == VAO_CASTS_EVERYBODY ||
                     (placement->casts == VAO_CASTS_OWNER && owner_is_baked[placement->owner]);
        if (!placement->baked && casts && vao_box_gap(&layout->boxes[i], &reach) == 0) {
            uses[placement->mesh - layout->meshes]++;
            add_part(layout, placement, stage);
        }
    }
}

static float stage_coordinate(const vao_stage *stage, int axis, double world) {
    return (float)fmax(fmin((world - stage->centre[axis]) * stage->scale, FARTHEST), -FARTHEST);
}

vec3 vao_stage_point(const vao_stage *stage, const double world[3]) {
    return (vec3){stage_coordinate(stage, 0, world[0]), stage_coordinate(stage, 1, world[1]),
                  stage_coordinate(stage, 2, world[2])};
}

float vao_stage_reach(const vao_stage *stage, double distance) {
    double reach = fmax(distance * stage->scale, 1e-30);
    return distance >= VAO_UNLIMITED || reach > FARTHEST ? INFINITY : (float)reach;
}

vao_transform vao_stage_transform(const vao_stage *stage, const double matrix[3][4]) {
    vao_transform transform;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double shift = column == 3 ? stage->centre[row] : 0;
            transform.rows[row][column] = (matrix[row][column] - shift) * stage->scale;
        }
    }
    return transform;
}

static void place(const vao_stage *stage, vao_part *part, const vao_box *box, size_t uses) {
    const vao_placement *placement = part->placement;
    part->transform = vao_stage_transform(stage, placement->matrix);
    part->low = vao_stage_point(stage, box->ends[0]);
    part->high = vao_stage_point(stage, box->ends[1]);
    part->diagonal = (float)fmin(vao_box_diagonal(box) * stage->scale, FARTHEST);

    /* An instance needs an inverse, and bounds that single precision can hold. */
    double determinant = vao_determinant(&part->transform);
    bool regular =
        fabs(determinant) > 1e-30 && fabs(determinant) < 1e30 && part->diagonal < FARTHEST;
    part->instanced = !placement->baked && regular && uses > 1 &&
                      uses * placement->mesh->triangle_count > SMALL_TRIANGLES;
    part->mirrored = determinant < 0 && !part->instanced;
}

static bool copies_all_casters(const vao_layout *layout, const vao_stage *stage,
                               const size_t *uses) {
    double baked = 0;
    double copied = 0;
    for (size_t i = 0; i < stage->part_count; i++) {
        const vao_mesh *mesh = stage->parts[i].placement->mesh;
        bool repeats = uses[mesh - layout->meshes] > 1;
        baked += i < stage->baked_part_count ? (double)mesh->triangle_count : 0;
        copied += i >= stage->baked_part_count && repeats ? (double)mesh->triangle_count : 0;
    }
    return copied <= fmin(COPIES_A_BAKED_TRIANGLE * baked, fmax(MOST_EXTRA_TRIANGLES, baked));
}

static bool place_parts(vao_task *task, const vao_layout *layout, vao_stage *stage,
                        const size_t *uses) {
    bool copies_all = copies_all_casters(layout, stage, uses);
    for (size_t i = 0; i < stage->part_count; i++) {
        vao_part *part = &stage->parts[i];
        const vao_mesh *mesh = part->placement->mesh;
        place(stage, part, &layout->boxes[part->placement - layout->placements],
              copies_all ? 1 : uses[mesh - layout->meshes]);
        part->first = stage->all;
        if (!part->instanced) {
            stage->all.vertices += mesh->vertex_count;
            stage->all.corners += mesh->corner_count;
            stage->all.triangles += mesh->triangle_count;
        }
        if (part->placement->baked) {
            stage->baked = stage->all;
        }
    }
    const size_t most_corners = 3 * (size_t)VAO_MAX_TRIANGLES;
    return (stage->all.triangles <= VAO_MAX_TRIANGLES && stage->all.corners <= most_corners &&
            stage->all.vertices <= most_corners) ||
           vao_fail(&task->outcome, VAO_TOO_LARGE,
                    "the scene has %.0f triangles, and the limit is %d",
                    (double)stage->all.triangles, VAO_MAX_TRIANGLES);
}

static void copy_vertices(vao_stage *stage, const vao_part *part, vao_stretch stretch) {
    const vao_mesh *mesh = part->placement->mesh;
    const vec3 limit = {FARTHEST, FARTHEST, FARTHEST};
    vec3 *positions = stage->positions + part->first.vertices;
    for (size_t i = stretch.begin; i < fewer(stretch.end, mesh->vertex_count); i++) {
        vec3 point = vao_transform_point(&part->transform, &mesh->positions[3 * i]);
        positions[i] = highest(lowest(point, limit), scaled(limit, -1));
    }
}

static void copy_corners(vao_stage *stage, const vao_part *part, vao_stretch stretch) {
    const vao_mesh *mesh = part->placement->mesh;
    vec3 rows[3];
    vao_normal_rows(&part->transform, rows);
    for (size_t i = stretch.begin; i < fewer(stretch.end, mesh->corner_count); i++) {
        vec3 normal = mesh->normals ? vao_vector_at(mesh->normals, i) : (vec3){0};
        stage->normals[part->first.corners + i] = unit_or(vao_rows_times(rows, normal), (vec3){0});
        stage->corner_vertices[part->first.corners + i] =
            (uint32_t)part->first.vertices + mesh->corner_vertices[i];
    }
}

static void copy_triangles(vao_stage *stage, const vao_part *part, vao_stretch stretch) {
    const vao_mesh *mesh = part->placement->mesh;
    for (size_t i = stretch.begin; i < fewer(stretch.end, mesh->triangle_count); i++) {
        size_t triangle = part->first.triangles + i;
        for (size_t k = 0; k < 3; k++) {
            uint32_t corner = mesh->triangles[3 * i + vao_mesh_corner(part, k)];
            stage->triangle_vertices[triangle].of[k] =
                (uint32_t)part->first.vertices + mesh->corner_vertices[corner];
            if (part->placement->baked) {
                stage->triangle_corners[triangle].of[k] = (uint32_t)part->first.corners + corner;
            }
        }
    }
}

/* One list serves a part's vertices, corners and triangles alike. */
static size_t count_elements(const void *context, size_t list) {
    const vao_part *part = &((const vao_stage *)context)->parts[list];
    const vao_mesh *mesh = part->placement->mesh;
    size_t most = mesh->vertex_count > mesh->corner_count ? mesh->vertex_count : mesh->corner_count;
    return part->instanced ? 0 : most > mesh->triangle_count ? most : mesh->triangle_count;
}

static void copy_stretch(void *context, vao_stretch stretch) {
    vao_stage *stage = context;
    const vao_part *part = &stage->parts[stretch.list];
    copy_vertices(stage, part, stretch);
    copy_triangles(stage, part, stretch);
    if (part->placement->baked) {
        copy_corners(stage, part, stretch);
    }
}

static size_t count_turned_elements(const void *context, size_t list) {
    return ((const vao_stage *)context)->parts[list].shape->any_flags & VAO_TURNED
               ? count_elements(context, list)
               : 0;
}

/* Each vertex takes the mean of its faces' normals, weighted by their angles. */
static bool smooth_normals(vao_task *task, vao_stage *stage, const vao_part *part) {
    const vao_mesh *mesh = part->placement->mesh;
    vec3 *sums = VAO_ZEROS(task, vec3, mesh->vertex_count);
    for (size_t i = part->first.triangles; sums && i < vao_part_triangle_end(part); i++) {
        vec3 points[3];
        vao_triangle_points(stage, i, points);
        vec3 normal = vao_area_normal(points);
        for (int k = 0; k < 3; k++) {
            float cosine = dot(subtract(points[(k + 1) % 3], points[k]),
                               subtract(points[(k + 2) % 3], points[k]));
            float angle = (float)atan2((double)length(normal), (double)cosine);
            vec3 *sum = &sums[stage->triangle_vertices[i].of[k] - part->first.vertices];
            *sum = along(*sum, unit_or(normal, (vec3){0}), angle);
        }
    }
    for (size_t corner = 0; sums && corner < mesh->corner_count; corner++) {
        stage->normals[part->first.corners + corner] =
            unit_or(sums[mesh->corner_vertices[corner]], (vec3){0});
    }
    vao_free(task, sums);
    return vao_task_continues(task);
}

/* Fills the stage's arrays for the parts that `count_of` gives a length above 0. */
static bool copy_parts(vao_task *task, vao_stage *stage, vao_length_function *count_of) {
    bool copied = vao_run_lists(task, stage->part_count, count_of, copy_stretch, stage);
    for (size_t i = 0; copied && i < stage->baked_part_count; i++) {
        const vao_part *part = &stage->parts[i];
        copied = part->placement->mesh->normals || count_of(stage, i) == 0 ||
                 smooth_normals(task, stage, part);
    }
    return copied;
}

bool vao_stage_turn(vao_task *task, vao_stage *stage) {
    return copy_parts(task, stage, count_turned_elements);
}

void vao_stage_follow(vao_stage *stage, const vao_layout *layout) {
    stage->scene = &layout->scene;
    stage->links = layout->links;
    stage->offset = (float)fmin(layout->offset * stage->scale, FARTHEST);
    for (vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        part->reach = vao_stage_reach(stage, part->placement->findings->distance);
    }
}

bool vao_stage_build(vao_task *task, const vao_layout *layout, vao_stage *stage) {
    const vao_scene *scene = &layout->scene;
    *stage = (vao_stage){.shapes = layout->shapes,
                         .channels = layout->channels,
                         .parts = VAO_NEW(task, vao_part, scene->placement_count)};
    bool *owner_is_baked = VAO_ZEROS(task, bool, scene->placement_count);
    size_t *uses = VAO_ZEROS(task, size_t, scene->mesh_count);
    if (!stage->parts || !owner_is_baked || !uses) {
        return false;
    }
    add_baked(layout, stage, owner_is_baked);
    add_casters(layout, stage, owner_is_baked, uses);
    vao_stage_follow(stage, layout);
    stage->ground = stage_coordinate(stage, 2, layout->ground);
    stage->top = stage_coordinate(stage, 2, layout->top);
    if (!place_parts(task, layout, stage, uses)) {
        return false;
    }
    stage->positions = VAO_NEW(task, vec3, stage->all.vertices);
    stage->triangle_vertices = VAO_NEW(task, vao_triple, stage->all.triangles);
    stage->triangle_corners = VAO_NEW(task, vao_triple, stage->baked.triangles);
    stage->corner_vertices = VAO_NEW(task, uint32_t, stage->baked.corners);
    stage->normals = VAO_NEW(task, vec3, stage->baked.corners);
    return copy_parts(task, stage, count_elements);
}

void vao_stage_free(vao_task *task, vao_stage *stage) {
    vao_free(task, stage->parts);
    vao_free(task, stage->positions);
    vao_free(task, stage->triangle_vertices);
    vao_free(task, stage->triangle_corners);
    vao_free(task, stage->corner_vertices);
    vao_free(task, stage->normals);
}

const vao_part *vao_part_of_triangle(const vao_stage *stage, size_t triangle) {
    const vao_part *part = stage->parts;
    for (size_t count = stage->part_count; count > 1; count -= count / 2) {
        part += part[count / 2].first.triangles <= triangle ? count / 2 : 0;
    }
    return part;
}

void vao_part_points(const vao_stage *stage, const vao_part *part, size_t triangle,
                     vec3 points[3]) {
    if (!part->instanced) {
        vao_triangle_points(stage, part->first.triangles + triangle, points);
        return;
    }
    const vao_mesh *mesh = part->placement->mesh;
    bool mirrored = vao_determinant(&part->transform) < 0;
    for (size_t k = 0; k < 3; k++) {
        points[mirrored ? (3 - k) % 3 : k] =
            vao_transformed(&part->transform, vao_mesh_point(mesh, triangle, k));
    }
}

float vao_automatic_lift(const vao_part *part, const vec3 points[3]) {
    float size = 0;
    float coordinate = 0;
    for (int k = 0; k < 3; k++) {
        size = greater(size, largest_coordinate(subtract(points[k], points[(k + 1) % 3])));
        coordinate = greater(coordinate, largest_coordinate(points[k]));
    }
    /* The lift must be small beside the triangle, for a prop that is joined to a huge terrain, and
     * yet never be lost in rounding. */
    float wanted = lesser(lesser(2e-5F * part->diagonal, 2e-4F * part->reach), 0.002F * size);
    return greater(wanted, 4e-7F * coordinate + 1e-10F);
}

typedef struct {
    const vao_stage *stage;
    const float *values;
    const uint32_t *indices;
} delivery;

static size_t count_corners(const void *context, size_t list) {
    return ((const delivery *)context)->stage->parts[list].placement->mesh->corner_count;
}

static void deliver_stretch(void *context, vao_stretch stretch) {
    const delivery *from = context;
    const size_t channels = from->stage->channels;
    const vao_part *part = &from->stage->parts[stretch.list];
    float *delivered = &part->placement->shading.values[channels * stretch.begin];
    for (size_t corner = stretch.begin; corner < stretch.end; corner++) {
        const float *given = vao_pinned_values(from->stage, part, corner);
        given =
            given ? given : &from->values[channels * from->indices[part->first.corners + corner]];
        for (size_t channel = 0; channel < channels; channel++) {
            *delivered++ = given[channel];
        }
    }
}

bool vao_stage_deliver(vao_task *task, const vao_stage *stage, float *values,
                       const uint32_t *indices) {
    const size_t channels = stage->channels;
    const vao_part *end = stage->parts + stage->baked_part_count;
    for (const vao_part *part = stage->parts; part < end; part++) {
        size_t count = part->placement->pinned ? part->placement->mesh->corner_count : 0;
        for (size_t corner = 0; corner < count; corner++) {
            const float *pinned = vao_pinned_values(stage, part, corner);
            if (pinned) {
                memcpy(&values[channels * indices[part->first.corners + corner]], pinned,
                       channels * sizeof *pinned);
            }
        }
    }
    return vao_run_lists(task, stage->baked_part_count, count_corners, deliver_stretch,
                         &(delivery){stage, values, indices});
}
