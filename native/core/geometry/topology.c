#include "topology.h"

#include "base/grouping.h"
#include "seam_keys.h"
#include "weld.h"

enum { CHUNK = 1024, MOST_COMPARISONS = 512 };

typedef struct {
    const vao_stage *stage;
    vao_topology *topology;
    vao_groups site_corners;
    uint32_t *twins;           /* sets of corners that are one unknown */
    uint32_t *cluster_leaders; /* for the leader of each such set, the leader of its cluster */
    uint32_t *vertex_corners;  /* first corner of each whole vertex; null if there are none */
    /* Each site has the count of its unknowns here, and later the number of its first one. */
    uint32_t *first_unknowns;
    uint32_t *first_clusters; /* the same for clusters */
    uint32_t *leaders;        /* room for each site's leaders, beside its corners */
} building;

/* The first of `others` whose normal is within `cosine` of the corner's, or else the corner. */
static uint32_t first_alike(const vec3 *normals, const uint32_t *others, size_t count,
                            uint32_t corner, float cosine) {
    for (size_t i = 0; i < fewer(count, MOST_COMPARISONS); i++) {
        if (dot(normals[others[i]], normals[corner]) >= cosine) {
            return others[i];
        }
    }
    return corner;
}

static void find_twins(building *build, const uint32_t *corners, size_t count, uint32_t *leaders) {
    const vao_stage *stage = build->stage;
    size_t leader_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t corner = corners[i];
        uint32_t twin = first_alike(stage->normals, leaders, leader_count, corner, VAO_SAME_NORMAL);
        build->twins[corner] = twin;
        if (twin == corner) {
            leaders[leader_count++] = corner;
        }
    }
    for (size_t i = 0; build->vertex_corners && i < count; i++) {
        uint32_t *first = &build->vertex_corners[stage->corner_vertices[corners[i]]];
        if (*first == UINT32_MAX - 1) {
            *first = corners[i];
        } else if (*first != UINT32_MAX) {
            vao_sets_join(build->twins, *first, corners[i]);
        }
    }
}

/* Joins unknowns across every gentle fold, so that their order does not matter. Leaves the
 * clusters' leaders at the start of `unknowns`, and returns how many there are. */
static uint32_t find_clusters(building *build, uint32_t *unknowns, uint32_t count) {
    const vec3 *normals = build->stage->normals;
    uint32_t *sets = build->cluster_leaders;
    for (uint32_t i = 0; i < count; i++) {
        sets[unknowns[i]] = unknowns[i];
        for (uint32_t other = 0; other < i && i < MOST_COMPARISONS; other++) {
            if (dot(normals[unknowns[i]], normals[unknowns[other]]) >= VAO_GENTLE_FOLD) {
                vao_sets_join(sets, unknowns[i], unknowns[other]);
            }
        }
    }
    uint32_t clusters = 0;
    for (uint32_t i = 0; i < count; i++) {
        sets[unknowns[i]] = vao_sets_leader(sets, unknowns[i]);
        if (sets[unknowns[i]] == unknowns[i]) {
            unknowns[clusters++] = unknowns[i];
        }
    }
    return clusters;
}

static void count_site(void *context, size_t site) {
    building *build = context;
    uint32_t start = build->site_corners.starts[site];
    size_t count = build->site_corners.starts[site + 1] - start;
    const uint32_t *corners = build->site_corners.members + start;
    uint32_t *leaders = build->leaders + start;
    find_twins(build, corners, count, leaders);

    uint32_t unknowns = 0;
    for (size_t i = 0; i < count; i++) {
        if (build->twins[corners[i]] == corners[i]) {
            leaders[unknowns++] = corners[i];
        }
    }
    build->first_unknowns[site] = unknowns;
    build->first_clusters[site] = find_clusters(build, leaders, unknowns);
}

