/* One depth capture on the CPU. It holds both views of an axis, in texels from the frame's centre.
 *
 * Only texels that some point will read are cleared and filled. A model of few vertices therefore
 * costs little at any resolution. What the other texels hold means nothing.
 */
#ifndef VAO_RASTER_CAPTURE_H
#define VAO_RASTER_CAPTURE_H

#include "base/task.h"
#include "capture_plan.h"

enum { VAO_BLOCK = 4, VAO_MOST_FRAGMENTS = 2048, VAO_MOST_BLOCK_ROWS = 1024 };

/* Texels are stored in upright strips, so that a patch of surface stays within a few memory pages.
 */
enum { VAO_STRIP_BITS = 3, VAO_STRIP = 1 << VAO_STRIP_BITS };
#define VAO_TEXEL(column, row, stride)                                                             \
    (((column) >> VAO_STRIP_BITS) * (stride) + ((row) << VAO_STRIP_BITS) +                         \
     ((column) & (VAO_STRIP - 1)))

/* The second layer of depth peeling. It is the nearest surface whose family differs from that of
 * the very nearest, so that a level of detail can look past its siblings. */
typedef struct {
    float family; /* the family of the very nearest surface */
    float height;
} vao_peeled_depth;

typedef struct {
    uint32_t resolution;
    uint32_t stride;        /* texels from one strip to the next */
    uint32_t blocks, words; /* blocks, and words of their bits, in a row */

    float (*heights)[2];           /* one per texel: toward the upper eye, and toward the lower */
    vao_peeled_depth (*peeled)[2]; /* the same, where families matter */

    bool all_requested;
    uint64_t requested_rows[VAO_MOST_BLOCK_ROWS / 64]; /* one bit per row of blocks */
    uint64_t *requested_blocks;                        /* one bit per block */
    uint16_t *requested_texels; /* one per block, and one bit per texel of it */

    /* Fragments queue up, so that finding them takes no branch on any one triangle. */
    size_t fragment_count;
    uint32_t fragment_texels[VAO_MOST_FRAGMENTS + VAO_PACK];
    float fragment_heights[VAO_MOST_FRAGMENTS + VAO_PACK];
} vao_capture;

size_t vao_capture_bytes(uint32_t resolution, bool families);
vao_capture *vao_capture_new(vao_task *task, uint32_t resolution, bool families);

/* Starts a capture that fills every texel, or only those that are then requested. */
void vao_capture_reset(vao_capture *capture, bool all_requested);
void vao_capture_request(vao_capture *capture, const float x[VAO_PACK], const float y[VAO_PACK]);

/* Draws the queued fragments, which are all of one family. */
void vao_capture_flush(vao_capture *capture, float family);

#endif
