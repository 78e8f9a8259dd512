#include "ties.h"

#define SAME_PLANE 0.99F /* the least cosine between the faces of a T-junction */
#define NO_SLOT UINT32_MAX

/* Staggered pieces lie on each other's edges, so their hanging nodes take many passes to settle. */
enum { MOST_SITE_CORNERS = 64, HANGING_PASSES = 32 };

bool vao_needs_ties(const vao_results *results, const vao_options *options) {
    bool shared = false;
    bool refined = false;
    bool pinned = false;
    for (size_t i = 0; i < results->scene->placement_count; i++) {
        const vao_placement *placement = &results->scene->placements[i];
        shared |= results->common && vao_is_shared(results, i);
        refined |= placement->baked && placement->detail && options->detail != VAO_DETAIL_NONE;
        pinned |= vao_pinned_result(placement) != NULL;
    }
    return vao_is_tiled(options) || shared || (refined && pinned);
}

bool vao_ties_open(vao_task *task, const vao_results *results, vao_ties *ties) {
    const vao_scene *scene = results->scene;
    *ties =
        (vao_ties){results, .first_slots = VAO_ZEROS(task, uint32_t, scene->placement_count + 1)};
    size_t slots = 0;
    for (size_t i = 0; ties->first_slots && i < scene->placement_count; i++) {
        const vao_placement *placement = &scene->placements[i];
        if (placement->baked && results->primaries[i] == i) {
            slots += vao_result_mesh(placement)->corner_count +
                     (placement->detail ? placement->detail->corner_count : 0);
        }
        ties->first_slots[i + 1] = (uint32_t)slots;
    }
    if (slots >= NO_SLOT) {
        return vao_fail(&task->outcome, VAO_TOO_LARGE, "the baked meshes have over 2^32 corners");
    }
    ties->unknowns = (vao_unknowns){vao_sets_new(task, slots), slots,
                                    .hanging = VAO_ZEROS(task, vao_hanging_node, slots)};
    return vao_task_continues(task);
}

/* Returns the channels of one of a primary's slots, in the caller's arrays. */
static float *values_of(const vao_ties *ties, size_t primary, size_t slot) {
    const vao_placement *placement = &ties->results->scene->placements[primary];
    size_t corner = slot - ties->first_slots[primary];
    size_t given = vao_result_mesh(placement)->corner_count;
    return corner < given ? &placement->shading.values[ties->results->channels * corner]
                          : &placement->detail->values[ties->results->channels * (corner - given)];
}

/* Returns the corner of the origin's source that a shown corner stands on, or NO_SLOT. */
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

/* A side is one of the two pieces of a meeting. Its corners are named as in rim.h. */
typedef struct {
    const vao_ties *ties;
    const vao_piece *piece;
    vec3 normal_rows[3];
} side;

static side side_of(const vao_ties *ties, const vao_piece *piece) {
    side on = {ties, .piece = piece};
    vao_transform transform = vao_transform_of(piece->placement->matrix);
    vao_normal_rows(&transform, on.normal_rows);
    return on;
}

