/* Every tuned constant of Add Detail, with what it trades.
 *
 * An error here is a squared difference in shade times an area. A price is the error that one more
 * triangle must remove. None is a length in world units.
 */
#ifndef VAO_REFINE_TUNING_H
#define VAO_REFINE_TUNING_H

/* Prices --------------------------------------------------------------------------------------- */

/* The lowest price, in squared reaches. For AUTO it is where close views stopped getting better; a
 * budget may go on until the gain is far too small to see. */
#define VAO_AUTO_PRICE 4e-6F
#define VAO_LEAST_PRICE 2e-8F
/* The price falls by this factor from round to round. Time against the judged error. */
#define VAO_PRICE_STEP 0.55F
/* A vertex is taken out if that loses less than this share of its price. Near 1, the same vertices
 * come and go. */
#define VAO_REMOVAL_SHARE 0.7F
/* The share of a triangle's error that counts toward splitting it, since one split seldom reaches a
 * small shadow on a large face. Such shadows against the judged error. */
#define VAO_FORESIGHT 0.08F
/* What a thin triangle costs on top, in prices, for each factor of e in its thinness. Streaks in
 * the shade against the judged error. */
#define VAO_SHAPE_COST 0.3F
/* The error that a cut along a contact is taken to remove, over its length times the width of its
 * shadow. Even contact shadows against the judged error on a small budget. */
#define VAO_CONTACT_WORTH 1e-3F
/* The same for a wall with no thickness is this many times more, since light would leak under it.
 */
#define VAO_PARTING_WORTH 30.0F

/* Contacts, in reaches ------------------------------------------------------------------------- */

/* They are looked for on triangles of this area, and at this height, which passes over a prop that
 * floats by a hair. Time against the contacts on small faces. */
#define VAO_CONTACT_AREA 0.05F
#define VAO_CONTACT_LIFT 0.004F
/* Shorter ones, such as the sides of a barrel, are followed well enough without a cut. */
#define VAO_SHORTEST_CONTACT 0.15F

/* Shapes --------------------------------------------------------------------------------------- */

/* A triangle's least height over its longest edge: 2.3 degrees. Where the source triangle is thin
 * already, the limit is this share of its own, or a long strip could never be cut across. */
#define VAO_LEAST_ASPECT 0.04F
#define VAO_SOURCE_ASPECT_SHARE 0.3F
/* No new edge is shorter than this share of the reach. */
#define VAO_SHORTEST_EDGE 0.004F

/* Samples -------------------------------------------------------------------------------------- */

/* The least samples on a new triangle at DRAFT, NORMAL and HIGH. Mottling against time. */
#define VAO_DETAIL_SAMPLES                                                                         \
    {[VAO_QUALITY_DRAFT] = 6, [VAO_QUALITY_NORMAL] = 11, [VAO_QUALITY_HIGH] = 56}
/* A triangle is judged by enough samples that their noise is this share of the price, and by no
 * more than this many times the least. The judged error against time. */
#define VAO_NOISE_IN_PRICES 0.05F
#define VAO_MOST_SAMPLES_FACTOR 3
/* A large triangle may have more: this many times the least for each squared reach, up to the
 * second factor. Bands on long walls, which few samples cannot tell from noise, against time. */
#define VAO_SAMPLES_BY_AREA 40
#define VAO_MOST_SAMPLES_BY_AREA 36
/* This share of what is taken for noise may be error, which only a trial can tell. Facets round a
 * plain box, where the rays do better than that, against time. */
#define VAO_DOUBT 0.2F
/* A sample that is exposed less than this has no say in where triangles go. */
#define VAO_LEAST_EXPOSURE 0.01F
/* No new vertex is nearer to a buried sample than to any exposed one by this share of the reach.
 * Wasted vertices against the judged error of props. */
#define VAO_BURIED_RIM 0.2F
/* The stiffness of an edge, as a share of its triangle's weight: just enough to settle a corner
 * that few samples reach. */
#define VAO_SETTLING_STIFFNESS 2e-4F

#endif
