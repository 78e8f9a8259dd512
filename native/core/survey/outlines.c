#include "outlines.h"

#include "base/tuning.h"
#include "probing.h"

enum { MOST_CROSSINGS = 32 };

/* A culled material of one mesh that may be inside out. One placement stands for all. */
typedef struct {
    uint32_t placement;
    vao_members triangles;
    bool inward; /* this is judged first by its volume alone, and then by its probes too */
    bool shell;
} candidate;

typedef struct {
    const vao_layout *layout;
    /* For each mesh, null or one for each of its materials. Those with no triangles are spare. */
    candidate **of_meshes;
    candidate *candidates;
    size_t count;
    bool *probed; /* one for each placement */
    vao_probing probing;
    bool finds_shells; /* this is the second of two passes, which needs all that the first finds */
} inspection;

static bool add_candidates(vao_task *task, inspection *inspect, uint32_t placement,
                           vao_facing *facings) {
    const vao_mesh *mesh = inspect->layout->placements[placement].mesh;
    vao_groups by_material = {0};
    vao_measure_facings(mesh, facings);
    for (uint32_t material = 0; material < mesh->material_count; material++) {
        candidate *added = &inspect->candidates[inspect->count++];
        if (!vao_may_face_inward(&facings[material])) {
            continue;
        }
        if (!by_material.starts &&
            !vao_group_by_key(task, mesh->triangle_slots, mesh->triangle_count,
                              mesh->material_count, &by_material)) {
            return false;
        }
        *added = (candidate){placement, vao_members_of(&by_material, material),
                             vao_faces_inward(&facings[material]), false};
        inspect->probed[placement] = true;
    }
    return true;
}

/* Returns whether there are any candidates. */
static bool list_candidates(vao_task *task, inspection *inspect) {
    const vao_layout *layout = inspect->layout;
    size_t materials = 0;
    for (size_t mesh = 0; mesh < layout->scene.mesh_count; mesh++) {
        materials += layout->meshes[mesh].material_count;
    }
    inspect->of_meshes = (candidate **)VAO_ZEROS(task, candidate *, layout->scene.mesh_count);
    inspect->candidates = VAO_ZEROS(task, candidate, materials);
    inspect->probed = VAO_ZEROS(task, bool, layout->scene.placement_count);
    vao_facing *facings = VAO_NEW(task, vao_facing, materials);
    bool any = false;
    for (uint32_t i = 0; i < layout->scene.placement_count && vao_task_continues(task); i++) {
        const vao_placement *placement = &layout->placements[i];
        candidate **of_mesh = &inspect->of_meshes[placement->mesh - layout->meshes];
        if (!*of_mesh && !placement->always_casts &&
            (placement->baked || placement->casts != VAO_CASTS_NOBODY)) {
            *of_mesh = &inspect->candidates[inspect->count];
            any |= add_candidates(task, inspect, i, facings) && inspect->probed[i];
        }
    }
    return any && vao_task_continues(task);
}

/* In the first pass this tells whether the ray ends on the candidate's far side, through all else.
 * In the second it tells whether the ray first meets something that is not inside out. */
static bool probe_agrees(const inspection *inspect, const candidate *tried, vao_fan *fan) {
    const vao_part *part = inspect->probing.parts[tried->placement];
    for (int crossing = 0; crossing < MOST_CROSSINGS; crossing++) {
        vao_sight sight;
        vao_look(&inspect->probing.tracer, part, fan, VAO_LOOK_FIRST_SURFACES, &sight);
        if (!sight.stopped) {
            break;
        }
        const vao_part *hit = &inspect->probing.stage->parts[sight.surfaces[0].part];
        const vao_mesh *mesh = hit->placement->mesh;
        const candidate *met =
            mesh->material_count ? inspect->of_meshes[mesh - inspect->layout->meshes] : NULL;
        met = met ? met + mesh->triangle_slots[sight.surfaces[0].triangle] : NULL;
        if (met == tried && hit == part) {
            return !inspect->finds_shells;
        }
        if (inspect->finds_shells && !(met && met->inward)) {
            return true;
        }
        fan->start[0] = vao_just_past(part, fan, sight.distance[0]);
    }
    return false;
}

/* Casts rays along the normals, from spots that are spread evenly by area. */
static bool most_probes_agree(const inspection *inspect, const candidate *tried) {
    const vao_probing *probing = &inspect->probing;
    const vao_part *part = probing->parts[tried->placement];
    vao_region region = vao_measure_region(probing->stage, part, tried->triangles);
    if (!(region.flatness <= VAO_SHELL_FLATNESS)) {
        return false;
    }
    uint32_t agreeing = 0;
    for (uint32_t spot = 0; spot < VAO_SPOTS; spot++) {
        vao_facet facet = vao_mesh_facet(&probing->rays, part, region.spots[spot], false);
        vao_fan fan;
        vao_sample_fan(&probing->rays, &facet, spot, &fan);
        vao_set_direction(&fan.directions, 0, fan.facing);
        fan.live &= 1;
        fan.end = (inspect->finds_shells ? VAO_SHELL_GAP : 1) * region.diagonal;
        agreeing += probe_agrees(inspect, tried, &fan);
    }
    return (float)agreeing >= VAO_SHELL_AGREEMENT * VAO_SPOTS;
}

/* A closed hull's rays end on its far side. An open one must show by its volume that it is inside
 * out. */
static void probe_candidate(void *context, size_t index) {
    const inspection *inspect = context;
    candidate *tried = &inspect->candidates[index];
    if (inspect->finds_shells) {
        tried->shell = tried->inward && most_probes_agree(inspect, tried);
    } else if (tried->triangles.first) {
        tried->inward = tried->inward || most_probes_agree(inspect, tried);
    }
}

bool vao_find_outlines(vao_task *task, vao_layout *layout, const vao_options *options) {
    inspection inspect = {.layout = layout};
    if (!list_candidates(task, &inspect) ||
        !vao_probing_open(task, layout, inspect.probed, options, &inspect.probing)) {
        return vao_task_continues(task);
    }
    vao_for_each(task, inspect.count, 1, probe_candidate, &inspect);
    inspect.finds_shells = true;
    vao_for_each(task, inspect.count, 1, probe_candidate, &inspect);
    vao_probing_close(task, &inspect.probing);
    uint8_t changed = 0;
    for (const candidate *each = inspect.candidates; each < inspect.candidates + inspect.count;
         each++) {
        const vao_placement *placement = &layout->placements[each->placement];
        for (const uint32_t *next = each->triangles.first;
             each->shell && next < each->triangles.end; next++) {
            if (!vao_flag_triangle(task, placement->mesh, vao_shape_of(layout, placement), *next,
                                   VAO_OUTLINE)) {
                return false;
            }
            changed = VAO_OUTLINE;
        }
    }
    for (vao_placement *each = layout->placements;
         each < layout->placements + layout->scene.placement_count; each++) {
        each->findings->outline =
            vao_flags_for(each, vao_shape_of(layout, each)->any_flags) & VAO_OUTLINE;
    }
    return vao_apply_flags(task, layout, options, changed);
}
