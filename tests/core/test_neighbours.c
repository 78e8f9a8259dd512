/* The matching of edges, against a search through all pairs. */
#include "fixtures.h"
#include "geometry/neighbours.h"

enum { TRIANGLES = 900, CORNERS = 3 * TRIANGLES, VERTICES = 400, HUB_TRIANGLES = 300 };

static uint32_t vertices[CORNERS];

static bool repeats_a_vertex(uint32_t corner) {
    const uint32_t *of = &vertices[corner - corner % 3];
    return of[0] == of[1] || of[1] == of[2] || of[2] == of[0];
}

static uint32_t brute_force(uint32_t edge) {
    const uint32_t a = vertices[vao_next_corner(edge, 1)];
    const uint32_t b = vertices[vao_next_corner(edge, 2)];
    uint32_t found = VAO_BORDER;
    for (uint32_t other = 0; other < CORNERS; other++) {
        const uint32_t c = vertices[vao_next_corner(other, 1)];
        const uint32_t d = vertices[vao_next_corner(other, 2)];
        if (other != edge && !repeats_a_vertex(other) &&
            ((a == c && b == d) || (a == d && b == c))) {
            found = found == VAO_BORDER ? other : VAO_BRANCH;
        }
    }
    /* An edge between the two hubs is given up. */
    return repeats_a_vertex(edge) || a + b == 1 ? VAO_BRANCH : found;
}

int main(void) {
    /* Vertices 0 and 1 are hubs, with too many triangles to match their own edges. */
    uint32_t seed = 1;
    for (uint32_t corner = 0; corner < CORNERS; corner++) {
        const uint32_t triangle = corner / 3;
        const bool has_hub = triangle < 2 * HUB_TRIANGLES;
        const uint32_t any =
            2 + (uint32_t)(fabsf(random_number(&seed)) * (has_hub ? VERTICES - 3.0F : 20.0F));
        vertices[corner] = has_hub && corner % 3 == triangle % 3 ? triangle / HUB_TRIANGLES : any;
    }
    vertices[1] = 1;

    vao_task task;
    vao_task_open(&task, 2, (vao_allocator){0});
    vao_neighbours found;
    CHECK(vao_find_neighbours(&task, vertices, TRIANGLES, VERTICES, &found), "it failed");
    uint32_t borders = 0;
    uint32_t branches = 0;
    for (uint32_t edge = 0; edge < CORNERS; edge++) {
        const uint32_t right = brute_force(edge);
        CHECK(found.opposite[edge] == right, "edge %u meets %u, not %u", edge, found.opposite[edge],
              right);
        borders += right == VAO_BORDER;
        branches += right == VAO_BRANCH;
    }
    CHECK(borders > 100 && branches > 100 && borders + branches < CORNERS - 100,
          "the mesh lacks a kind of edge");
    vao_task_close(&task);
    return verdict();
}