static uint32_t slot_of(const side *on, uint32_t corner) {
    const vao_origin *origin = on->piece->placement->origin;
    uint32_t number = on->piece->rim->mesh->triangles[corner];
    number = origin ? source_corner(origin, number) : number;
    return number == NO_SLOT ? NO_SLOT : on->ties->first_slots[on->piece->primary] + number;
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

/* Returns whether the fit gave two corners of one site the same unknown. Their normals alone do not
 * tell, since Add Detail parts the corners on the two sides of a wall with no thickness. */
static bool were_welded(const side *on, uint32_t first, uint32_t second) {
    const vao_mesh *mesh = on->piece->rim->mesh;
    const size_t a = mesh->triangles[first];
    const size_t b = mesh->triangles[second];
    bool alike = !mesh->normals ||
                 (on->piece->placement->per_vertex &&
                  mesh->corner_vertices[a] == mesh->corner_vertices[b]) ||
                 dot(unit_or(vao_vector_at(mesh->normals, a), (vec3){0}),
                     unit_or(vao_vector_at(mesh->normals, b), (vec3){0})) >= VAO_SAME_NORMAL;
    return alike && slot_of(on, second) != NO_SLOT &&
           memcmp(values_of(on->ties, on->piece->primary, slot_of(on, first)),
                  values_of(on->ties, on->piece->primary, slot_of(on, second)),
                  on->ties->results->channels * sizeof(float)) == 0;
}

/* Ties a corner to a slot, together with the corners of its piece that it was welded to. */
static void tie(const side *on, uint32_t corner, uint32_t slot) {
    size_t count = 0;
    const uint32_t *others = corners_at(on, on->piece->rim->sites[corner], &count);
    for (size_t i = 0; i < count; i++) {
        if (were_welded(on, corner, others[i])) {
            vao_sets_join(on->ties->unknowns.of_corners, slot, slot_of(on, others[i]));
        }
    }
}

typedef struct {
    side first, other;
    bool may_hang;    /* whether the other piece may take values from along the first one's edges */
    uint32_t ends[2]; /* the corners of the edge that is being searched */
    vao_segment segment; /* that edge, in the other mesh's space */
} meeting;

/* Returns the corner at the site whose face best continues the edge's face, or NO_SLOT. Among
 * faces in one plane, it prefers the one that has an edge in the given direction. */
static uint32_t continuing_corner(const meeting *meet, uint32_t site, vec3 direction,
                                  float least_cosine) {
    const vao_mesh *mesh = meet->other.piece->rim->mesh;
    vec3 normal = world_normal(&meet->first, meet->ends[0]);
    size_t count = 0;
    const uint32_t *corners = corners_at(&meet->other, site, &count);
    uint32_t best = NO_SLOT;
    float best_score = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        float cosine = dot(normal, world_normal(&meet->other, corners[i]));
        for (uint32_t steps = 1; steps < 3 && cosine > least_cosine; steps++) {
            vec3 edge = subtract(vao_mesh_point(mesh, corners[i] / 3, (corners[i] + steps) % 3),
                                 vao_vector_at(mesh->positions, site));
            float score = cosine + 0.01F * dot(unit_or(edge, (vec3){0}), direction);
            best = score > best_score ? corners[i] : best;
            best_score = greater(score, best_score);
        }
    }
    return best;
}

static void meet_site(void *context, uint32_t site, float fraction) {
    const meeting *meet = context;
    const bool at_end = fraction == 0 || fraction == 1;
    vec3 inward = unit_or(scaled(meet->segment.span, fraction < 1 ? 1 : -1), (vec3){0});
    uint32_t corner = continuing_corner(meet, site, inward, at_end ? VAO_GENTLE_FOLD : SAME_PLANE);
    uint32_t slot = corner == NO_SLOT ? NO_SLOT : slot_of(&meet->other, corner);
    if (slot == NO_SLOT) {
        return;
    }
    const uint32_t ends[2] = {slot_of(&meet->first, meet->ends[0]),
                              slot_of(&meet->first, meet->ends[1])};
    if (at_end && ends[fraction == 1] != NO_SLOT) {
        tie(&meet->first, meet->ends[fraction == 1], slot);
        tie(&meet->other, corner, slot);
    } else if (!at_end && meet->may_hang && ends[0] != NO_SLOT && ends[1] != NO_SLOT) {
        tie(&meet->other, corner, slot);
        meet->other.ties->unknowns.hanging[slot] =
            (vao_hanging_node){{slot, ends[0], ends[1]}, fraction};
    }
}

