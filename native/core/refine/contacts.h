/* Where a wall or a prop stands on a face, an edge along its foot gives a sharp shadow. */
#ifndef VAO_REFINE_CONTACTS_H
#define VAO_REFINE_CONTACTS_H

#include "refiner.h"

/* A straight line within one patch. */
typedef struct {
    vec3 ends[2];
    uint32_t home; /* the source triangle that the first end lies on */
    float worth;   /* the error that a cut is taken to remove */
    bool parts;    /* both its sides show, as beside a wall with no thickness */
    uint8_t tries;
} vao_contact;

typedef struct {
    vao_contact *lines; /* the worthiest first */
    size_t count;
} vao_contacts;

bool vao_find_contacts(vao_refiner *refiner, vao_contacts *contacts);

/* cuts.c. Cuts along those that are worth the present price. */
bool vao_cut_contacts(vao_refiner *refiner, const vao_contacts *contacts);

#endif
