#include "grouping.h"

bool vao_group_by_key(vao_task *task, const uint32_t *keys, size_t count, size_t key_count,
                      vao_groups *groups) {
    uint32_t *starts = groups->starts = VAO_ZEROS(task, uint32_t, key_count + 2);
    uint32_t *members = groups->members = VAO_NEW(task, uint32_t, count);
    if (!starts || !members) {
        return false;
    }
    /* Each key is counted two places up, so that filling moves each start down into place. */
    for (size_t item = 0; item < count; item++) {
        starts[keys[item] + 2]++;
    }
    for (size_t key = 2; key <= key_count; key++) {
        starts[key] += starts[key - 1];
    }
    for (size_t item = 0; item < count; item++) {
        members[starts[keys[item] + 1]++] = (uint32_t)item;
    }
    return vao_task_continues(task);
}

void vao_groups_free(vao_task *task, vao_groups *groups) {
    vao_free(task, groups->starts);
    vao_free(task, groups->members);
}

uint32_t *vao_sets_new(vao_task *task, size_t count) {
    uint32_t *sets = VAO_NEW(task, uint32_t, count);
    for (size_t item = 0; sets && item < count; item++) {
        sets[item] = (uint32_t)item;
    }
    return sets;
}

size_t vao_sets_number(uint32_t *sets, size_t count) {
    uint32_t next = 0;
    for (size_t item = 0; item < count; item++) {
        sets[item] = sets[item] == item ? next++ : sets[sets[item]];
    }
    return next;
}
