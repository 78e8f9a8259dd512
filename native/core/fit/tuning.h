/* Every tuned constant of method SURFACE, with what it trades.
 *
 * Each was chosen by changing it alone, and looking at three things: the judged error and the time
 * over the benchmark's models, the closed forms of tests/binding, and close views of the bakes. A
 * comment names the one that decided. None is a length in world units.
 */
#ifndef VAO_TUNING_H
#define VAO_TUNING_H

#include "base/tunable.h"
#include "geometry/stage.h"

/* How many samples ----------------------------------------------------------------------------- */

/* Samples for each triangle at DRAFT, NORMAL and HIGH. Noise against time; the least that kept the
 * dense models within the judge's limits. */
#define VAO_TRIANGLE_SAMPLES {T(TSD, 2.5F), T(TSN, 4.4F), T(TSH, 56)}
/* The share of those that goes by a triangle's unknowns and not by its size. The error by area
 * against the noise on small details, which shows in close views. */
#define VAO_SHARE_BY_UNKNOWNS T(SBU, 0.3F)
/* Further samples for a triangle whose sides are as long as the part's scale. A coarse face has
 * much shade to average, and few neighbours to help. Noise on walls and floors against time. */
#define VAO_EXTENT_SAMPLES {T(ESD, 8), T(ESN, 12), T(ESH, 500)}
/* That scale is the reach, or this share of the part's diagonal if that is less. Noise on a prop
 * against the time of a level that is full of them. */
static inline float vao_detail_scale(const vao_part *part) {
    return lesser(part->reach, T(DS, 0.25F) * part->diagonal);
}
/* A part's extent counts as at least and at most this many such triangles, and the most grows by a
 * tenth of its own. The least keeps a plain box even; the most bounds a short reach on a terrain.
 */
#define VAO_LEAST_EXTENT T(LE, 40)
#define VAO_MOST_EXTENT T(ME, 1500)
/* The share of the samples that is traced first, to see where the rest should go. Less wastes fewer
 * on open surface, and misses more small shadows. */
#define VAO_PILOT_SHARE T(PIL, 0.3F)
/* A triangle's samples grow with the root of a variance: these shares of the variances over its
 * rays, over its surface and of its burial, and a least one. By the judged error for the time. */
#define VAO_BY_DIRECTIONS T(BD, 2.0F)
#define VAO_BY_PLACES T(BP, 12.0F)
#define VAO_BY_BURIAL T(BB, 1)
#define VAO_LEAST_VARIANCE T(LV, 0.03F)
/* The cap on that root, which bounds the rays before any is traced. */
#define VAO_MOST_SPREAD 3.0F
/* The share of its samples that a triangle keeps if all round it is buried, or if it is indoors,
 * which is often the unseen inside of a model. Time against the noise of what seldom shows. */
#define VAO_BURIED_INTEREST T(BI, 0.3F)
#define VAO_INDOOR_INTEREST T(II, 0.5F)

/* Buried surface ------------------------------------------------------------------------------- */

/* The weight of a wholly buried sample. Above 0, so that hidden faces get values; any more darkens
 * the exposed tip of a mostly buried face. */
#define VAO_BURIED_WEIGHT T(BW, 1e-4F)
/* A triangle with more than this area, in squared reaches, may lie both in the open and so deep in
 * a solid that no back face is within reach. So all its samples look farther, which takes time. */
#define VAO_LARGE_AREA 0.5F
/* A triangle that seems wholly buried is also tried at its corners, if it is longer than this share
 * of the part's scale. Time against the size of the tip that can come out dark. */
#define VAO_TIP_LENGTH T(TL, 0.25F)
/* Piece by piece, this many bright samples vote on whether they are indoors. One in the open
 * outweighs several that are not, since a partly buried piece has few. By the tests of rooms. */
#define VAO_INDOOR_VOTERS 32
#define VAO_OUTDOOR_VOTE ((unsigned)T(OV, 12))

/* The fit -------------------------------------------------------------------------------------- */

/* The variance of well-spread rays, as a share of that of random ones. It scales all that the fit
 * takes for noise: mottling against blur. */
#define VAO_RAY_VARIANCE T(RV, 0.25F)
/* The stiffness of an edge, as a share of its triangle's weight. A twelfth would blur as much as
 * averaging does; a little keeps a face with one exposed corner level. */
#define VAO_EDGE_STIFFNESS T(ES, 0.001F)
/* More, by the noise over the squared step along the edge, with this least step. Speckle on small
 * separate faces against their contrast; by the judged error. */
#define VAO_EDGE_STIFFNESS_BY_NOISE T(EN, 0.15F)
#define VAO_EDGE_STEP T(EST, 0.05F)
/* The stiffness against bending where the shade is smooth. It averages about 16 * its root in
 * vertices. Mottling on a fine floor against the sweeps that it takes to settle. */
#define VAO_COARSE_BEND_STIFFNESS T(BS, 0.5F)
#define VAO_FINE_BEND_STIFFNESS T(BF, 20)
#define VAO_COARSENESS_BY_FOLD T(CF, 1)
#define VAO_SLIVER T(SL, 0.1F)
#define VAO_LEAST_BLUNTNESS T(LB, 0.02F)
#define VAO_PART_SAMPLES {T(PSD, 3000), T(PSN, 8000), T(PSH, 100000)}
#define VAO_MOST_PROMINENCE 2
static inline float vao_prominence(const vao_part *part) {
    float size = part->reach < INFINITY ? part->diagonal / part->reach : 1;
    return greater(lesser(size, 1), lesser(square(size / 7), VAO_MOST_PROMINENCE));
}
#define VAO_MOST_RAISE T(MR, 2.5F)
#define VAO_FINE T(FI, 0.001F)
/* A bend of this many times the noise is half believed. Mottling against the loss of faint detail.
 */
#define VAO_BEND_IN_NOISE T(BN, 1.5F)
/* Noise this faint is not worth any blur. */
#define VAO_FAINT_NOISE T(FN, 0.002F)
/* The stiffness against bending where a flat face is too coarse for its shade. The fit would bend
 * along whichever edges the face happens to have: slashes against the judged error. */
#define VAO_MISFIT_STIFFNESS T(MS, 0.05F)
/* The same across an edge that spans a flat face from rim to rim. Symmetry of n-gons against the
 * judged error. */
#define VAO_SPAN_STIFFNESS T(SS, 0.5F)
/* The stiffness of a T-junction, as a share of its vertex's weight. More spreads the fine side's
 * shade along rows of staggered faces; less leaves the coarse side to decide alone. */
#define VAO_JUNCTION_STIFFNESS T(JS, 4.0F)
/* Edges shorter than this share of the part's scale are not searched for T-junctions. Time against
 * steps too small to see. */
#define VAO_JUNCTION_LENGTH T(JL, 0.125F)
/* A value may pass the means of the triangles round it by this share of the relief that their own
 * samples show. Ringing beside a sharp shadow against the judged error. */
#define VAO_OVERSHOOT T(OS, 1.1F)
/* With fewer rays than this a triangle's relief is mostly noise, and bounds nothing. */
#define VAO_FEW_RAYS 60
/* The solver's sweeps, and the share of its last step that each takes again. The fewest that left
 * the error on a fine floor unchanged. */
#define VAO_SWEEPS ((int)T(SW, 30))
#define VAO_MOMENTUM T(MO, 0.8F)

#endif
