/* Uses the API of Embree 4.3.2, one level of instancing, and filter functions. Cycles needs the
 * same, so every Blender's build of Embree has them. */
#include "embree_scene.h"

#include "base/grouping.h"
#include "geometry/opacity.h"

#include <string.h>

static bool keep_building(void *task, double progress) {
    (void)progress;
    return !atomic_load(&((vao_task *)task)->cancelled);
}

bool vao_embree_is_well(vao_task *task, RTCDevice device) {
    enum RTCError error = rtcGetDeviceError(device);
    if (!vao_task_continues(task) || error == RTC_ERROR_NONE) {
        return error == RTC_ERROR_NONE && vao_task_continues(task);
    }
    if (error == RTC_ERROR_OUT_OF_MEMORY) {
        return vao_fail(&task->outcome, VAO_NO_MEMORY,
                        "there is not enough memory to prepare the scene for tracing");
    }
    if (error == RTC_ERROR_UNSUPPORTED_CPU) {
        return vao_fail(&task->outcome, VAO_SYSTEM_FAILURE,
                        "Embree, the ray tracing library, does not run on this processor");
    }
    return vao_fail(&task->outcome, VAO_SYSTEM_FAILURE,
                    "Embree, the ray tracing library, could not prepare the scene (its error %d)",
                    (int)error);
}

static bool open_scene(vao_task *task, RTCDevice device, RTCScene *scene) {
    *scene = rtcNewScene(device);
    if (*scene) {
        /* The scene is robust, so that no ray slips between two triangles. */
        const unsigned flags = RTC_SCENE_FLAG_ROBUST | RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS;
        rtcSetSceneFlags(*scene, flags); /* NOLINT(*EnumCastOutOfRange): they are bits */
        rtcSetSceneProgressMonitorFunction(*scene, keep_building, task);
    }
    return vao_embree_is_well(task, device);
}

static void attach(RTCScene scene, RTCGeometry geometry, size_t number) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, (unsigned)number);
    rtcReleaseGeometry(geometry);
}

static RTCGeometry triangle_geometry(RTCDevice device, vao_triangle_list list, bool filtered) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               list.positions, 0, sizeof *list.positions, list.vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, list.triangles,
                               0, sizeof *list.triangles, list.count);
    rtcSetGeometryEnableFilterFunctionFromArguments(geometry, filtered);
    return geometry;
}

bool vao_embree_scene_of(vao_task *task, RTCDevice device, vao_triangle_list list, bool filtered,
                         RTCScene *scene) {
    if (!open_scene(task, device, scene)) {
        return false;
    }
    attach(*scene, triangle_geometry(device, list, filtered), 0);
    rtcCommitScene(*scene);
    return vao_embree_is_well(task, device);
}

/* Whether the rule of hits.h may pass over a hit on the part. */
static bool needs_filter(const vao_part *part) {
    return part->placement->family || !vao_part_is_opaque(part);
}

static bool build_prototype(vao_task *task, const vao_embree *embree, const vao_mesh *mesh,
                            RTCScene *prototype) {
    const vao_stage *stage = embree->stage;
    bool filtered = false;
    for (const vao_part *part = stage->parts; !filtered && part < stage->parts + stage->part_count;
         part++) {
        filtered = part->placement->mesh == mesh && needs_filter(part);
    }
    vec3 *positions = VAO_NEW(task, vec3, mesh->vertex_count);
    vao_triple *triangles = VAO_NEW(task, vao_triple, mesh->triangle_count);
    if (!positions || !triangles) {
        return false;
    }
    memcpy(positions, mesh->positions, mesh->vertex_count * sizeof *positions);
    for (size_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        triangles[corner / 3].of[corner % 3] = mesh->corner_vertices[mesh->triangles[corner]];
    }
    const vao_triangle_list list = {positions, triangles, mesh->vertex_count, mesh->triangle_count};
    return vao_embree_scene_of(task, embree->device, list, filtered, prototype);
}

static RTCGeometry instance_geometry(vao_task *task, vao_embree *embree, const vao_part *part) {
    const vao_mesh *mesh = part->placement->mesh;
    RTCScene *prototype = &embree->prototypes[mesh - embree->stage->scene->meshes];
    if (!*prototype && !build_prototype(task, embree, mesh, prototype)) {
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

static bool build_layer(vao_task *task, vao_embree *embree, vao_embree_layer *layer,
                        size_t part_count) {
    const vao_stage *stage = embree->stage;
    if (!open_scene(task, embree->device, &layer->scene)) {
        return false;
    }
    for (size_t i = 0; i < part_count; i++) {
        const vao_part *part = &stage->parts[layer->parts[i]];
        const vao_triangle_list list = {stage->positions,
                                        stage->triangle_vertices + part->first.triangles,
                                        stage->all.vertices, part->placement->mesh->triangle_count};
        RTCGeometry geometry = part->instanced
                                   ? instance_geometry(task, embree, part)
                                   : triangle_geometry(embree->device, list, needs_filter(part));
        if (geometry) {
            attach(layer->scene, geometry, i);
        }
        if (!vao_embree_is_well(task, embree->device)) {
            return false;
        }
    }
    rtcCommitScene(layer->scene);
    return vao_embree_is_well(task, embree->device);
}

static bool build_layers(vao_task *task, vao_embree *embree) {
    vao_groups groups;
    if (!vao_group_layers(task, embree->stage, &groups)) {
        return false;
    }
    embree->device = rtcNewDevice(NULL); /* "threads=" would throttle all of Blender */
    if (!vao_embree_is_well(task, embree->device)) {
        return false;
    }
    if (rtcGetDeviceProperty(embree->device, RTC_DEVICE_PROPERTY_BACKFACE_CULLING_ENABLED) ||
        !rtcGetDeviceProperty(embree->device, RTC_DEVICE_PROPERTY_FILTER_FUNCTION_SUPPORTED)) {
        return vao_fail(&task->outcome, VAO_SYSTEM_FAILURE,
                        "this build of Embree, the ray tracing library, culls back faces or lacks "
                        "filter functions");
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

static void release(void *memory) {
    const vao_embree *embree = memory;
    if (!embree->device) {
        return;
    }
    for (size_t layer = 0; layer < embree->layer_count; layer++) {
        if (embree->layers[layer].scene) {
            rtcReleaseScene(embree->layers[layer].scene);
        }
    }
    for (size_t mesh = 0; mesh < embree->prototype_count; mesh++) {
        if (embree->prototypes[mesh]) {
            rtcReleaseScene(embree->prototypes[mesh]);
        }
    }
    rtcReleaseDevice(embree->device);
}

vao_embree *vao_embree_build(vao_task *task, const vao_stage *stage) {
    const vao_scene *scene = stage->scene;
    /* These come first, so that the task frees them after `release` has read them. */
    vao_embree_layer *layers = VAO_ZEROS(task, vao_embree_layer, scene->placement_count + 1);
    RTCScene *prototypes = VAO_ZEROS(task, RTCScene, scene->mesh_count);
    vao_embree *embree = layers && prototypes ? VAO_NEW(task, vao_embree, 1) : NULL;
    if (!embree) {
        return NULL;
    }
    *embree = (vao_embree){
        stage, NULL, layers, scene->placement_count + 1, prototypes, scene->mesh_count};
    vao_before_free(embree, release);
    return build_layers(task, embree) ? embree : NULL;
}
