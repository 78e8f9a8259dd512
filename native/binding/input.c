/* Reads the dataclasses of geometry.py into the core's structs. */
#include "binding.h"

void read_wraps(PyObject *source, vao_wrap wraps[2], PyObject *keep) {
    int along[2] = {0};
    READ_TUPLE(source, "wrap", keep, "(ii);wrap must be a pair of Wrap", &along[0], &along[1]);
    wraps[0] = (vao_wrap)along[0];
    wraps[1] = (vao_wrap)along[1];
}

static void read_material(PyObject *source, vao_material *material, PyObject *keep) {
    PyObject *given = field(source, "alpha", keep);
    vao_alpha *alpha = &material->alpha;
    material->culled = read_flag(source, "culled");
    alpha->factor = (float)read_number(given, "factor");
    read_wraps(given, alpha->wraps, keep);
    alpha->image = read_optional_array(given, "image", NPY_UINT8, ANY_LENGTH, ANY_LENGTH, keep);
    if (alpha->image) {
        alpha->width = (uint32_t)Py_MIN(last_length(keep, 1), INT32_MAX);
        alpha->height = (uint32_t)Py_MIN(last_length(keep, 0), INT32_MAX);
    }
}

static void read_materials(PyObject *source, vao_mesh *mesh, PyObject *keep) {
    PyObject *items = items_of(field(source, "slots", keep), &mesh->material_count, keep);
    vao_material *materials = new_memory(keep, mesh->material_count, sizeof *materials);
    mesh->materials = materials;
    mesh->triangle_slots = read_array(source, "triangle_slots", NPY_UINT32,
                                      (npy_intp)mesh->triangle_count, FLAT, keep);
    mesh->uvs =
        read_optional_array(source, "uvs", NPY_FLOAT, (npy_intp)mesh->corner_count, 2, keep);
    for (size_t i = 0; i < mesh->material_count && !failed(); i++) {
        read_material(PyTuple_GetItem(items, (Py_ssize_t)i), &materials[i], keep);
    }
}

vao_mesh read_mesh(PyObject *source, PyObject *keep) {
    vao_mesh mesh = {0};
    mesh.positions = read_array(source, "positions", NPY_FLOAT, ANY_LENGTH, 3, keep);
    mesh.vertex_count = (size_t)last_length(keep, 0);
    mesh.corner_vertices =
        read_array(source, "corner_vertices", NPY_UINT32, ANY_LENGTH, FLAT, keep);
    mesh.corner_count = (size_t)last_length(keep, 0);
    mesh.triangles = read_array(source, "triangles", NPY_UINT32, ANY_LENGTH, 3, keep);
    mesh.triangle_count = (size_t)last_length(keep, 0);
    mesh.normals =
        read_optional_array(source, "normals", NPY_FLOAT, (npy_intp)mesh.corner_count, 3, keep);
    mesh.seam_keys =
        read_optional_array(source, "seam_keys", NPY_FLOAT, (npy_intp)mesh.corner_count, 3, keep);
    PyObject *materials = optional_field(source, "materials", keep);
    if (materials) {
        read_materials(materials, &mesh, keep);
    }
    mesh.base_color = read_coloring(optional_field(source, "base_color", keep), &mesh, keep);
    mesh.emission = read_coloring(optional_field(source, "emission", keep), &mesh, keep);
    mesh.translucency = read_coloring(optional_field(source, "translucency", keep), &mesh, keep);
    mesh.transmittance = read_coloring(optional_field(source, "transmittance", keep), &mesh, keep);
    return mesh;
}

void read_matrix(PyObject *array, double matrix[3][4], PyObject *keep) {
    const void *memory = array_memory(array, "matrix", NPY_DOUBLE, 4, 4, keep);
    if (memory) {
        memcpy(matrix, memory, sizeof(double[3][4]));
    }
}

/* The scene's mesh for this object, read at its first use. `numbers` maps objects to indices. */
static const vao_mesh *mesh_for(PyObject *source, PyObject *numbers, vao_scene *scene,
                                vao_mesh *meshes, PyObject *keep) {
    PyObject *known = source ? PyDict_GetItemWithError(numbers, source) : NULL;
    if (known) {
        return &meshes[PyLong_AsSize_t(known)];
    }
    PyObject *number = failed() ? NULL : kept(keep, PyLong_FromSize_t(scene->mesh_count));
    if (number && PyDict_SetItem(numbers, source, number) == 0) {
        meshes[scene->mesh_count] = read_mesh(source, keep);
    }
    return &meshes[scene->mesh_count++];
}

