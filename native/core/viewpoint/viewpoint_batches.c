/* Gathers each layer's casters into as few batches as will do, since a GPU pays for every one. */
#include "viewpoint.h"

#include "base/grouping.h"
#include "geometry/opacity.h"

#include <stdlib.h>
#include <string.h>

/* The triangles of a mesh that have the same opacity. */
typedef struct {
    const vao_alpha *alpha; /* null if they are opaque */
    uint32_t material;
    const uint32_t *triangles;
    size_t count;
    vao_batch packed; /* made for the first instanced part, and shared by the others */
    vao_box box;
} alpha_group;

typedef struct {
    alpha_group *groups;
    size_t count;
} grouped_mesh;

/* Entries with equal keys share a batch. */
enum { KEY_WORDS = 9 };

typedef struct {
    uint64_t key[KEY_WORDS]; /* the layer comes first */
    const vao_part *part;
    alpha_group *group;
} entry;

/* Opaque triangles make one group, whatever their materials. Fully clear ones are left out. */
static bool group_by_alpha(vao_task *task, const vao_part *part, grouped_mesh *grouped) {
    const vao_mesh *mesh = part->placement->mesh;
    grouped->groups = VAO_ZEROS(task, alpha_group, mesh->material_count + 1);
    if (grouped->groups && vao_part_is_opaque(part)) {
        grouped->groups[grouped->count++].count = mesh->triangle_count;
        return true;
    }
    const uint32_t opaque = (uint32_t)mesh->material_count;
    const uint32_t clear = opaque + 1;
    uint32_t *keys = grouped->groups ? VAO_NEW(task, uint32_t, mesh->triangle_count) : NULL;
    for (size_t i = 0; keys && i < mesh->triangle_count; i++) {
        const vao_alpha alpha = vao_material_at(part, i).alpha;
        keys[i] = vao_is_opaque(&alpha) ? opaque : mesh->triangle_slots[i];
        keys[i] = alpha.factor == 0 ? clear : keys[i];
    }
    vao_groups by_key;
    if (!keys || !vao_group_by_key(task, keys, mesh->triangle_count, clear + 1, &by_key)) {
        return false;
    }
    for (uint32_t key = 0; key <= opaque; key++) {
        grouped->groups[grouped->count] =
            (alpha_group){.alpha = key == opaque ? NULL : &mesh->materials[key].alpha,
                          .material = key,
                          .triangles = by_key.members + by_key.starts[key],
                          .count = by_key.starts[key + 1] - by_key.starts[key]};
        grouped->count += grouped->groups[grouped->count].count > 0;
    }
    vao_free(task, keys);
    return true;
}

static entry entry_of(uint32_t layer, const vao_part *part, alpha_group *group) {
    if (part->instanced) {
        return (entry){{layer, (uintptr_t)group}, part, group};
    }
    const vao_alpha *alpha = group->alpha ? group->alpha : &(const vao_alpha){0};
    return (entry){{layer, 0, part->placement->baked, part->placement->family,
                    (uintptr_t)alpha->image, bits_of(alpha->factor), alpha->width, alpha->height,
                    (uint64_t)alpha->wraps[0] << 32 | alpha->wraps[1]},
                   part,
                   group};
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    for (int word = 0; word < KEY_WORDS; word++) {
        if (a->key[word] != b->key[word]) {
            return a->key[word] < b->key[word] ? -1 : 1;
        }
    }
    return (a->part > b->part) - (a->part < b->part);
}

/* A mesh is grouped twice if some of its placements have an outline shell and some do not. */
static size_t grouping_of(const vao_stage *stage, const vao_part *part) {
    return 2 * (size_t)(part->shape - stage->shapes) + part->placement->findings->outline;
}

