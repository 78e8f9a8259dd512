#include "emitters.h"

#define PI ((float)VAO_PI)
#define NARROWEST_SPREAD 1e-3 /* radians; it keeps a parallel beam's radiance finite */
/* A patch of the world counts as a sun from this many times the ceiling of the even part. */
#define SUN_CONTRAST 16

static vao_emitter distant_emitter(vec3 direction, float sine, vec3 irradiance) {
    vec3 color = scaled(irradiance, 1 / PI);
    return (vao_emitter){VAO_EMITTER_DISTANT, direction, sine, brightness(color),
                         .round = {.color = color, .rim = -2}};
}

static vao_emitter sun_of(const vao_lamp *lamp) {
    vec3 direction = unit_or(column_of(lamp->matrix, 2), (vec3){0, 0, 1});
    return distant_emitter(direction, (float)sin(lamp->angle / 2), vao_vector_at(lamp->color, 0));
}

/* The object's scale stretches the cone. */
static void add_cone(const vao_lamp *lamp, vao_emitter *bulb) {
    vec3 axes[3];
    for (int k = 0; k < 3; k++) {
        axes[k] = scaled(column_of(lamp->matrix, k), k == 2 ? -1 : 1);
    }
    float volume = dot(axes[0], cross(axes[1], axes[2]));
    for (int k = 0; k < 3; k++) {
        bulb->round.rows[k] = scaled(cross(axes[(k + 1) % 3], axes[(k + 2) % 3]), 1 / volume);
    }
    bulb->round.rim = (float)cos(lamp->angle / 2);
    bulb->round.blend = (1 - bulb->round.rim) * (float)lamp->blend;
    bulb->round.axis = unit_or(axes[2], (vec3){0});
    /* Under shear the cone also leans, by no more than its sides do. */
    float lean = fabsf(dot(axes[0], bulb->round.axis)) + fabsf(dot(axes[1], bulb->round.axis));
    float width =
        greater(length(axes[0]), length(axes[1])) + fabsf(dot(axes[0], axes[1])) / length(axes[0]);
    double sine = sin(lamp->angle / 2);
    bulb->round.widest =
        (float)cos(atan2(sine * width, bulb->round.rim * length(axes[2]) - sine * lean));
    bulb->power = volume != 0 ? bulb->power : 0;
}

static vao_emitter bulb_of(const vao_stage *stage, const vao_lamp *lamp) {
    vec3 color = scaled(vao_vector_at(lamp->color, 0),
                        (float)(stage->scale * stage->scale / (4 * VAO_PI * VAO_PI)));
    vao_emitter bulb = {VAO_EMITTER_BULB,
                        column_of(vao_stage_transform(stage, lamp->matrix).rows, 3),
                        (float)(lamp->radius * stage->scale), brightness(color),
                        .round = {.color = color, .rim = -2, .widest = -1, .solid = lamp->solid}};
    if (lamp->kind == VAO_LAMP_SPOT) {
        add_cone(lamp, &bulb);
    }
    return bulb;
}

static vao_emitter panel_of(const vao_stage *stage, const vao_lamp *lamp) {
    const vao_transform transform = vao_stage_transform(stage, lamp->matrix);
    const bool oval = lamp->kind == VAO_LAMP_ELLIPSE;
    vec3 first = column_of(transform.rows, 0);
    vec3 second = column_of(transform.rows, 1);
    vec3 centre = column_of(transform.rows, 3);
    vec3 normal = unit_or(cross(first, second), (vec3){0});
    float area = length(cross(first, second)) * (oval ? PI / 4 : 1);
    vec3 intensity =
        scaled(vao_vector_at(lamp->color, 0), (float)(stage->scale * stage->scale / VAO_PI));
    double half = fmax(lamp->angle, NARROWEST_SPREAD) / 2;
    bool narrowed = half < VAO_PI / 2 - 1e-6;
    float gain = narrowed ? (float)(tan(half) / (tan(half) - half)) : 1;
    return (vao_emitter){
        oval ? VAO_EMITTER_ELLIPSE : VAO_EMITTER_RECTANGLE, centre,
        greater(length(add(first, second)), length(subtract(first, second))) / 2,
        area > 0 ? brightness(intensity) / PI : 0,
        .flat = {.corner = along(centre, add(first, second), -0.5F),
                 .sides = {first, second},
                 .normal = scaled(normal, dot(normal, column_of(lamp->matrix, 2)) > 0 ? -1 : 1),
                 .area = area,
                 .radiance = scaled(intensity, 1 / area),
                 .spread = narrowed ? (float)tan(half) : INFINITY,
                 .gain = gain}};
}

