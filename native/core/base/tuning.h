/* The tuned constants of method SURFACE, with what each trades.
 *
 * Each was chosen by changing it alone, and looking at three things: the judged error and the time
 * over the benchmark's models, the closed forms of tests/binding, and close views of the bakes.
 * None is a length in world units.
 */
#ifndef VAO_TUNING_H
#define VAO_TUNING_H

/* How many samples ----------------------------------------------------------------------------- */

/* Samples for each triangle at DRAFT, NORMAL and HIGH. Noise against time; the least that kept a
 * fine floor free of mottling, and the dense models within the judge's limits. */
#define VAO_TRIANGLE_SAMPLES {2.5F, 4.4F, 56}
/* The share of those that goes by a triangle's unknowns and not by its size. The error by area
 * against the noise on small details, which shows in close views. */
#define VAO_SHARE_BY_UNKNOWNS 0.3F
/* Further samples for a triangle whose sides are as long as the part's scale. A coarse face has
 * much shade to average, and few neighbours to help. Noise on walls and floors against time. */
#define VAO_EXTENT_SAMPLES {8, 16, 500}
/* That scale is the reach, or this share of the part's diagonal if that is less. Noise on a prop
 * against the time of a level that is full of them. */
#define VAO_DETAIL_SHARE 0.25F
/* A part counts as at most this many such triangles, and a tenth of its own. It bounds the time of
 * a short reach on a terrain. */
#define VAO_MOST_EXTENT 1500
/* A part's triangles that are in doubt share at least this many samples, up to this many times the
 * usual for each. Noise on small props against the time of models with many parts. */
#define VAO_PART_SAMPLES {2000, 8000, 100000}
#define VAO_MOST_RAISE 2.4F
/* A large triangle may go past that: by this many for each sample that its size has earned it, out
 * of this share of the part's. A lopsided wall against the time of a blockout. */
#define VAO_RAISE_BY_SIZE 12
#define VAO_SHARE_FOR_LARGE 0.4F
/* The part's samples grow for a part that is over this many reaches wide, as one that is baked
 * alone is, up to this factor. They shrink for one that is under a reach. The same trade. */
#define VAO_PROMINENT_SIZE 7
#define VAO_MOST_PROMINENCE 2
/* The share of the samples that is traced first, to see where the rest should go. Less wastes fewer
 * on open surface, and misses more small shadows. */
#define VAO_PILOT_SHARE 0.3F
/* A triangle's samples grow with the root of a variance: these shares of the variances over its
 * rays and over its surface, and a least one. By the judged error for the time. */
#define VAO_BY_DIRECTIONS 2.0F
#define VAO_BY_PLACES 12.0F
#define VAO_LEAST_VARIANCE 0.03F
/* The cap on that root, which bounds the rays before any is traced. */
#define VAO_MOST_SPREAD 3.0F
/* The share of its samples that a triangle keeps if all round it is buried. Time against the noise
 * of what seldom shows. */
#define VAO_BURIED_INTEREST 0.3F

/* Buried surface ------------------------------------------------------------------------------- */

/* The weight of a wholly buried sample. Above 0, so that hidden faces get values; any more darkens
 * the exposed tip of a mostly buried face. */
#define VAO_BURIED_WEIGHT 1e-4F
/* A triangle with more than this area, in squared reaches, may lie both in the open and so deep in
 * a solid that no back face is within reach. So all its samples look farther, which takes time. */
#define VAO_LARGE_AREA 0.5F
/* So do those with a back face within this many of their triangle's longest edges, unless this many
 * of a fan's rays show burial already. Time against the judged error of layered armour. */
#define VAO_STRADDLE 3.0F
#define VAO_PLAINLY_BURIED 8
/* Back faces may be a roof if the lowest is at least this share as high as the highest. More spares
 * the rays that ask, and takes a steep roof for a solid. */
#define VAO_ROOF_EVENNESS 0.3F
/* A triangle that seems wholly buried is also tried at its corners, if it is longer than this share
 * of the part's scale. Time against the size of the tip that can come out dark. */
#define VAO_TIP_LENGTH 0.25F
/* A measure that needs no rays casts them to find burial, but only from a triangle with an edge of
 * this many reaches. On a smaller one the values are nearly linear, so no weight changes the fit.
 */
