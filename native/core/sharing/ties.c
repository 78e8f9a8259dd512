#include "ties.h"

#include "geometry/topology.h"

#define SAME_PLANE 0.99F /* a cosine */
#define NO_SLOT UINT32_MAX

/* Staggered pieces lie on each other's edges, so their junctions take some passes to settle. */
enum { MOST_SITE_CORNERS = 64, JUNCTION_PASSES = 16 };

typedef struct vao_span {
    uint32_t ends[2]; /* slots */
    float share;      /* of the way to the second; 0 if there is no edge */
} span;

bool vao_ties_open(vao_task *task, const vao_results *results, const vao_options *options,
                   vao_ties *ties) {
    const vao_scene *scene = results->scene;
    *ties = (vao_ties){results, .first_slots = VAO_NEW(task, uint32_t, scene->placement_count)};
    bool needed = vao_is_tiled(options);
    for (size_t i = 0; ties->first_slots && i < scene->placement_count; i++) {
        ties->first_slots[i] = (uint32_t)ties->slot_count;
        if (scene->placements[i].baked && results->holders[i] == i) {
            ties->slot_count += vao_result_mesh(&scene->placements[i])->corner_count;
            needed |= results->common && vao_is_shared(results, i);
        }
    }
    if (needed && ties->slot_count >= NO_SLOT) {
        return vao_fail(&task->outcome, VAO_TOO_LARGE, "the baked meshes have over 2^32 corners");
    }
    ties->sets = needed ? vao_sets_new(task, ties->slot_count) : NULL;
    ties->junctions = needed ? VAO_ZEROS(task, span, ties->slot_count) : NULL;
    return vao_task_continues(task);
}

/* The corner of the origin's source that a shown corner stands on, if any. */
static uint32_t source_corner(const vao_origin *origin, size_t shown) {
    if (!origin->faces || (uint32_t)origin->faces[shown] >= origin->face_count) {
        return NO_SLOT;
    }
    const uint32_t *starts = &origin->face_starts[origin->faces[shown]];
    uint32_t nearest = NO_SLOT;
    float least = INFINITY;
    float next = INFINITY;
    for (uint32_t corner = starts[0]; corner < starts[1]; corner++) {
        vec3 point =
            vao_vector_at(origin->source->positions, origin->source->corner_vertices[corner]);
        float distance = length(subtract(point, vao_vector_at(origin->rest, shown)));
        next = lesser(greater(distance, least), next);
        nearest = distance < least ? corner : nearest;
        least = lesser(distance, least);
    }
    return least <= 0.05F * next ? nearest : NO_SLOT;
}

/* A piece, for the length of one contact. Its corners are named as in rim.h. */
typedef struct {
    const vao_user *piece;
    uint32_t first_slot;
    vec3 normal_rows[3];
} side;

static side side_of(const vao_ties *ties, const vao_user *piece) {
    side own = {piece, .first_slot = ties->first_slots[piece->holder]};
    vao_transform transform = vao_transform_of(piece->placement->matrix);
    vao_normal_rows(&transform, own.normal_rows);
    return own;
}

static uint32_t slot_of(const side *on, uint32_t corner) {
    const vao_placement *placement = on->piece->placement;
    uint32_t own = placement->mesh->triangles[corner];
    own = placement->origin ? source_corner(placement->origin, own) : own;
    return own == NO_SLOT ? own : on->first_slot + own;
}

static vec3 world_normal(const side *on, uint32_t corner) {
    vec3 normal = vao_face_normal(on->piece->rim->mesh, corner / 3);
    return unit_or(vao_rows_times(on->normal_rows, normal), (vec3){0});
}

static const uint32_t *corners_at(const side *on, uint32_t site, size_t *count) {
    const vao_groups *corners = &on->piece->rim->corners;
    *count = fewer(corners->starts[site + 1] - corners->starts[site], MOST_SITE_CORNERS);
    return &corners->members[corners->starts[site]];
}