/* Numbers a site's unknowns cluster by cluster, so that a cluster is a run of them. */
static void number_site(void *context, size_t site) {
    building *build = context;
    vao_topology *topology = build->topology;
    uint32_t start = build->site_corners.starts[site];
    size_t count = build->site_corners.starts[site + 1] - start;
    const uint32_t *corners = build->site_corners.members + start;
    uint32_t unknown = build->first_unknowns[site];
    uint32_t cluster_count = build->first_clusters[site + 1] - build->first_clusters[site];
    size_t leader_place = 0;
    for (uint32_t local = 0; local < cluster_count; local++) {
        uint32_t cluster = build->first_clusters[site] + local;
        uint32_t leader = build->leaders[start + local];
        while (corners[leader_place] != leader) {
            leader_place++;
        }
        topology->cluster_starts[cluster] = unknown;
        /* A cluster past the limit on comparisons has only its leader. */
        size_t end = local < MOST_COMPARISONS ? count : leader_place + 1;
        for (size_t i = leader_place; i < end; i++) {
            uint32_t corner = corners[i];
            if (build->twins[corner] == corner && build->cluster_leaders[corner] == leader) {
                topology->normals[unknown] = build->stage->normals[corner];
                topology->clusters[unknown] = cluster;
                topology->corner_unknowns[corner] = unknown++;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        topology->corner_unknowns[corners[i]] =
            topology->corner_unknowns[vao_sets_leader(build->twins, corners[i])];
    }
}

static void number_triangles(void *context, size_t begin, size_t end, uint32_t worker) {
    (void)worker;
    const building *build = context;
    for (size_t triangle = begin; triangle < end; triangle++) {
        for (int k = 0; k < 3; k++) {
            build->topology->triangle_unknowns[triangle].of[k] =
                build->topology->corner_unknowns[build->stage->triangle_corners[triangle].of[k]];
        }
    }
}

static size_t counts_to_starts(uint32_t *counts, size_t count) {
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = counts[i];
        counts[i] = total;
        total += size;
    }
    return counts[count] = total;
}

/* Marks a vertex with UINT32_MAX if its corners may differ, and with one less if they get one
 * value. */
static uint32_t *mark_whole_vertices(vao_task *task, const vao_stage *stage) {
    uint32_t *marks = VAO_NEW(task, uint32_t, stage->baked.vertices);
    for (size_t i = 0; marks && i < stage->baked_part_count; i++) {
        const vao_part *part = &stage->parts[i];
        for (size_t vertex = 0; vertex < part->placement->mesh->vertex_count; vertex++) {
            marks[part->first.vertices + vertex] = UINT32_MAX - part->placement->per_vertex;
        }
    }
    return marks;
}

static bool group_corners(vao_task *task, building *build, bool whole_vertices,
                          size_t *site_count) {
    const vao_stage *stage = build->stage;
    if (stage->corner_sites) {
        *site_count = stage->site_count;
        return vao_group_by_key(task, stage->corner_sites, stage->baked.corners, *site_count,
                                &build->site_corners);
    }
    uint32_t *vertex_sites = vao_weld(task, stage, site_count);
    if (!vertex_sites) {
        return false;
    }
    /* This borrows an array that is not yet in use. */
    uint32_t *corner_sites = build->topology->corner_unknowns;
    for (size_t corner = 0; corner < stage->baked.corners; corner++) {
        corner_sites[corner] = vertex_sites[stage->corner_vertices[corner]];
    }
    vao_free(task, vertex_sites);
    return vao_part_at_seams(task, stage, whole_vertices, corner_sites, site_count) &&
           vao_group_by_key(task, corner_sites, stage->baked.corners, *site_count,
                            &build->site_corners);
}

bool vao_topology_build(vao_task *task, const vao_stage *stage, bool whole_vertices,
                        vao_topology *topology) {
    size_t corners = stage->baked.corners;
    size_t sites = 0;
    building build = {.stage = stage, .topology = topology};
    *topology = (vao_topology){.corner_unknowns = VAO_NEW(task, uint32_t, corners)};
    if (!topology->corner_unknowns || !group_corners(task, &build, whole_vertices, &sites)) {
        return false;
    }
    build.twins = VAO_NEW(task, uint32_t, corners);
    build.cluster_leaders = VAO_NEW(task, uint32_t, corners);
    build.leaders = VAO_NEW(task, uint32_t, corners);
    build.first_unknowns = VAO_NEW(task, uint32_t, sites + 1);
    build.first_clusters = VAO_NEW(task, uint32_t, sites + 1);
    build.vertex_corners = whole_vertices ? mark_whole_vertices(task, stage) : NULL;
    if (!vao_for_each(task, sites, CHUNK, count_site, &build)) {
        return false;
    }
    topology->unknown_count = counts_to_starts(build.first_unknowns, sites);
    topology->cluster_count = counts_to_starts(build.first_clusters, sites);
    topology->normals = VAO_NEW(task, vec3, topology->unknown_count);
    topology->clusters = VAO_NEW(task, uint32_t, topology->unknown_count);
    topology->cluster_starts = VAO_NEW(task, uint32_t, topology->cluster_count + 1);
    topology->triangle_unknowns = VAO_NEW(task, vao_triple, stage->baked.triangles);
    if (!vao_for_each(task, sites, CHUNK, number_site, &build)) {
        return false;
    }
    topology->cluster_starts[topology->cluster_count] = (uint32_t)topology->unknown_count;
    vao_groups_free(task, &build.site_corners);
    vao_free(task, build.twins);
    vao_free(task, build.cluster_leaders);
    vao_free(task, build.leaders);
    vao_free(task, build.first_unknowns);
    vao_free(task, build.first_clusters);
    vao_free(task, build.vertex_corners);
    return vao_parallel(task, stage->baked.triangles, 4 * (size_t)CHUNK, number_triangles, &build);
}