void vao_tie_edges(const vao_ties *ties, const vao_piece *piece, const vao_piece *other,
                   const vao_transform *to_other, float tolerance) {
    const vao_rim *rim = piece->rim;
    /* A shared mesh does not hang on a single object, whose shade would then show on every user. */
    meeting meet = {side_of(ties, piece), side_of(ties, other),
                    .may_hang = vao_is_shared(ties->results, piece->primary) ||
                                !vao_is_shared(ties->results, other->primary)};
    for (size_t i = 0; i < rim->edge_count; i++) {
        vec3 points[2];
        for (uint32_t end = 0; end < 2; end++) {
            meet.ends[end] = vao_next_corner(rim->edges[i], 1 + end);
            size_t site = rim->sites[meet.ends[end]];
            points[end] = vao_transform_point(to_other, &rim->mesh->positions[3 * site]);
        }
        meet.segment = (vao_segment){points[0], subtract(points[1], points[0]), tolerance};
        vao_visit_points_on(&other->rim->tree, &meet.segment, meet_site, &meet);
    }
}

/* Turns the sets of slots into unknowns, and keeps only the entries of `hanging` that count. */
static void number_unknowns(vao_unknowns *unknowns) {
    const size_t slots = unknowns->count;
    unknowns->count = vao_sets_number(unknowns->of_corners, slots);
    for (size_t slot = 0; slot < slots; slot++) {
        vao_hanging_node node = unknowns->hanging[slot];
        for (int i = 0; i < 3; i++) {
            node.unknowns[i] = unknowns->of_corners[node.unknowns[i]];
        }
        unknowns->hanging[unknowns->hanging_count] = node;
        unknowns->hanging_count += node.fraction > 0;
    }
}

/* Each unknown takes the value that a user has pinned, or else the tally of its slots. */
static void gather_channel(const vao_ties *ties, const vao_tally_rule *rule, size_t channel,
                           vao_tally *tallies, float *values) {
    const vao_results *results = ties->results;
    const vao_unknowns *unknowns = &ties->unknowns;
    memset(tallies, 0, unknowns->count * sizeof *tallies);
    for (size_t i = 0; i < results->scene->placement_count; i++) {
        for (size_t slot = ties->first_slots[i]; slot < ties->first_slots[i + 1]; slot++) {
            vao_tally_add(rule, &tallies[unknowns->of_corners[slot]],
                          values_of(ties, i, slot)[channel]);
        }
    }
    for (size_t unknown = 0; unknown < unknowns->count; unknown++) {
        values[unknown] = vao_tally_value(rule, &tallies[unknown]);
    }
    for (size_t i = 0; i < results->scene->placement_count; i++) {
        const vao_placement *user = &results->scene->placements[i];
        const float *pinned = vao_pinned_result(user);
        const uint32_t *numbers = &unknowns->of_corners[ties->first_slots[results->primaries[i]]];
        for (size_t corner = 0; pinned && corner < user->mesh->corner_count; corner++) {
            if (!isnan(pinned[results->channels * corner])) {
                unknowns->pinned[numbers[corner]] = true;
                values[numbers[corner]] = pinned[results->channels * corner + channel];
            }
        }
    }
}

bool vao_apply_ties(vao_task *task, vao_ties *ties, const vao_options *options) {
    vao_unknowns *unknowns = &ties->unknowns;
    number_unknowns(unknowns);
    unknowns->pinned = VAO_ZEROS(task, bool, unknowns->count);
    vao_tally *tallies = VAO_NEW(task, vao_tally, unknowns->count);
    float *values = VAO_NEW(task, float, unknowns->count);
    for (size_t channel = 0; channel < ties->results->channels && vao_task_continues(task);
         channel++) {
        const vao_tally_rule rule = vao_common_rule(options, channel);
        gather_channel(ties, &rule, channel, tallies, values);
        vao_settle_hanging_nodes(task, unknowns, HANGING_PASSES, 1, values);
        for (size_t i = 0; i < ties->results->scene->placement_count; i++) {
            for (size_t slot = ties->first_slots[i]; slot < ties->first_slots[i + 1]; slot++) {
                values_of(ties, i, slot)[channel] = values[unknowns->of_corners[slot]];
            }
        }
    }
    return vao_task_continues(task);
}
