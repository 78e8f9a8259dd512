#include "stage.h"

#include <string.h>

#define AUTOMATIC_REACH 0.1
#define UNLIMITED_DISTANCE 1e30
/* Embree refuses coordinates past 1e18, and we square some. */
#define FARTHEST 1e9

/* Instances trace slower than copies, so a mesh is copied while all its copies stay this small. */
enum { MOST_COPIED_TRIANGLES = 100000, CHUNK = 16384 };

typedef struct {
    vao_box box;
    size_t uses;
    bool measured;
} mesh_summary;

/* Centres the stage on the baked placements, and makes a part of each. */
static void frame_baked(vao_stage *stage, vao_box *world_box, bool *owner_is_baked) {
    const vao_scene *scene = stage->scene;
    *world_box = vao_empty_box();
    for (size_t i = 0; i < scene->placement_count; i++) {
        const vao_placement *placement = &scene->placements[i];
        if (placement->baked) {
            vao_box box;
            vao_bounds(placement->mesh->positions, placement->mesh->vertex_count, placement->matrix,
                       box.ends);
            vao_box_include(world_box, &box);
            owner_is_baked[placement->owner] = true;
            stage->parts[stage->part_count++] = (vao_part){.placement = placement};
        }
    }
    stage->baked_part_count = stage->part_count;
    if (!(world_box->ends[0][0] <= world_box->ends[1][0])) {
        *world_box = (vao_box){0};
    }
    double diagonal = vao_box_diagonal(world_box);
    stage->scale = diagonal > 1e-60 ? 1 / diagonal : 1;
    for (int axis = 0; axis < 3; axis++) {
        stage->centre[axis] = (world_box->ends[0][axis] + world_box->ends[1][axis]) / 2;
        stage->box.ends[1][axis] = (world_box->ends[1][axis] - stage->centre[axis]) * stage->scale;
        stage->box.ends[0][axis] = -stage->box.ends[1][axis];
    }
}

static const vao_box *box_of(const vao_mesh *mesh, mesh_summary *summary) {
    static const double identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    if (!summary->measured) {
        vao_bounds(mesh->positions, mesh->vertex_count, identity, summary->box.ends);
        summary->measured = true;
    }
    return &summary->box;
}

static void add_casters_in_reach(vao_stage *stage, const vao_box *world_box,
                                 const bool *owner_is_baked, mesh_summary *summaries) {
    const vao_scene *scene = stage->scene;
    double reach = fmin(1.01 * (stage->reach + stage->offset) + 1e-4, FARTHEST) / stage->scale;
    for (size_t i = 0; i < scene->placement_count; i++) {
        const vao_placement *placement = &scene->placements[i];
        bool casts = placement->casts == VAO_CASTS_EVERYBODY ||
                     (placement->casts == VAO_CASTS_OWNER && owner_is_baked[placement->owner]);
        if (placement->baked || !casts || placement->mesh->triangle_count == 0) {
            continue;
        }
        mesh_summary *summary = &summaries[placement->mesh - scene->meshes];
        vao_box box = vao_transform_box(placement->matrix, box_of(placement->mesh, summary));
        if (vao_box_gap(&box, world_box) <= reach) {
            summary->uses++;
            stage->parts[stage->part_count++] = (vao_part){.placement = placement};
        }
    }
}

static void place(const vao_stage *stage, vao_part *part, mesh_summary *summary) {
    const vao_placement *placement = part->placement;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double shift = column == 3 ? stage->centre[row] : 0;
            part->transform.rows[row][column] =
                (placement->matrix[row][column] - shift) * stage->scale;
        }
    }
    vao_box box = vao_transform_box(placement->matrix, box_of(placement->mesh, summary));
    part->diagonal = (float)fmin(vao_box_diagonal(&box) * stage->scale, FARTHEST);

    /* An instance needs an inverse, and bounds that single precision can hold. */
    double determinant = vao_determinant(&part->transform);
    bool regular =
        fabs(determinant) > 1e-30 && fabs(determinant) < 1e30 && part->diagonal < FARTHEST;
    part->instanced = !placement->baked && regular && summary->uses > 1 &&
                      summary->uses * placement->mesh->triangle_count > MOST_COPIED_TRIANGLES;
    part->mirrored = determinant < 0 && !part->instanced;
}

