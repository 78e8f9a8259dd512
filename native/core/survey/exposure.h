/* The one estimate of what can be seen.
 *
 * A lookout casts endless fans from spots that are spread by area over one side of a piece. A
 * viewer can be where its rays end on the sky or on the sides that other pieces show, and cannot be
 * where they end on backs. The sides that are shown start as the winding has them, and each verdict
 * changes what the next round of lookouts sees, so exposure spreads from piece to piece.
 */
#ifndef VAO_EXPOSURE_H
#define VAO_EXPOSURE_H

#include "probing.h"

/* What the survey has found out about a piece. */
typedef struct vao_verdict {
    int8_t side;          /* that of `vao_piece_side` */
    bool turned;          /* it shows its back */
    bool card;            /* it stands free, and shows both its sides */
    bool settled;         /* no further round need look at it */
    bool sealed;          /* it is a hollow with no way in, and so no room of a level */
    bool is_no_room;      /* it has no floor, and stands among things itself */
    bool turning;         /* it is about to be turned, unless it is occupied */
    atomic_bool occupied; /* furniture or a lamp stands in it */
} vao_verdict;

/* 1 for a solid, -1 for a hollow, and 0 for what is open, by the side that the piece shows. */
static inline int vao_shown_side(const vao_verdict *verdict) {
    return verdict->turned ? -verdict->side : verdict->side;
}

/* A piece of a part. The count of the mesh's pieces stands for the whole mesh. */
typedef struct {
    const vao_part *part;
    uint32_t number;
} vao_part_piece;

/* What a lookout has seen. Each number is a sum over the fans of a fraction of the rays, and a ray
 * that ends on the lookout's own piece is neither a front nor a back. */
typedef struct {
    float fans;
    float sky, below;   /* escape upward, and downward */
    float fronts;       /* end on a side that is shown */
    float wound_fronts; /* the same, where that side is no floor or card, and has not been turned */
    float backs;        /* end on a side that is not shown */
    float solid_backs;  /* the same, inside a solid */
    float floors;       /* end on a level surface from above */
    float leaks;        /* leave the piece's box, or would through glass */
    float windows;      /* the same, upward */
    float far;          /* go farther than the lookout's distance */
    /* These two are also multiplied by each fan's `vao_exposure`. */
    float exposed; /* do anything but escape downward */
    float open;    /* go far */
    /* The closed piece whose inside the rays meet most, by their length, and how far it leads. */
    vao_part_piece container;
    float lead;
    float contained; /* the fans that see the inside of any closed piece */
    float lengths;   /* the rays that do, each times its length */
} vao_view;

typedef struct {
    const vao_tracer *tracer;
    const vao_surface_rays *rays;
    vao_part_piece piece;
    vao_region region;
    float distance;
    bool sees_itself; /* its own piece counts as any other does */
    bool is_local;    /* a part that is out of the reach of its own has no backs */
} vao_lookout;

vao_lookout vao_lookout_on(const vao_tracer *tracer, const vao_surface_rays *rays,
                           vao_part_piece piece);

/* Adds a fan to the view from the side that the piece shows, or from its `back`, and returns the
 * normal there. No fan depends on how a triangle is wound. */
vec3 vao_look_out(const vao_lookout *lookout, bool back, vao_view *view);

/* Adds a fan from anywhere. Only the lookout's tracer and part need be set. */
void vao_add_to_view(const vao_lookout *lookout, const vao_fan *fan, vao_view *view);

/* How well a spot can be seen, from the fraction of its rays that end on backs. It falls smoothly,
 * since a one-sided wall shows its back to open spots too. */
static inline float vao_exposure(float backs) {
    return square(square(1 - backs));
}

#endif