static bool share_a_value(const vao_placement *placement, size_t a, size_t b) {
    const vao_mesh *mesh = placement->mesh;
    if (!mesh->normals ||
        (placement->per_vertex && mesh->corner_vertices[a] == mesh->corner_vertices[b])) {
        return true;
    }
    return dot(unit_or(vao_vector_at(mesh->normals, a), (vec3){0}),
               unit_or(vao_vector_at(mesh->normals, b), (vec3){0})) >= VAO_SAME_NORMAL;
}

/* Ties a corner to a slot, with the corners of its own piece that share its value. */
static void tie(const vao_ties *ties, const side *on, uint32_t corner, uint32_t slot) {
    const vao_placement *placement = on->piece->placement;
    const uint32_t *numbers = placement->mesh->triangles;
    size_t count = 0;
    const uint32_t *others = corners_at(on, on->piece->rim->sites[corner], &count);
    for (size_t i = 0; i < count; i++) {
        if (share_a_value(placement, numbers[corner], numbers[others[i]]) &&
            slot_of(on, others[i]) != NO_SLOT) {
            vao_sets_join(ties->sets, slot, slot_of(on, others[i]));
        }
    }
}

typedef struct {
    const vao_ties *ties;
    side own, other;
    float tolerance;
    bool takes_junctions; /* the other piece may take values from along the edges */
    uint32_t ends[2];     /* the corners of the edge that is being searched */
    vec3 start, span;     /* in the other mesh's space */
} meeting;

/* The corner at the site whose face continues that of the edge best, or NO_SLOT. */
static uint32_t continuing_corner(const meeting *meet, uint32_t site, float least_cosine) {
    vec3 normal = world_normal(&meet->own, meet->ends[0]);
    size_t count = 0;
    const uint32_t *corners = corners_at(&meet->other, site, &count);
    uint32_t best = NO_SLOT;
    for (size_t i = 0; i < count; i++) {
        float cosine = dot(normal, world_normal(&meet->other, corners[i]));
        best = cosine > least_cosine ? corners[i] : best;
        least_cosine = greater(cosine, least_cosine);
    }
    return best;
}

static void tie_end(const meeting *meet, uint32_t end, uint32_t site) {
    uint32_t corner = continuing_corner(meet, site, VAO_GENTLE_FOLD);
    uint32_t slot = slot_of(&meet->own, end);
    if (corner != NO_SLOT && slot != NO_SLOT) {
        tie(meet->ties, &meet->own, end, slot);
        tie(meet->ties, &meet->other, corner, slot);
    }
}

static void add_junction(const meeting *meet, uint32_t site, float share) {
    uint32_t corner = continuing_corner(meet, site, SAME_PLANE);
    uint32_t slot = corner == NO_SLOT ? NO_SLOT : slot_of(&meet->other, corner);
    span edge = {{slot_of(&meet->own, meet->ends[0]), slot_of(&meet->own, meet->ends[1])}, share};
    if (slot != NO_SLOT && edge.ends[0] != NO_SLOT && edge.ends[1] != NO_SLOT) {
        tie(meet->ties, &meet->other, corner, slot);
        meet->ties->junctions[slot] = edge;
    }
}

static void consider_site(void *context, uint32_t site, vec3 point) {
    const meeting *meet = context;
    vec3 offset = subtract(point, meet->start);
    float share = clamp01(dot(offset, meet->span) / dot(meet->span, meet->span));
    if (length(along(offset, meet->span, -share)) > meet->tolerance) {
        return;
    }
    if (lesser(share, 1 - share) * length(meet->span) <= meet->tolerance) {
        tie_end(meet, meet->ends[share > 0.5F], site);
    } else if (meet->takes_junctions) {
        add_junction(meet, site, share);
    }
}

void vao_tie_edges(vao_ties *ties, const vao_user *own, const vao_user *other,
                   const vao_transform *to_other, float tolerance) {
    const vao_rim *rim = own->rim;
    /* The shade of a single object would show on every user of a shared mesh. */
    meeting meet = {ties, side_of(ties, own), side_of(ties, other), tolerance,
                    .takes_junctions = vao_is_shared(ties->results, own->holder) ||
                                       !vao_is_shared(ties->results, other->holder)};
    for (size_t i = 0; i < rim->edge_count; i++) {
        vec3 points[2];
        for (uint32_t end = 0; end < 2; end++) {
            meet.ends[end] = vao_next_corner(rim->edges[i], 1 + end);
            size_t site = rim->sites[meet.ends[end]];
            points[end] = vao_transform_point(to_other, &rim->mesh->positions[3 * site]);
        }
        meet.start = points[0];
        meet.span = subtract(points[1], points[0]);
        vao_visit_points_near(&other->rim->tree, meet.start, meet.span, tolerance, consider_site,
                              &meet);
    }
}

