#include "refiner.h"

enum { RELAXING_SWEEPS = 2 };

/* Sorts the old triangles' samples by the new triangle that each falls in, and appends them to the
 * members. It needs room for twice their number. */
static void hand_on_samples(vao_refiner *refiner, const vao_change *change, size_t total,
                            vao_shade *shades) {
    vao_barycentric frames[VAO_MOST_CHANGED];
    for (uint32_t i = 0; i < change->count; i++) {
        frames[i] = vao_barycentric_of(change->points[i]);
        shades[i] = (vao_shade){.changed = refiner->pass};
    }
    uint32_t *owners = refiner->members + refiner->member_count + total;
    uint32_t *owner = owners;
    for (uint32_t i = 0; i < change->old_count; i++) {
        const vao_shade *old = &refiner->shades[change->old[i]];
        uint32_t patch = refiner->mesh.triangles[change->old[i]].patch;
        uint32_t guess = (uint32_t)fewer(i, change->count - 1);
        for (size_t j = 0; j < old->sample_count; j++) {
            float barycentric[3];
            guess = *owner++ = vao_locate(change, frames, patch, guess,
                                          vao_sample_of(refiner, old, j)->position, barycentric);
            shades[guess].sample_count++;
        }
    }
    uint32_t next[VAO_MOST_CHANGED] = {0};
    for (uint32_t i = 0; i < change->count; i++) {
        next[i] = shades[i].first_sample = (uint32_t)refiner->member_count;
        refiner->member_count += shades[i].sample_count;
    }
    for (uint32_t i = 0; i < change->old_count; i++) {
        const vao_shade *old = &refiner->shades[change->old[i]];
        for (size_t j = 0; j < old->sample_count; j++) {
            refiner->members[next[*owners++]++] = refiner->members[old->first_sample + j];
        }
    }
}

/* Finds the source triangle under each corner that is new or has moved. A new unknown starts from
 * the value of the triangle's next corner. */
static void settle_corners(const vao_refiner *refiner, const vao_change *change,
                           vao_triangle *triangle, const vec3 points[3]) {
    const vao_triangulation *source = &refiner->source;
    for (int k = 0; k < 3; k++) {
        vao_corner *corner = &triangle->corners[k];
        if (!vao_places_site(change, corner->site)) {
            continue;
        }
        vec3 point = refiner->mesh.positions[corner->vertex] = points[k];
        vec3 middle = vao_middle_of(points);
        const vao_corner *from = &triangle->corners[(k + 1) % 3];
        corner->home = vao_step_toward(source, from->home, points[(k + 1) % 3], &middle);
        corner->home = vao_step_toward(source, corner->home, middle, &point);
        if (corner->unknown >= refiner->mesh.unknown_count) {
            vao_start_unknown(refiner, corner->unknown, from->unknown);
        }
    }
}

static void refit(const vao_refiner *refiner, const uint32_t *triangles, uint32_t count) {
    const vao_corner *corners[3 * VAO_MOST_CHANGED];
    uint32_t corner_count = 0;
    for (uint32_t i = 0; i < 3 * count; i++) {
        const vao_corner *corner = &refiner->mesh.triangles[triangles[i / 3]].corners[i % 3];
        uint32_t place = 0;
        while (place < corner_count && corners[place]->unknown != corner->unknown) {
            place++;
        }
        corners[place] = corner;
        corner_count += place == corner_count;
        /* The newest unknown is the furthest from its best value, so it is relaxed first. */
        if (corner->unknown > corners[0]->unknown) {
            corners[place] = corners[0];
            corners[0] = corner;
        }
    }
    for (uint32_t i = 0; i < RELAXING_SWEEPS * corner_count; i++) {
        vao_relax(refiner, corners[i % corner_count]);
    }
    for (uint32_t i = 0; i < count; i++) {
        vao_measure_error(refiner, triangles[i]);
    }
}

/* Starts the inverse of a change. It lacks the numbers that the new triangles will get. */
static vao_change *note_inverse(vao_refiner *refiner, const vao_change *change) {
    vao_change *inverse = &refiner->undoing[refiner->undo_count++];
    *inverse = (vao_change){change->count, change->old_count, .moved_site = change->moved_site,
                            .first_new_site = VAO_NONE};
    for (uint32_t i = 0; i < change->old_count; i++) {
        inverse->triangles[i] = refiner->mesh.triangles[change->old[i]];
        vao_points_of(&refiner->mesh, change->old[i], inverse->points[i]);
    }
    return inverse;
}

bool vao_apply(vao_refiner *refiner, const vao_change *change) {
    vao_triangulation *mesh = &refiner->mesh;
    size_t total = 0;
    for (uint32_t i = 0; i < change->old_count; i++) {
        const vao_shade *old = &refiner->shades[change->old[i]];
        total += old->sample_count;
        /* The samples lie far apart in memory, and all other threads wait for this one. */
        for (size_t j = 0; j < old->sample_count; j++) {
            __builtin_prefetch(vao_sample_of(refiner, old, j));
        }
    }
    if (!vao_make_room(refiner, 0, 2 * total)) {
        return false;
    }
    uint32_t numbers[VAO_MOST_CHANGED];
    uint32_t *places = refiner->undoing ? note_inverse(refiner, change)->old : numbers;
    vao_shade shades[VAO_MOST_CHANGED] = {0};
    hand_on_samples(refiner, change, total, shades);
    for (uint32_t i = change->old_count; i-- > 0;) {
        uint32_t triangle = change->old[i];
        vao_unlink_triangle(mesh, triangle);
        mesh->triangles[triangle].patch = VAO_NONE;
        refiner->shades[triangle] = (vao_shade){.changed = refiner->pass};
        refiner->errors[triangle] = 0;
        refiner->unused[refiner->unused_count++] = triangle;
    }
    for (uint32_t i = 1; i <= change->new_sites; i++) { /* They are each other's images. */
        mesh->sites[mesh->site_count++] =
            (vao_site){VAO_NONE, 0, change->first_new_site + i % change->new_sites};
    }
    for (uint32_t i = 0; i < change->count; i++) {
        places[i] = refiner->unused_count ? refiner->unused[--refiner->unused_count]
                                          : mesh->triangle_count++;
        mesh->triangles[places[i]] = change->triangles[i];
        refiner->shades[places[i]] = shades[i];
        settle_corners(refiner, change, &mesh->triangles[places[i]], change->points[i]);
        vao_link_triangle(mesh, places[i]);
        vao_integrate(refiner, places[i]);
    }
    mesh->vertex_count += change->new_vertices;
    mesh->unknown_count += change->new_unknowns;
    refiner->spare -= (int64_t)change->count - change->old_count;
    refit(refiner, places, change->count);
    return true;
}

bool vao_try_edit(vao_refiner *refiner, vao_edit edit, vao_shapes shapes) {
    vao_change change;
    return vao_plan(&refiner->mesh, &edit, shapes, &change) && vao_fits_budget(refiner, &change) &&
           vao_apply(refiner, &change);
}