static float mean_profile(const vao_color *profile) {
    size_t count = profile->image ? (size_t)profile->width * profile->height : 0;
    double sum = 0;
    for (size_t texel = 0; texel < count; texel++) {
        sum += brightness(vao_vector_at(profile->image, texel));
    }
    return count ? (float)(sum / (double)count) : 1;
}

static void append(vao_emitters *list, vao_emitter emitter) {
    if (emitter.power > 0 && emitter.power + emitter.radius + length(emitter.centre) < INFINITY) {
        list->items[list->count++] = emitter;
    }
}

static void add_lamps(const vao_stage *stage, const vao_lighting *lighting, vao_emitters *distant,
                      vao_emitters *local) {
    for (size_t i = 0; i < lighting->lamp_count; i++) {
        const vao_lamp *lamp = &lighting->lamps[i];
        bool round = lamp->kind == VAO_LAMP_POINT || lamp->kind == VAO_LAMP_SPOT;
        vao_emitter emitter = lamp->kind == VAO_LAMP_SUN ? sun_of(lamp)
                              : round                    ? bulb_of(stage, lamp)
                                                         : panel_of(stage, lamp);
        emitter.shadowless = lamp->shadowless;
        emitter.links = lamp->links;
        if (lamp->kind != VAO_LAMP_SUN) {
            emitter.lamp = lamp;
            emitter.power *= mean_profile(&lamp->profile);
        }
        append(lamp->kind == VAO_LAMP_SUN ? distant : local, emitter);
    }
}

/* Counts the patches of the world that stand out, and adds them if `distant` has an array. */
static size_t add_sky_patches(const vao_world *world, vao_emitters *distant) {
    size_t count = 0;
    for (size_t texel = 0; texel < (size_t)world->width * world->height; texel++) {
        if (vao_texel_stands_out(world, texel)) {
            count++;
            if (distant->items) {
                vao_sky_patch patch = vao_sky_patch_of(world, texel);
                vao_emitter emitter =
                    distant_emitter(patch.direction, lesser(sqrtf(patch.solid_angle / PI), 1),
                                    scaled(patch.radiance, patch.solid_angle));
                emitter.soft = brightness(patch.radiance) < SUN_CONTRAST * world->ceiling;
                append(distant, emitter);
            }
        }
    }
    return count;
}

static void add_triangles(const vao_stage *stage, const vao_placement *placement,
                          const vao_glow *glow, vao_emitters *local) {
    const vao_mesh *mesh = placement->mesh;
    const vao_transform transform = vao_stage_transform(stage, placement->matrix);
    const uint8_t *flags = stage->shapes[mesh - stage->scene->meshes].flags;
    for (size_t i = 0; i < glow->count; i++) {
        const vao_glow_patch *patch = &glow->patches[i];
        const uint32_t triangle = patch->triangle;
        if (flags && vao_flags_for(placement, flags[triangle]) & VAO_OUTLINE) {
            continue;
        }
        vec3 points[3];
        for (size_t k = 0; k < 3; k++) {
            points[k] = vao_transformed(&transform, vao_mesh_point(mesh, triangle, k));
        }
        if (patch->size != 1) {
            const vec3 sides[2] = {subtract(points[1], points[0]), subtract(points[2], points[0])};
            points[0] = along(along(points[0], sides[0], patch->u), sides[1], patch->v);
            points[1] = along(points[0], sides[0], patch->size);
            points[2] = along(points[0], sides[1], patch->size);
        }
        vec3 centre = scaled(add(add(points[0], points[1]), points[2]), 1.0F / 3);
        float radius = 0;
        for (size_t k = 0; k < 3; k++) {
            radius = greater(length(subtract(points[k], centre)), radius);
        }
        vec3 normal = vao_area_normal(points);
        float area = length(normal) / 2;
        append(local, (vao_emitter){VAO_EMITTER_TRIANGLE, centre, radius, patch->mean * area / PI,
                                    .links = placement->links,
                                    .flat = {.corner = points[0],
                                             .sides = {subtract(points[1], points[0]),
                                                       subtract(points[2], points[0])},
                                             .normal = unit_or(normal, (vec3){0}),
                                             .area = area,
                                             .spread = INFINITY,
                                             .gain = 1,
                                             .placement = placement,
                                             .patch = patch}});
    }
}

