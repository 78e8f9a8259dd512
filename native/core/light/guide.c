#include "guide.h"

#include "cache.h"
#include "geometry/morton.h"

const vao_guide_cell *vao_guide_cell_at(const vao_guide *guide, const vao_receiver *receiver) {
    if (guide->count == 0) {
        return NULL;
    }
    const vao_guide_cell *cell = &guide->cells[vao_place_of_key(
        guide->keys, guide->count, vao_facing_key(receiver->origin, receiver->facing))];
    return cell->rays > 0 ? cell : NULL;
}

void vao_take_aim(const vao_guide_cell *cell, const vao_receiver *receiver, vao_aim *aim) {
    aim->cell = cell;
    for (uint32_t i = 0; i < cell->count; i++) {
        aim->lobes[i] = vao_lobe_toward(cell->foci[i], receiver->origin);
    }
}

/* The rays are a lattice, shifted by chance, over the foci laid end to end. */
void vao_aim_fan(const vao_aim *aim, const vao_receiver *receiver, uint32_t first, uint32_t bits,
                 vao_fan *fan) {
    const vao_guide_cell *cell = aim->cell;
    vao_open_fan(receiver, fan);
    const uint32_t turn = mix_bits(bits, 0);
    uint32_t lobe = 0;
    float passed = 0;
    for (uint32_t ray = first; ray < cell->rays && ray < first + VAO_FAN; ray++) {
        float place = ((float)ray + fraction(bits)) / (float)cell->rays;
        while (lobe + 1 < cell->count && place >= passed + cell->chances[lobe]) {
            passed += cell->chances[lobe++];
        }
        vec3 direction =
            vao_sample_lobe(&aim->lobes[lobe], clamp01((place - passed) / cell->chances[lobe]),
                            turn + ray * 0x9E3779B9U);
        if (dot(direction, receiver->facing) > 0) {
            vao_set_direction(&fan->directions, (int)(ray - first), direction);
            fan->live |= vao_ray_bits[ray - first];
        }
    }
}

void vao_balance_weights(const vao_aim *aim, const vao_fan *fan, float weights[VAO_FAN]) {
    const vao_guide_cell *cell = aim->cell;
    float aimed[VAO_FAN] = {0};
    for (uint32_t i = 0; i < cell->count; i++) {
        vao_add_lobe_density(&aim->lobes[i], cell->chances[i], &fan->directions, aimed);
    }
    const float ratio = (float)VAO_PI * (float)cell->rays / VAO_FAN;
    for (int ray = 0; ray < VAO_FAN; ray++) {
        float cosine = greater(dot(vao_direction(&fan->directions, ray), fan->facing), 1e-9F);
        weights[ray] = cosine / (cosine + ratio * aimed[ray]);
    }
}