static bool lay_out(vao_task *task, vao_stage *stage, mesh_summary *summaries) {
    for (size_t i = 0; i < stage->part_count; i++) {
        vao_part *part = &stage->parts[i];
        const vao_mesh *mesh = part->placement->mesh;
        place(stage, part, &summaries[mesh - stage->scene->meshes]);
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

/* A stretch of one part's vertices, corners and triangles: the unit of parallel copying. */
typedef struct {
    const vao_part *part;
    size_t begin;
} stretch;

typedef struct {
    vao_stage *stage;
    stretch *stretches;
} copying;

static void copy_vertices(vao_stage *stage, const vao_part *part, size_t begin) {
    const vao_mesh *mesh = part->placement->mesh;
    const vec3 limit = {FARTHEST, FARTHEST, FARTHEST};
    vec3 *positions = stage->positions + part->first.vertices;
    for (size_t i = begin; i < fewer(begin + CHUNK, mesh->vertex_count); i++) {
        vec3 point = vao_transform_point(&part->transform, &mesh->positions[3 * i]);
        positions[i] = highest(lowest(point, limit), scaled(limit, -1));
    }
}

static void copy_corners(vao_stage *stage, const vao_part *part, size_t begin) {
    const vao_mesh *mesh = part->placement->mesh;
    vec3 rows[3];
    vao_normal_rows(&part->transform, rows);
    for (size_t i = begin; i < fewer(begin + CHUNK, mesh->corner_count); i++) {
        vec3 normal;
        memcpy(&normal, &mesh->normals[3 * i], sizeof normal);
        normal = (vec3){dot(rows[0], normal), dot(rows[1], normal), dot(rows[2], normal)};
        stage->normals[part->first.corners + i] = unit_or(normal, (vec3){0});
        stage->corner_vertices[part->first.corners + i] =
            (uint32_t)part->first.vertices + mesh->corner_vertices[i];
    }
}

static void copy_triangles(vao_stage *stage, const vao_part *part, size_t begin) {
    const vao_mesh *mesh = part->placement->mesh;
    const size_t order[3] = {0, part->mirrored ? 2 : 1, part->mirrored ? 1 : 2};
    for (size_t i = begin; i < fewer(begin + CHUNK, mesh->triangle_count); i++) {
        size_t triangle = part->first.triangles + i;
        for (int k = 0; k < 3; k++) {
            uint32_t corner = mesh->triangles[3 * i + order[k]];
            stage->triangle_vertices[triangle].of[k] =
                (uint32_t)part->first.vertices + mesh->corner_vertices[corner];
            if (part->placement->baked) {
                stage->triangle_corners[triangle].of[k] = (uint32_t)part->first.corners + corner;
            }
        }
    }
}

static void copy_stretches(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const copying *copy = context;
    for (const stretch *next = copy->stretches + begin; next < copy->stretches + end; next++) {
        copy_vertices(copy->stage, next->part, next->begin);
        copy_triangles(copy->stage, next->part, next->begin);
        if (next->part->placement->baked) {
            copy_corners(copy->stage, next->part, next->begin);
        }
    }
}

static bool copy_parts(vao_task *task, vao_stage *stage) {
    size_t elements = stage->all.vertices + stage->all.corners + stage->all.triangles;
    copying copy = {stage, VAO_NEW(task, stretch, elements / CHUNK + stage->part_count)};
    stage->positions = VAO_NEW(task, vec3, stage->all.vertices);
    stage->triangle_vertices = VAO_NEW(task, vao_triple, stage->all.triangles);
    stage->triangle_corners = VAO_NEW(task, vao_triple, stage->baked.triangles);
    stage->corner_vertices = VAO_NEW(task, uint32_t, stage->baked.corners);
    stage->normals = VAO_NEW(task, vec3, stage->baked.corners);
    if (!vao_task_continues(task)) {
        return false;
    }
    size_t count = 0;
    for (const vao_part *part = stage->parts; part < stage->parts + stage->part_count; part++) {
        const vao_mesh *mesh = part->placement->mesh;
        for (size_t begin = 0;
             !part->instanced && (begin < mesh->vertex_count || begin < mesh->corner_count ||
                                  begin < mesh->triangle_count);
             begin += CHUNK) {
            copy.stretches[count++] = (stretch){part, begin};
        }
    }
    return vao_parallel(task, count, 1, copy_stretches, &copy);
}

bool vao_stage_build(vao_task *task, const vao_scene *scene, double distance, double offset,
                     vao_stage *stage) {
    *stage = (vao_stage){.scene = scene, .parts = VAO_NEW(task, vao_part, scene->placement_count)};
    bool *owner_is_baked = VAO_ZEROS(task, bool, scene->placement_count);
    mesh_summary *summaries = VAO_ZEROS(task, mesh_summary, scene->mesh_count);
    if (!stage->parts || !owner_is_baked || !summaries) {
        return false;
    }
    vao_box world_box;
    frame_baked(stage, &world_box, owner_is_baked);
    double reach = distance > 0 ? fmax(distance * stage->scale, 1e-30) : AUTOMATIC_REACH;
    stage->reach = distance >= UNLIMITED_DISTANCE || reach > FARTHEST ? INFINITY : (float)reach;
    stage->offset = (float)fmin(offset * stage->scale, FARTHEST);
    add_casters_in_reach(stage, &world_box, owner_is_baked, summaries);
    return lay_out(task, stage, summaries) && copy_parts(task, stage);
}

const vao_part *vao_part_of_triangle(const vao_stage *stage, size_t triangle) {
    const vao_part *part = stage->parts;
    for (size_t count = stage->part_count; count > 1; count -= count / 2) {
        part += part[count / 2].first.triangles <= triangle ? count / 2 : 0;
    }
    return part;
}

void vao_stage_deliver(const vao_stage *stage, const float *values, const uint32_t *indices) {
    for (size_t i = 0; i < stage->baked_part_count; i++) {
        const vao_part *part = &stage->parts[i];
        for (size_t corner = 0; corner < part->placement->mesh->corner_count; corner++) {
            part->placement->shading.values[corner] = values[indices[part->first.corners + corner]];
        }
    }
}
