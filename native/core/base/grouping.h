/* Two ways to gather items that belong together. */
#ifndef VAO_GROUPING_H
#define VAO_GROUPING_H

#include "task.h"

/* The items with key k, in rising order, are members[starts[k]] up to members[starts[k + 1]]. */
typedef struct {
    uint32_t *starts, *members;
} vao_groups;

typedef struct {
    const uint32_t *first, *end;
} vao_members;

static inline vao_members vao_members_of(const vao_groups *groups, size_t key) {
    return (vao_members){groups->members + groups->starts[key],
                         groups->members + groups->starts[key + 1]};
}

static inline uint32_t vao_member_count(vao_members members) {
    return (uint32_t)(members.end - members.first);
}

bool vao_group_by_key(vao_task *task, const uint32_t *keys, size_t count, size_t key_count,
                      vao_groups *groups);
void vao_groups_free(vao_task *task, vao_groups *groups);

/* Disjoint sets, each led by its lowest item. Every item starts alone. */
uint32_t *vao_sets_new(vao_task *task, size_t count);

static inline uint32_t vao_sets_leader(uint32_t *sets, uint32_t item) {
    while (sets[item] != item) {
        sets[item] = sets[sets[item]];
        item = sets[item];
    }
    return item;
}

static inline void vao_sets_join(uint32_t *sets, uint32_t a, uint32_t b) {
    a = vao_sets_leader(sets, a);
    b = vao_sets_leader(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
}

/* Replaces each entry by the number of its set, counted from 0 in order. Returns the count. */
size_t vao_sets_number(uint32_t *sets, size_t count);

#endif