/* Returns null on failure. */
static entry *list_entries(vao_task *task, const vao_stage *stage, const uint32_t *owner_layers,
                           size_t *count) {
    const vao_part *end = stage->parts + stage->part_count;
    grouped_mesh *grouped_meshes = VAO_ZEROS(task, grouped_mesh, 2 * stage->scene->mesh_count);
    size_t group_count = 0;
    for (const vao_part *part = stage->parts; grouped_meshes && part < end; part++) {
        grouped_mesh *grouped = &grouped_meshes[grouping_of(stage, part)];
        if (!grouped->groups && !group_by_alpha(task, part, grouped)) {
            return NULL;
        }
        group_count += grouped->count;
    }
    entry *entries = grouped_meshes ? VAO_NEW(task, entry, 2 * group_count) : NULL;
    for (const vao_part *part = stage->parts; entries && part < end; part++) {
        const vao_placement *placement = part->placement;
        const grouped_mesh *grouped = &grouped_meshes[grouping_of(stage, part)];
        uint32_t owner_layer = owner_layers[placement->owner];
        for (size_t i = 0; i < grouped->count && placement->mesh->triangle_count > 0; i++) {
            if (placement->casts == VAO_CASTS_EVERYBODY) {
                entries[(*count)++] = entry_of(0, part, &grouped->groups[i]);
            }
            if (placement->casts != VAO_CASTS_NOBODY && owner_layer) {
                entries[(*count)++] = entry_of(owner_layer, part, &grouped->groups[i]);
            }
        }
    }
    return entries;
}

static vao_instance instance_of(const vao_part *part, const vao_box *box) {
    static const vao_transform identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const vao_transform *transform = part->instanced ? &part->transform : &identity;
    vao_box placed = vao_transform_box(transform->rows, box);
    vao_instance instance = {.radius = (float)(vao_box_diagonal(&placed) / 2),
                             .family = (float)part->placement->family};
    uint32_t hash = 0;
    for (int row = 0; row < 3; row++) {
        instance.centre[row] = (float)((placed.ends[0][row] + placed.ends[1][row]) / 2);
        for (int column = 0; column < 4; column++) {
            instance.rows[row][column] = (float)transform->rows[row][column];
            hash = mix_bits(hash, bits_of(instance.rows[row][column]));
        }
    }
    instance.dither = (float)(hash % VAO_DITHER_PATTERNS);
    return instance;
}

/* Instanced parts share their packs. The others are joined, and drawn as one instance. */
static bool fill_batch(vao_task *task, const vao_stage *stage, const entry *entries, size_t count,
                       vao_batch *batch) {
    const vao_part *first = entries->part;
    alpha_group joined = {.alpha = entries->group->alpha};
    alpha_group *whole = first->instanced ? entries->group : &joined;
    size_t run_count = first->instanced ? 1 : count;
    size_t instance_count = first->instanced ? count : 1;
    vao_run *runs = VAO_NEW(task, vao_run, run_count);
    vao_instance *instances = VAO_NEW(task, vao_instance, instance_count);
    if (!runs || !instances) {
        return false;
    }
    for (size_t i = 0; i < run_count; i++) {
        runs[i] = (vao_run){entries[i].part, entries[i].group->triangles, entries[i].group->count};
    }
    whole->packed.alpha = whole->alpha;
    if (!whole->packed.packs &&
        !vao_pack_runs(task, stage, runs, run_count, &whole->packed, &whole->box)) {
        return false;
    }
    for (size_t i = 0; i < instance_count; i++) {
        instances[i] = instance_of(entries[i].part, &whole->box);
    }
    *batch = whole->packed;
    batch->instances = instances;
    batch->instance_count = instance_count;
    batch->placement = (uint32_t)(first->placement - stage->scene->placements);
    batch->material = entries->group->material;
    vao_free(task, runs);
    return vao_task_continues(task);
}

bool vao_batch_casters(vao_task *task, const vao_stage *stage, const uint32_t *owner_layers,
                       vao_capture_layer *layers) {
    size_t count = 0;
    entry *entries = list_entries(task, stage, owner_layers, &count);
    vao_batch *batch = entries ? VAO_NEW(task, vao_batch, count) : NULL;
    if (!batch) {
        return false;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t begin = 0, end = 0; begin < count; begin = end, batch++) {
        const uint64_t *key = entries[begin].key;
        while (end < count && memcmp(entries[end].key, key, sizeof entries->key) == 0) {
            end++;
        }
        if (!fill_batch(task, stage, entries + begin, end - begin, batch)) {
            return false;
        }
        vao_capture_layer *layer = &layers[key[0]];
        layer->batches = batch - layer->batch_count++;
    }
    vao_free(task, entries);
    return true;
}