/* One channel of the sets of slots. */
typedef struct {
    const vao_ties *ties;
    size_t count;
    vao_tally *tallies;
    float *values;
    bool *pinned;
} settling;

static void gather_channel(const settling *sets, const vao_tally_rule *rule, size_t channel) {
    const vao_results *results = sets->ties->results;
    const size_t channels = results->channels;
    memset(sets->tallies, 0, sets->count * sizeof *sets->tallies);
    for (size_t i = 0; i < results->scene->placement_count; i++) {
        const vao_placement *user = &results->scene->placements[i];
        const float *values = results->scene->placements[results->holders[i]].shading.values;
        const uint32_t *numbers = &sets->ties->sets[sets->ties->first_slots[results->holders[i]]];
        bool votes = results->holders[i] == i;
        const float *pinned = user->origin ? NULL : user->pinned;
        size_t corners = user->baked && (votes || pinned) ? vao_result_mesh(user)->corner_count : 0;
        for (size_t corner = 0; corner < corners; corner++) {
            float value = values[channels * corner + channel];
            if (pinned && !isnan(pinned[channels * corner])) {
                sets->pinned[numbers[corner]] = true;
                sets->values[numbers[corner]] = value;
            } else if (votes) {
                vao_tally_add(rule, &sets->tallies[numbers[corner]], value);
            }
        }
    }
    for (size_t set = 0; set < sets->count; set++) {
        if (!sets->pinned[set]) {
            sets->values[set] = vao_tally_value(rule, &sets->tallies[set]);
        }
    }
}

static void close_junctions(const settling *sets) {
    const vao_ties *ties = sets->ties;
    bool found = true;
    for (int pass = 0; found && pass < JUNCTION_PASSES; pass++) {
        found = false;
        for (size_t slot = 0; slot < ties->slot_count; slot++) {
            const span *edge = &ties->junctions[slot];
            if (edge->share > 0 && !sets->pinned[ties->sets[slot]]) {
                float from = sets->values[ties->sets[edge->ends[0]]];
                float to = sets->values[ties->sets[edge->ends[1]]];
                sets->values[ties->sets[slot]] = from + edge->share * (to - from);
                found = true;
            }
        }
    }
}

static void scatter_channel(const settling *sets, size_t channel) {
    const vao_results *results = sets->ties->results;
    const size_t channels = results->channels;
    for (size_t i = 0; i < results->scene->placement_count; i++) {
        const vao_placement *holder = &results->scene->placements[i];
        const uint32_t *numbers = &sets->ties->sets[sets->ties->first_slots[i]];
        const float *pinned = holder->origin ? NULL : holder->pinned;
        bool holds = holder->baked && results->holders[i] == i;
        for (size_t corner = 0; holds && corner < vao_result_mesh(holder)->corner_count; corner++) {
            if (!pinned || isnan(pinned[channels * corner])) {
                holder->shading.values[channels * corner + channel] = sets->values[numbers[corner]];
            }
        }
    }
}

bool vao_apply_ties(vao_task *task, const vao_ties *ties, const vao_options *options) {
    if (!ties->sets) {
        return true;
    }
    size_t count = vao_sets_number(ties->sets, ties->slot_count);
    settling sets = {ties, count, VAO_NEW(task, vao_tally, count), VAO_NEW(task, float, count),
                     VAO_ZEROS(task, bool, count)};
    for (size_t channel = 0; channel < ties->results->channels && vao_task_continues(task);
         channel++) {
        const vao_tally_rule rule = vao_common_rule(options, channel);
        gather_channel(&sets, &rule, channel);
        close_junctions(&sets);
        scatter_channel(&sets, channel);
    }
    return vao_task_continues(task);
}