/* One flag for each placement. One that casts on nobody is in no stage, and still emits. */
static bool *find_listed(vao_task *task, const vao_stage *stage) {
    const vao_scene *scene = stage->scene;
    bool *listed = VAO_NEW(task, bool, scene->placement_count);
    for (size_t i = 0; listed && i < scene->placement_count; i++) {
        listed[i] = scene->placements[i].casts == VAO_CASTS_NOBODY &&
                    vao_mesh_emits(scene->placements[i].mesh);
    }
    for (size_t i = 0; listed && i < stage->part_count; i++) {
        const vao_part *part = &stage->parts[i];
        listed[part->placement - scene->placements] =
            vao_emission_is_listed(part) && vao_mesh_emits(part->placement->mesh);
    }
    for (size_t i = 0; listed && i < scene->placement_count; i++) {
        listed[i] &= !scene->placements[i].hidden_from_diffuse;
    }
    return listed;
}

bool vao_list_lamps(vao_task *task, const vao_stage *stage, const vao_lighting *lighting,
                    vao_emitters *distant, vao_emitters *local) {
    *distant = (vao_emitters){VAO_NEW(task, vao_emitter, lighting->lamp_count), 0};
    *local = (vao_emitters){VAO_NEW(task, vao_emitter, lighting->lamp_count), 0};
    if (vao_task_continues(task)) {
        add_lamps(stage, lighting, distant, local);
    }
    return vao_task_continues(task);
}

bool vao_list_emitters(vao_task *task, const vao_stage *stage, const vao_lighting *lighting,
                       const vao_world *world, vao_emitters *distant, vao_emitters *local) {
    const vao_scene *scene = stage->scene;
    const bool *listed = find_listed(task, stage);
    vao_glow *glows = VAO_ZEROS(task, vao_glow, scene->mesh_count);
    size_t emissive = 0;
    for (size_t i = 0; i < scene->mesh_count; i++) {
        emissive += vao_mesh_emits(&scene->meshes[i]);
    }
    size_t triangles = 0;
    for (size_t i = 0; i < scene->placement_count && vao_task_continues(task); i++) {
        const vao_mesh *mesh = scene->placements[i].mesh;
        vao_glow *glow = &glows[mesh - scene->meshes];
        if (listed[i] && (glow->patches || vao_find_glow(task, mesh, emissive, glow))) {
            triangles += glow->count;
        }
    }
    if (triangles > VAO_MAX_EMISSIVE_TRIANGLES) {
        return vao_fail(&task->outcome, VAO_TOO_LARGE,
                        "%.0f triangles emit light, and the limit is %d", (double)triangles,
                        VAO_MAX_EMISSIVE_TRIANGLES);
    }
    size_t lamps = lighting->lamp_count;
    size_t patches = add_sky_patches(world, &(vao_emitters){0});
    *distant = (vao_emitters){VAO_NEW(task, vao_emitter, lamps + patches), 0};
    *local = (vao_emitters){VAO_NEW(task, vao_emitter, lamps + triangles), 0};
    if (!vao_task_continues(task)) {
        return false;
    }
    add_lamps(stage, lighting, distant, local);
    add_sky_patches(world, distant);
    for (size_t i = 0; i < scene->placement_count && vao_task_continues(task); i++) {
        const vao_placement *placement = &scene->placements[i];
        if (listed[i]) {
            add_triangles(stage, placement, &glows[placement->mesh - scene->meshes], local);
        }
    }
    return vao_task_continues(task);
}