#define VAO_COARSE_EDGE 0.6F
/* Piece by piece, this many bright samples vote on whether they are indoors. One in the open
 * outweighs several that are not: dark blotches on a car against a crate sunk into a room's floor.
 */
#define VAO_INDOOR_VOTERS 32
#define VAO_OUTDOOR_VOTE 8

/* Toon outline shells -------------------------------------------------------------------------- */

/* A shell lies within this fraction of its diagonal from the model that it wraps. */
#define VAO_SHELL_GAP 0.06F
/* This fraction of the rays from a shell must find the model there. */
#define VAO_SHELL_AGREEMENT 0.65F
/* A shell is no flatter than this, since the floor and the walls of a wide hall wrap nothing. */
#define VAO_SHELL_FLATNESS 0.7

/* The fit -------------------------------------------------------------------------------------- */

/* The variance of well-spread rays, as a share of that of random ones. It scales all that the fit
 * takes for noise: mottling against blur. */
#define VAO_RAY_VARIANCE 0.25F
/* The stiffness of an edge, as a share of its triangle's weight. A twelfth would blur as much as
 * averaging does; a little keeps a face with one exposed corner level. */
#define VAO_EDGE_STIFFNESS 0.001F
/* More, by the noise over the squared step along the edge, with this least step. Speckle on small
 * separate faces against their contrast; by the judged error. */
#define VAO_EDGE_STIFFNESS_BY_NOISE 0.15F
#define VAO_EDGE_STEP 0.05F
/* A triangle is a sliver if its shortest edge is under this share of its longest, and that edge
 * grows stiffer down to the second share. Streaks against the shade of edge loops. */
#define VAO_SLIVER 0.1F
#define VAO_THINNEST_SLIVER 0.002F
/* The stiffness against bending where the shade is smooth, on a coarse mesh and a fine one. It
 * averages about 16 * its root in vertices. Mottling against the judged error. */
#define VAO_COARSE_BEND_STIFFNESS 0.5F
#define VAO_FINE_BEND_STIFFNESS 28.0F
/* A mesh is half fine where a triangle's area, in squares of the part's scale, and its fold, as 1
 * less the cosine, sum to this. Mottling on a floor against the contrast of a sculpt. */
#define VAO_FINE 0.001F
/* A bend of this many times the noise is half believed. Mottling against the loss of faint detail.
 */
#define VAO_BEND_IN_NOISE 1.5F
/* The stiffness against bending where a flat face is too coarse for its shade. The fit would bend
 * along whichever edges the face happens to have: slashes against the judged error. */
#define VAO_MISFIT_STIFFNESS 0.4F
/* A polygon gets one gradient if one for each triangle would leave this share of the error, and
 * none of it below 3/4 of that. Symmetry of n-gons against the judged error. */
#define VAO_POLYGON_MISFIT 0.35F
/* The stiffness of a T-junction, as a share of its vertex's weight. More spreads the fine side's
 * shade along rows of staggered faces; less leaves the coarse side to decide alone. */
#define VAO_JUNCTION_STIFFNESS 4.0F
/* Edges shorter than this share of the part's scale are not searched for T-junctions. Time against
 * steps too small to see. */
#define VAO_JUNCTION_LENGTH 0.125F
/* A value may pass the means of the triangles round it by this share of the relief that their own
 * samples show, and by a step that nobody sees. Ringing beside a shadow against the judged error.
 */
#define VAO_OVERSHOOT 1.1F
#define VAO_FAINT_STEP 0.002F
/* With fewer rays than this a triangle's relief is mostly noise, and bounds nothing. */
#define VAO_FEW_RAYS 60
/* A mesh is too coarse for its shade if one triangle is left with this RMS error, and with this
 * much squared error in squared reaches. Needless advice on props against a missed contact shadow.
 */
#define VAO_VISIBLE_ERROR 0.04F
#define VAO_COARSE_ERROR 0.01F
/* The solver's sweeps, and the share of its last step that each takes again. The fewest that left
 * the error on a fine floor unchanged. */
#define VAO_SWEEPS 40
#define VAO_MOMENTUM 0.87F

#endif
