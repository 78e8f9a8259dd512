/* A mesh's pieces: triangles that are joined edge to edge, and wound alike once the odd ones out
 * are reversed. All is in the mesh's space. */
#ifndef VAO_PIECES_H
#define VAO_PIECES_H

#include "base/grouping.h"
#include "facing.h"

typedef struct {
    vao_facing facing;
    double rim; /* the length of the edges that join it to nothing, or to a branch */
    /* Some of the piece is culled, so its author took care over the winding. */
    bool culled;
} vao_mesh_piece;

/* 1 if it encloses a volume and faces out of it, -1 if it faces into it, and else 0. */
int vao_piece_side(const vao_mesh_piece *piece);

/* In a triangle's marks, bit k tells that no other triangle has the edge opposite corner k. */
enum { VAO_REVERSED = 1 << 3 };

typedef struct {
    size_t count;
    bool any_reversed;
    /* There are `count` pieces, and then one that sums them all. */
    vao_mesh_piece *pieces;
    uint32_t *numbers;    /* one per triangle: its piece */
    uint8_t *marks;       /* one per triangle */
    vao_groups triangles; /* by piece */
} vao_pieces;

/* `sites` are those that `vao_weld_mesh` gives. */
bool vao_find_pieces(vao_task *task, const vao_mesh *mesh, const uint32_t *sites,
                     vao_pieces *found);

/* The triangles of a piece. The count of pieces stands for the whole mesh. */
static inline vao_members vao_piece_triangles(const vao_pieces *pieces, uint32_t number) {
    const vao_groups *groups = &pieces->triangles;
    return number < pieces->count
               ? vao_members_of(groups, number)
               : (vao_members){groups->members, groups->members + groups->starts[number]};
}

#endif
