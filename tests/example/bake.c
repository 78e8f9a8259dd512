/* Bakes a floor under a ceiling, through the installed library. */
#include <vertex_ao.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const float positions[] = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0};
    const uint32_t corner_vertices[] = {0, 1, 2, 3};
    const uint32_t triangles[] = {0, 1, 2, 0, 2, 3};
    const vao_mesh square = {.vertex_count = 4,
                             .corner_count = 4,
                             .triangle_count = 2,
                             .positions = positions,
                             .corner_vertices = corner_vertices,
                             .triangles = triangles};

    float values[4];
    float exposure[2];
    float errors[2];
    float escape[2];
    const vao_placement placements[] = {
        {.mesh = &square,
         .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
         .baked = true,
         .shading = {values, exposure, errors, escape}},
        /* The same square, ten times as wide and upside down, at a height of 0.5. */
        {.mesh = &square,
         .matrix = {{10, 0, 0, 0}, {0, -10, 0, 0}, {0, 0, -1, 0.5}},
         .casts = VAO_CASTS_EVERYBODY,
         .owner = 1}};
    const vao_scene scene = {&square, placements, 1, 2};

    vao_options options = vao_default_options();
    options.distance = 1;
    vao_job *job = NULL;
    vao_outcome outcome = vao_job_start(&scene, &options, &job);
    if (outcome.status == VAO_OK) {
        outcome = vao_job_wait(job, NULL);
    }
    vao_job_release(job);
    if (outcome.status != VAO_OK) {
        (void)fprintf(stderr, "%s\n", outcome.message);
        return EXIT_FAILURE;
    }

    /* What is left under a ceiling is its height over the distance, squared. */
    printf("Vertex AO %s: %.3f\n", vao_version(), values[0]);
    return fabsf(values[0] - 0.25F) < 0.02F ? EXIT_SUCCESS : EXIT_FAILURE;
}
