/* Times the rays of method VERTEX through a plain Embree loop and through each of our tracers.
 *
 *     bench_rays DISTANCE < MESH
 *
 * DISTANCE is as in the options. MESH is three uint32 counts (vertices, corners, triangles), then
 * the positions, corner vertices, triangles and normals of a vao_mesh. The output is JSON.
 */
#include "base/simd.h"
#include "geometry/check.h"
#include "job/prepare.h"
#include "trace/tracer.h"
#include "vertex/vertex_rays.h"

#include <stdio.h>
#include <stdlib.h>

/* A large mesh is sampled in evenly spread runs of points, each as long as a chunk of a bake. */
enum { POINT_RAYS = 256, RUN = 32, MOST_RUNS = 128, REPEATS = 5, MOST_CONTENDERS = 6 };

typedef struct {
    vao_task task;
    vao_layout layout;
    vao_stage stage;
    vao_tracer tracer; /* that the rays' origins are found with */
    vao_points points;
    vao_vertex_rays rays;
    uint32_t *chosen; /* the points that are traced */
    size_t chosen_count;
} workload;

typedef struct {
    const char *name;
    const workload *work;
    RTCScene plain; /* null for ours */
    vao_tracer tracer;
    uint8_t *blocked; /* a count for each fan */
    double seconds[REPEATS];
} contender;

static void require(bool condition, const char *message) {
    if (!condition) {
        (void)fprintf(stderr, "bench_rays: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void *read_words(vao_task *task, size_t count) {
    uint32_t *words = VAO_NEW(task, uint32_t, count);
    require(words && fread(words, sizeof *words, count, stdin) == count, "cannot read the mesh");
    return words;
}

static vao_mesh read_mesh(vao_task *task) {
    const uint32_t *counts = read_words(task, 3);
    vao_mesh mesh = {
        .vertex_count = counts[0], .corner_count = counts[1], .triangle_count = counts[2]};
    mesh.positions = read_words(task, 3 * mesh.vertex_count);
    mesh.corner_vertices = read_words(task, mesh.corner_count);
    mesh.triangles = read_words(task, 3 * mesh.triangle_count);
    mesh.normals = read_words(task, 3 * mesh.corner_count);
    return mesh;
}

/* As Embree's tutorials make one: default flags, default quality. */
static RTCScene plain_scene(RTCDevice device, const vao_stage *stage) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               stage->positions, 0, sizeof(vec3), stage->all.vertices);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               stage->triangle_vertices, 0, sizeof(vao_triple),
                               stage->all.triangles);
    rtcCommitGeometry(geometry);
    RTCScene scene = rtcNewScene(device);
    rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
    rtcCommitScene(scene);
    require(rtcGetDeviceError(device) == RTC_ERROR_NONE, "Embree cannot build the scene");
    return scene;
}

static uint8_t plain_blocked(RTCScene scene, const vao_fan *fan) {
    uint8_t blocked = 0;
    for (int lane = 0; lane < VAO_FAN; lane++) {
        struct RTCRay ray = {.org_x = fan->origin.x,
                             .org_y = fan->origin.y,
                             .org_z = fan->origin.z,
                             .tnear = fan->start[lane],
                             .dir_x = fan->directions.x[lane],
                             .dir_y = fan->directions.y[lane],
                             .dir_z = fan->directions.z[lane],
                             .tfar = fan->end,
                             .mask = UINT32_MAX};
        rtcOccluded1(scene, &ray, NULL);
        blocked += ray.tfar < 0;
    }
    return blocked;
}

/* From an origin in the plane of another face, rounding decides whether a ray starts by hitting it.
 */
static bool lies_in_a_surface(const workload *work, const vao_point *point, RTCScene plain) {
    const float margin = 1e-6F;
    vao_fan fan;
    vao_frame frame = vao_vertex_origin(&work->rays, point, &fan);
    const vec3 origin = fan.origin;
    const vec3 ways[2] = {frame.x, frame.y};
    bool lies = false;
    for (int i = 0; i < 2; i++) {
        vao_fan_of_one(&fan, along(origin, ways[i], -margin), ways[i], 2 * margin);
        lies |= plain_blocked(plain, &fan) > 0;
    }
    return lies;
}

static bool choose_points(workload *work, RTCScene plain) {
    size_t stride = RUN * (work->points.count / ((size_t)RUN * MOST_RUNS) + 1);
    work->chosen = VAO_NEW(&work->task, uint32_t, work->points.count);
    for (size_t index = 0; work->chosen && index < work->points.count; index++) {
        const vao_point *point = &work->points.points[index];
        if (index % stride < RUN && point->part && dot(point->normal, point->normal) > 0 &&
            !lies_in_a_surface(work, point, plain)) {
            work->chosen[work->chosen_count++] = (uint32_t)index;
        }
    }
    return work->chosen != NULL;
}

static uint8_t our_blocked(const vao_tracer *tracer, const vao_part *part, const vao_fan *fan) {
    vao_sight sight;
    vao_look_for_occlusion(tracer, part, fan, &sight);
    return (uint8_t)vao_ray_count(sight.stopped);
}

