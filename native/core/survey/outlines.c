#include "outlines.h"

#include "geometry/facing.h"
#include "probing.h"

#define WIDEST_GAP 0.06F  /* between a shell and its model, in diagonals of the shell */
#define MOST_PROBES 0.65F /* the share of them that must agree */
#define MOST_FLATNESS 0.7 /* of a shell; the floor and walls of a wide hall wrap nothing */

enum { PROBES = 96, MOST_CROSSINGS = 32 };

/* A culled material of one mesh that may be inside out. One placement stands for all. */
typedef struct {
    uint32_t placement, material;
    bool inward; /* first by its volume alone, and then by its probes too */
    bool shell;
    const vao_part *part;
} candidate;

typedef struct {
    const vao_layout *layout;
    candidate *candidates; /* those of one mesh are together */
    size_t count;
    uint32_t *first_candidates; /* 1 a mesh, or UINT32_MAX */
    vao_probing probing;
    bool finds_shells; /* the second of two passes, which needs all that the first finds */
} inspection;

static bool list_candidates(vao_task *task, inspection *inspect) {
    const vao_layout *layout = inspect->layout;
    size_t materials = 0;
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        materials += layout->meshes[mesh].material_count;
    }
    inspect->candidates = VAO_NEW(task, candidate, materials);
    inspect->first_candidates = VAO_NEW(task, uint32_t, layout->scene.mesh_count);
    vao_facing *facings = VAO_NEW(task, vao_facing, materials);
    if (!vao_task_continues(task)) {
        return false;
    }
    memset(inspect->first_candidates, 0xFF, layout->scene.mesh_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < layout->scene.placement_count && vao_task_continues(task); i++) {
        const vao_placement *placement = &layout->placements[i];
        uint32_t *first = &inspect->first_candidates[placement->mesh - layout->meshes];
        bool takes_part = placement->baked || placement->casts != VAO_CASTS_NOBODY;
        if (*first != UINT32_MAX || placement->always_casts || !takes_part) {
            continue;
        }
        *first = (uint32_t)inspect->count;
        vao_measure_facings(placement->mesh, facings);
        for (uint32_t material = 0; material < placement->mesh->material_count; material++) {
            if (vao_may_face_inward(&facings[material])) {
                inspect->candidates[inspect->count++] =
                    (candidate){.placement = i,
                                .material = material,
                                .inward = vao_faces_inward(&facings[material])};
            }
        }
    }
    return vao_task_continues(task);
}

static const candidate *candidate_at(const inspection *inspect, vao_surface surface) {
    const vao_mesh *mesh = inspect->probing.stage.parts[surface.part].placement->mesh;
    for (size_t i = inspect->first_candidates[mesh - inspect->layout->meshes];
         i < inspect->count && inspect->candidates[i].part->placement->mesh == mesh; i++) {
        if (inspect->candidates[i].material == mesh->triangle_slots[surface.triangle]) {
            return &inspect->candidates[i];
        }
    }
    return NULL;
}

/* In the first pass: whether the ray ends on the candidate's own far side, through all else. In the
 * second: whether it meets something before that which is not inside out. */
static bool probe_agrees(const inspection *inspect, const candidate *own, vao_fan *fan) {
    for (int crossing = 0; crossing < MOST_CROSSINGS; crossing++) {
        vao_sight sight;
        vao_look(&inspect->probing.tracer, own->part, fan, VAO_LOOK_FIRST_SURFACES, &sight);
        if (!sight.stopped) {
            break;
        }
        const candidate *met = candidate_at(inspect, sight.surfaces[0]);
        if (met == own && &inspect->probing.stage.parts[sight.surfaces[0].part] == own->part) {
            return !inspect->finds_shells;
        }
        if (inspect->finds_shells && !(met && met->inward)) {
            return true;
        }
        fan->start[0] = vao_just_past(own->part, fan, sight.distance[0]);
    }
    return false;
}

/* Zero for a triangle of another material. */
static vec3 area_normal_of(const inspection *inspect, const candidate *own, size_t triangle,
                           vec3 box[2]) {
    const vao_part *part = own->part;
    if (part->placement->mesh->triangle_slots[triangle - part->first.triangles] != own->material) {
        return (vec3){0};
    }
    vec3 points[3];
    vao_triangle_points(&inspect->probing.stage, triangle, points);
    for (int k = 0; k < 3; k++) {
        box[0] = lowest(box[0], points[k]);
        box[1] = highest(box[1], points[k]);
    }
    return vao_area_normal(points);
}

