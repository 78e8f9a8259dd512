#include "world.h"

/* In means over the sphere. Higher leaves more noise to the rays that escape, and lower takes more
 * shadow rays from the lamps. */
#define CEILING 4

static double row_edge(const vao_world *world, double row) {
    return VAO_PI * (row / world->height - 0.5);
}

static double texel_solid_angle(const vao_world *world, size_t row) {
    return 2 * VAO_PI / world->width *
           (sin(row_edge(world, (double)row + 1)) - sin(row_edge(world, (double)row)));
}

vao_world vao_world_of(const vao_color *image) {
    static const float black[3] = {0};
    if (!image->image) {
        return (vao_world){black, 1, 1, 0};
    }
    vao_world world = {image->image, image->width, image->height, 0};
    double total = 0;
    for (size_t row = 0; row < world.height; row++) {
        double sum = 0;
        for (size_t column = 0; column < world.width; column++) {
            sum += brightness(vao_vector_at(world.image, row * world.width + column));
        }
        total += sum * texel_solid_angle(&world, row);
    }
    world.ceiling = (float)(CEILING * total / (4 * VAO_PI));
    return world;
}

static vec3 even_part(const vao_world *world, size_t texel) {
    vec3 radiance = vao_vector_at(world->image, texel);
    return vao_texel_stands_out(world, texel)
               ? scaled(radiance, world->ceiling / brightness(radiance))
               : radiance;
}

size_t vao_texel_toward(uint32_t width, uint32_t height, vec3 direction) {
    size_t column = 0;
    size_t row = 0;
    if (width > 1) {
        double turn = 0.5 - atan2((double)direction.y, (double)direction.x) / (2 * VAO_PI);
        column = (size_t)(clamp01((float)turn) * (float)width);
    }
    if (height > 1) {
        double rise = 0.5 + asin((double)lesser(greater(direction.z, -1), 1)) / VAO_PI;
        row = (size_t)(clamp01((float)rise) * (float)height);
    }
    return fewer(row, height - 1) * width + fewer(column, width - 1);
}

vec3 vao_even_sky(const vao_world *world, vec3 direction) {
    return even_part(world, vao_texel_toward(world->width, world->height, direction));
}

vao_sky_patch vao_sky_patch_of(const vao_world *world, size_t texel) {
    size_t row = texel / world->width;
    double elevation = row_edge(world, (double)row + 0.5);
    double azimuth = 2 * VAO_PI * (0.5 - ((double)(texel % world->width) + 0.5) / world->width);
    return (vao_sky_patch){{(float)(cos(azimuth) * cos(elevation)),
                            (float)(sin(azimuth) * cos(elevation)), (float)sin(elevation)},
                           subtract(vao_vector_at(world->image, texel), even_part(world, texel)),
                           (float)texel_solid_angle(world, row)};
}