static void trace_points(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const contender *entry = context;
    const workload *work = entry->work;
    for (size_t place = begin; place < end; place++) {
        const vao_point *point = &work->points.points[work->chosen[place]];
        vao_fan fan;
        vao_frame frame = vao_vertex_origin(&work->rays, point, &fan);
        for (size_t number = 0; number < work->rays.fan_count; number++) {
            vao_vertex_fan(&work->rays, &frame, number, &fan);
            entry->blocked[place * work->rays.fan_count + number] =
                entry->plain ? plain_blocked(entry->plain, &fan)
                             : our_blocked(&entry->tracer, point->part, &fan);
        }
    }
}

static void enter(workload *work, const char *name, vao_simd simd, bool embree_only,
                  contender *entry) {
    vao_options options = *work->rays.options;
    options.simd = simd;
    options.embree_only = embree_only;
    entry->name = name;
    require(vao_tracer_build(&work->task, &work->stage, &options, &entry->tracer),
            work->task.outcome.message);
}

/* Returns how many there are. The first is the plain loop. */
static size_t enter_all(workload *work, RTCDevice device, contender *entries) {
    static const char *const levels[] = {
        [VAO_SIMD_PORTABLE] = "portable", [VAO_SIMD_AVX2] = "AVX2", [VAO_SIMD_AVX512] = "AVX-512"};
    size_t count = 0;
    entries[count++] = (contender){.name = "plain", .plain = plain_scene(device, &work->stage)};
    require(choose_points(work, entries->plain), work->task.outcome.message);
    enter(work, "default", VAO_SIMD_BEST, false, &entries[count++]);
    enter(work, "packets", VAO_SIMD_BEST, true, &entries[count++]);
    for (vao_simd level = VAO_SIMD_PORTABLE; level <= vao_simd_level(VAO_SIMD_BEST); level++) {
        enter(work, levels[level], level, false, &entries[count++]);
    }
    for (contender *entry = entries; entry < entries + count; entry++) {
        entry->work = work;
        entry->blocked = VAO_ZEROS(&work->task, uint8_t, work->chosen_count * work->rays.fan_count);
        require(entry->blocked, work->task.outcome.message);
    }
    return count;
}

/* They take turns, so that a slow spell of the machine falls on all alike. */
static void race(workload *work, contender *entries, size_t count) {
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (contender *entry = entries; entry < entries + count; entry++) {
            double started = vao_seconds();
            require(vao_parallel(&work->task, work->chosen_count, RUN, trace_points, entry),
                    work->task.outcome.message);
            entry->seconds[repeat] = vao_seconds() - started;
        }
    }
}

static void report(const workload *work, RTCDevice device, const contender *entries, size_t count) {
    long version = (long)rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_VERSION);
    printf("{\"embree\": \"%ld.%ld.%ld\", \"threads\": %u, \"rays\": %zu, \"tracers\": {",
           version / 10000, version / 100 % 100, version % 100, work->task.thread_count,
           work->chosen_count * POINT_RAYS);
    for (const contender *entry = entries; entry < entries + count; entry++) {
        long differing = 0;
        for (size_t fan = 0; fan < work->chosen_count * work->rays.fan_count; fan++) {
            differing += abs(entry->blocked[fan] - entries->blocked[fan]);
        }
        printf("%s\n\"%s\": {\"differing\": %ld, \"seconds\": [", entry == entries ? "" : ",",
               entry->name, differing);
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            printf("%.9f%s", entry->seconds[repeat], repeat + 1 < REPEATS ? ", " : "]}");
        }
    }
    printf("}}\n");
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: bench_rays DISTANCE < MESH");
    vao_options options = vao_default_options();
    options.method = VAO_METHOD_VERTEX;
    options.rays = POINT_RAYS;
    options.distance = strtod(argv[1], NULL);

    workload work = {0};
    vao_task *task = &work.task;
    vao_task_open(task, options.threads, options.allocator);
    vao_mesh mesh = read_mesh(task);
    vao_placement placement = {.mesh = &mesh,
                               .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                               .casts = VAO_CASTS_EVERYBODY,
                               .baked = true};
    vao_scene scene = {&mesh, &placement, 1, 1};
    require(vao_check_options(&options, &task->outcome) &&
                vao_check_scene(&scene, &task->outcome) &&
                vao_prepare(task, &scene, &options, &work.layout) &&
                vao_stage_build(task, &work.layout, &work.stage) &&
                vao_tracer_build(task, &work.stage, &options, &work.tracer) &&
                vao_points_build(task, &work.stage, &work.points) &&
                vao_vertex_rays_open(task, &work.tracer, &options, &work.rays),
            task->outcome.message);

    RTCDevice device = rtcNewDevice(NULL);
    contender entries[MOST_CONTENDERS] = {0};
    size_t count = enter_all(&work, device, entries);
    race(&work, entries, count);
    report(&work, device, entries, count);

    rtcReleaseScene(entries[0].plain);
    rtcReleaseDevice(device);
    for (size_t ours = 1; ours < count; ours++) {
        vao_tracer_release(task, &entries[ours].tracer);
    }
    vao_tracer_release(task, &work.tracer);
    vao_task_close(task);
    return EXIT_SUCCESS;
}