/* Casts rays along the normals, from spots that are spread evenly by area. */
static bool most_probes_agree(const inspection *inspect, const candidate *own) {
    const vao_part *part = own->part;
    vec3 box[2] = {part->high, part->low};
    vec3 sum = {0};
    double total = 0;
    for (size_t i = part->first.triangles; i < vao_part_triangle_end(part); i++) {
        vec3 normal = area_normal_of(inspect, own, i, box);
        sum = add(sum, normal);
        total += length(normal);
    }
    if (length(sum) > MOST_FLATNESS * total) {
        return false;
    }
    float diagonal = length(subtract(box[1], box[0]));
    double passed = 0;
    uint32_t probe = 0;
    uint32_t agreeing = 0;
    for (size_t i = part->first.triangles; i < vao_part_triangle_end(part); i++) {
        passed += length(area_normal_of(inspect, own, i, box));
        for (; probe < PROBES && (probe + 0.5) / PROBES * total < passed; probe++) {
            vao_facet facet =
                vao_mesh_facet(&inspect->probing.rays, part, i - part->first.triangles, false);
            vao_fan fan;
            vao_sample_fan(&inspect->probing.rays, &facet, probe, &fan);
            vao_set_direction(&fan.directions, 0, fan.facing);
            fan.live &= 1;
            fan.end = inspect->finds_shells ? WIDEST_GAP * diagonal : diagonal;
            agreeing += probe_agrees(inspect, own, &fan);
        }
    }
    return (float)agreeing >= MOST_PROBES * PROBES;
}

/* A closed hull's rays end on its own far side. An open one must show it by its volume. */
static void probe_candidates(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const inspection *inspect = context;
    for (candidate *own = inspect->candidates + begin; own < inspect->candidates + end; own++) {
        if (inspect->finds_shells) {
            own->shell = own->inward && most_probes_agree(inspect, own);
        } else {
            own->inward = own->inward || most_probes_agree(inspect, own);
        }
    }
}

static bool find_shells(vao_task *task, inspection *inspect, const vao_options *options) {
    vao_probing *probing = &inspect->probing;
    candidate *end = inspect->candidates + inspect->count;
    bool opened = vao_probing_open(task, inspect->layout, true, probing);
    for (const candidate *own = inspect->candidates; opened && own < end; own++) {
        vao_probing_add(probing, own->placement,
                        WIDEST_GAP * vao_box_diagonal(&inspect->layout->boxes[own->placement]));
    }
    if (opened && vao_probing_build(task, options, probing)) {
        for (candidate *own = inspect->candidates; own < end; own++) {
            own->part = probing->parts[own->placement];
        }
        vao_parallel(task, inspect->count, 1, probe_candidates, inspect);
        inspect->finds_shells = true;
        vao_parallel(task, inspect->count, 1, probe_candidates, inspect);
    }
    return vao_probing_close(task, probing);
}

/* Fills `variants`, which has an entry for each of the caller's meshes. */
static bool add_variants(vao_task *task, const inspection *inspect, vao_layout *layout,
                         const vao_mesh **variants) {
    vao_material *materials = NULL;
    for (const candidate *own = inspect->candidates; own < inspect->candidates + inspect->count;
         own++) {
        const vao_mesh *mesh = layout->placements[own->placement].mesh;
        if (own->shell && !variants[mesh - layout->meshes]) {
            materials = VAO_NEW(task, vao_material, mesh->material_count);
            if (!materials) {
                return false;
            }
            vao_mesh *variant = &layout->meshes[layout->scene.mesh_count++];
            *variant = *mesh;
            variant->materials =
                memcpy(materials, mesh->materials, mesh->material_count * sizeof *materials);
            variants[mesh - layout->meshes] = variant;
        }
        if (own->shell && materials) {
            materials[own->material].alpha = (vao_alpha){.factor = 0};
        }
    }
    return true;
}

bool vao_clear_outlines(vao_task *task, vao_layout *layout, const vao_options *options) {
    inspection inspect = {.layout = layout};
    const vao_mesh **variants =
        (const vao_mesh **)VAO_ZEROS(task, const vao_mesh *, layout->scene.mesh_count);
    if (!list_candidates(task, &inspect) ||
        (inspect.count > 0 && !find_shells(task, &inspect, options)) ||
        !add_variants(task, &inspect, layout, variants)) {
        return false;
    }
    for (size_t i = 0; i < layout->scene.placement_count; i++) {
        vao_placement *placement = &layout->placements[i];
        const vao_mesh *variant = variants[placement->mesh - layout->meshes];
        if (variant && !placement->always_casts) {
            placement->mesh = variant;
            placement->findings->outline = true;
        }
    }
    return true;
}
