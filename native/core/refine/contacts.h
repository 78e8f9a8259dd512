/* A contact is a line where a wall or a prop stands on a face. Edges along it give a sharp
 * shadow. */
#ifndef VAO_REFINE_CONTACTS_H
#define VAO_REFINE_CONTACTS_H

#include "refiner.h"

/* Each contact is straight, and lies within one patch. */
typedef struct {
    vec3 ends[2];
    uint32_t home; /* the source triangle that the first end lies on */
    float worth;   /* the error that a cut is taken to remove */
    bool parting;  /* both its sides show, as beside a wall with no thickness */
    bool is_cut;
    uint8_t tries;
} vao_contact;

typedef struct {
    vao_contact *lines; /* the worthiest first */
    size_t count;
} vao_contacts;

/* Returns whether a spot in the plane of a source triangle lies outside all solids. The samples
 * cannot tell, since those behind a one-sided wall pass for buried. */
bool vao_is_open_at(const vao_refiner *refiner, uint32_t triangle, vec3 spot);

bool vao_find_contacts(vao_refiner *refiner, vao_contacts *contacts);

/* cuts.c. Cuts along the contacts that are worth their triangles at the present price. */
bool vao_cut_contacts(vao_refiner *refiner, const vao_contacts *contacts);

/* Completes the cuts under walls with no thickness that have got stuck, whatever shapes that takes.
 * A pinned neighbour has two values where such a wall crosses the border, and both must be met. */
bool vao_finish_partings(vao_refiner *refiner, const vao_contacts *contacts);

#endif
