/* Uses the API of Embree 4.3.2, one level of instancing, and neither masks nor filters: all that
 * every Blender's build of Embree has. */
#include "embree_scene.h"

#include "base/grouping.h"

#include <string.h>

static bool keep_building(void *task, double progress) {
    (void)progress;
    return !atomic_load(&((vao_task *)task)->cancelled);
}

static bool embree_is_well(vao_task *task, RTCDevice device) {
    enum RTCError error = rtcGetDeviceError(device);
    if (!vao_task_continues(task)) {
        return false;
    }
    if (error == RTC_ERROR_OUT_OF_MEMORY) {
        return vao_fail(&task->outcome, VAO_NO_MEMORY, "Embree ran out of memory");
    }
    return error == RTC_ERROR_NONE ||
           vao_fail(&task->outcome, VAO_SYSTEM_FAILURE, "Embree failed with error %d", (int)error);
}

static bool open_scene(vao_task *task, RTCDevice device, RTCScene *scene) {
    *scene = rtcNewScene(device);
    if (*scene) {
        rtcSetSceneFlags(*scene, RTC_SCENE_FLAG_ROBUST); /* no ray slips between two triangles */
        rtcSetSceneProgressMonitorFunction(*scene, keep_building, task);
    }
    return embree_is_well(task, device);
}

static void attach(RTCScene scene, RTCGeometry geometry, size_t number) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, (unsigned)number);
    rtcReleaseGeometry(geometry);
}

static RTCGeometry triangle_geometry(RTCDevice device, const vec3 *positions, size_t vertex_count,
                                     const vao_triple *triangles, size_t triangle_count) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, positions, 0,
                               sizeof *positions, vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, triangles, 0,
                               sizeof *triangles, triangle_count);
    return geometry;
}

static bool build_prototype(vao_task *task, RTCDevice device, const vao_mesh *mesh,
                            RTCScene *prototype) {
    vec3 *positions = VAO_NEW(task, vec3, mesh->vertex_count);
    vao_triple *triangles = VAO_NEW(task, vao_triple, mesh->triangle_count);
    if (!positions || !triangles || !open_scene(task, device, prototype)) {
        return false;
    }
    memcpy(positions, mesh->positions, mesh->vertex_count * sizeof *positions);
    for (size_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        triangles[corner / 3].of[corner % 3] = mesh->corner_vertices[mesh->triangles[corner]];
    }
    attach(
        *prototype,
        triangle_geometry(device, positions, mesh->vertex_count, triangles, mesh->triangle_count),
        0);
    rtcCommitScene(*prototype);
    return embree_is_well(task, device);
}

static RTCGeometry instance_geometry(vao_task *task, vao_embree *embree, const vao_part *part) {
    const vao_mesh *mesh = part->placement->mesh;
    RTCScene *prototype = &embree->prototypes[mesh - embree->stage->scene->meshes];
    if (!*prototype && !build_prototype(task, embree->device, mesh, prototype)) {
        return NULL;
    }
    float rows[12];
    for (int entry = 0; entry < 12; entry++) {
        rows[entry] = (float)part->transform.rows[entry / 4][entry % 4];
    }
    RTCGeometry geometry = rtcNewGeometry(embree->device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(geometry, *prototype);
    rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, rows);
    return geometry;
}

static bool build_layer(vao_task *task, vao_embree *embree, vao_layer *layer, size_t part_count) {
    const vao_stage *stage = embree->stage;
    if (!open_scene(task, embree->device, &layer->scene)) {
        return false;
    }
    for (size_t i = 0; i < part_count; i++) {
        const vao_part *part = &stage->parts[layer->parts[i]];
        RTCGeometry geometry =
            part->instanced
                ? instance_geometry(task, embree, part)
                : triangle_geometry(embree->device, stage->positions, stage->all.vertices,
                                    stage->triangle_vertices + part->first.triangles,
                                    part->placement->mesh->triangle_count);
        if (geometry) {
            attach(layer->scene, geometry, i);
        }
        if (!embree_is_well(task, embree->device)) {
            return false;
        }
    }
    rtcCommitScene(layer->scene);
    return embree_is_well(task, embree->device);
}

static bool group_parts_by_layer(vao_task *task, const vao_stage *stage, vao_groups *groups) {
    uint32_t common = (uint32_t)stage->scene->placement_count;
    uint32_t *layers = VAO_NEW(task, uint32_t, stage->part_count);
    for (size_t i = 0; layers && i < stage->part_count; i++) {
        const vao_placement *placement = stage->parts[i].placement;
        bool unseen = placement->casts == VAO_CASTS_NOBODY || placement->mesh->triangle_count == 0;
        layers[i] = placement->casts == VAO_CASTS_OWNER ? placement->owner : common;
        layers[i] = unseen ? common + 1 : layers[i];
    }
    return layers && vao_group_by_key(task, layers, stage->part_count, common + 2, groups);
}

bool vao_embree_build(vao_task *task, const vao_stage *stage, vao_embree *embree) {
    *embree = (vao_embree){
        .stage = stage,
        .prototypes = VAO_ZEROS(task, RTCScene, stage->scene->mesh_count),
        .layers = VAO_ZEROS(task, vao_layer, stage->scene->placement_count + 1),
        .layer_count = stage->scene->placement_count + 1,
    };
    vao_groups groups;
    if (!group_parts_by_layer(task, stage, &groups)) {
        return false;
    }
    embree->device = rtcNewDevice(NULL); /* "threads=" would throttle all of Blender */
    if (!embree_is_well(task, embree->device)) {
        return false;
    }
    if (rtcGetDeviceProperty(embree->device, RTC_DEVICE_PROPERTY_BACKFACE_CULLING_ENABLED)) {
        return vao_fail(&task->outcome, VAO_SYSTEM_FAILURE, "this Embree cannot hit back faces");
    }
    for (size_t layer = 0; layer < embree->layer_count; layer++) {
        size_t count = groups.starts[layer + 1] - groups.starts[layer];
        embree->layers[layer].parts = groups.members + groups.starts[layer];
        if (count > 0 && !build_layer(task, embree, &embree->layers[layer], count)) {
            return false;
        }
    }
    return true;
}

void vao_embree_release(vao_embree *embree) {
    if (!embree->device) {
        return;
    }
    for (size_t layer = 0; layer < embree->layer_count; layer++) {
        if (embree->layers[layer].scene) {
            rtcReleaseScene(embree->layers[layer].scene);
        }
    }
    for (size_t mesh = 0; mesh < embree->stage->scene->mesh_count; mesh++) {
        if (embree->prototypes[mesh]) {
            rtcReleaseScene(embree->prototypes[mesh]);
        }
    }
    rtcReleaseDevice(embree->device);
    embree->device = NULL;
}