static const vao_origin *read_origin(PyObject *source, const vao_mesh *shown, PyObject *keep) {
    vao_origin *origin = source ? new_memory(keep, 1, sizeof *origin) : NULL;
    vao_mesh *mesh = origin ? new_memory(keep, 1, sizeof *mesh) : NULL;
    if (mesh) {
        *mesh = read_mesh(field(source, "source", keep), keep);
        origin->source = mesh;
        const uint32_t *starts =
            read_array(source, "face_starts", NPY_UINT32, ANY_LENGTH, FLAT, keep);
        origin->face_starts = last_length(keep, 0) > 0 ? starts : NULL;
        origin->face_count = origin->face_starts ? (size_t)last_length(keep, 0) - 1 : 0;
        const npy_intp corners = (npy_intp)shown->corner_count;
        origin->faces = read_optional_array(source, "faces", NPY_INT32, corners, FLAT, keep);
        origin->rest = read_optional_array(source, "rest", NPY_FLOAT, corners, 3, keep);
    }
    return origin;
}

static vao_detail *read_detail(PyObject *source, const vao_mesh *mesh, PyObject *keep) {
    vao_detail *detail = source ? new_memory(keep, 1, sizeof *detail) : NULL;
    if (detail) {
        detail->attributes = read_array(source, "attributes", NPY_FLOAT,
                                        (npy_intp)mesh->corner_count, ANY_LENGTH, keep);
        detail->attribute_count = (size_t)last_length(keep, 1);
        detail->creased = read_optional_array(source, "creased", NPY_BOOL,
                                              (npy_intp)mesh->vertex_count, FLAT, keep);
        detail->wanted = read_optional_array(source, "wanted", NPY_BOOL,
                                             (npy_intp)mesh->triangle_count, FLAT, keep);
    }
    return detail;
}

/* The placement must have its mesh. */
static void read_placement(PyObject *source, vao_placement *placement, uint32_t channels,
                           PyObject *keep) {
    const vao_mesh *mesh = placement->mesh;
    read_matrix(field(source, "matrix", keep), placement->matrix, keep);
    placement->casts = (vao_casts)read_count(source, "casts");
    placement->owner = read_count(source, "owner");
    placement->family = read_count(source, "family");
    placement->result_id = read_count(source, "result_id");
    placement->always_casts = read_flag(source, "always_casts");
    placement->shadowless = read_flag(source, "shadowless");
    placement->hidden_from_diffuse = read_flag(source, "hidden_from_diffuse");
    placement->receiver_set = read_count(source, "receiver_set");
    placement->blocker_set = read_count(source, "blocker_set");
    placement->links = read_links(source, keep);
    placement->baked = read_flag(source, "baked");
    placement->per_vertex = read_flag(source, "per_vertex");
    placement->probed = read_flag(source, "probed");
    if (placement->baked) {
        placement->origin = read_origin(optional_field(source, "origin", keep), mesh, keep);
        placement->detail = read_detail(optional_field(source, "detail", keep), mesh, keep);
        placement->pinned = read_optional_array(source, "pinned", NPY_FLOAT,
                                                (npy_intp)mesh->corner_count, channels, keep);
        READ_TUPLE(source, "heights", keep, "(dd);heights must be two numbers",
                   &placement->heights[0], &placement->heights[1]);
    }
}

vao_scene read_scene(PyObject *placements, const vao_options *options, PyObject *keep) {
    size_t count = 0;
    PyObject *items = items_of(placements, &count, keep);
    vao_mesh *meshes = new_memory(keep, count, sizeof *meshes);
    vao_placement *placed = new_memory(keep, count, sizeof *placed);
    vao_findings *findings = new_memory(keep, count, sizeof *findings);
    PyObject *numbers = failed() ? NULL : kept(keep, PyDict_New());
    vao_scene scene = {.meshes = meshes, .placements = placed, .placement_count = count};
    for (size_t i = 0; i < count && !failed(); i++) {
        PyObject *source = PyTuple_GetItem(items, (Py_ssize_t)i);
        placed[i].mesh = mesh_for(field(source, "mesh", keep), numbers, &scene, meshes, keep);
        placed[i].findings = &findings[i];
        read_placement(source, &placed[i], vao_channel_count(options), keep);
    }
    return scene;
}
