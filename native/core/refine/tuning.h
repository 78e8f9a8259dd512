/* These are the tuned constants of Add Detail. Each comment says what is lost by changing it.
 *
 * 1. An error is a squared difference in shade, in the measure's scale round it, times an area.
 * 2. The price is the error that one more triangle must remove.
 * 3. Lengths are multiples of a part's scale, which is its reach, or its diagonal if that is less.
 *    Areas are multiples of the square of that. Nothing is in world units.
 * 4. The surface error is the RMS difference from the true shade, over all that is exposed.
 */
#ifndef VAO_REFINE_TUNING_H
#define VAO_REFINE_TUNING_H

/* Prices --------------------------------------------------------------------------------------- */

/* The price never falls below these. With AUTO, close views stopped getting better at the first. A
 * budget may go on to the second, where the gain is far too small to see. */
#define VAO_AUTO_PRICE 4e-6F
#define VAO_LEAST_PRICE 2e-8F
/* This takes the place of the first for light, whose errors count only by their prominence. */
#define VAO_AUTO_LIGHT_PRICE 1.7e-6F
/* The price falls by this factor each round. A lower one is faster, with more surface error. */
#define VAO_PRICE_STEP 0.55F
/* An added vertex is removed if that loses less than this fraction of the price for each triangle.
 * Near 1, the same vertices would come and go. */
#define VAO_REMOVAL_PRICE 0.7F
/* A split is credited with this fraction of its triangles' error, since the first split of a large
 * face seldom reaches a small shadow. A lower one misses such shadows, and a higher one wastes
 * triangles. */
#define VAO_FORESIGHT 0.08F
/* A split that makes needles is taken to cost this many more triangles, which mend them. More
 * leaves streaks along thin triangles, and fewer wastes time on splits that must be taken back. */
#define VAO_MENDING_TRIANGLES 2.0F
/* A thin triangle costs this many prices more for each factor of e in its thinness. A lower cost
 * leaves streaks in the shade, and a higher one more surface error. */
#define VAO_SHAPE_COST 0.3F
/* A needle that a junction has left counts this much thinner, so that a flip or a move mends it
 * even at some cost in error. */
#define VAO_NEEDLE_THINNESS 30.0F
/* A cut along a contact is taken to remove this much error for each unit of its shadow's area. More
 * gives even contact shadows, but leaves less of a small budget for the rest. */
#define VAO_CONTACT_WORTH 1e-3F
/* A cut under a wall with no thickness is worth this many times more, since it stops a leak. */
#define VAO_PARTING_WORTH 30.0F

/* Contacts ------------------------------------------------------------------------------------- */

/* On triangles below this area, only walls with no thickness are looked for. A lower one finds
 * other contacts on small faces, and takes time. The rays run at this height, so that they also hit
 * a prop that floats by a hair. */
#define VAO_CONTACT_AREA 0.05F
#define VAO_CONTACT_LIFT 0.004F
/* A shorter contact, such as a barrel's side, gets no cut. Ordinary splits follow it well. */
#define VAO_SHORTEST_CONTACT 0.15F

/* Shapes --------------------------------------------------------------------------------------- */

/* A new triangle's least height is at least the first fraction of its longest edge, which is an
 * angle of 2.3 degrees. Where the source triangle is thin already, the limit is the second fraction
 * of that triangle's aspect, or a long strip could never be cut across. */
#define VAO_LEAST_ASPECT 0.04F
#define VAO_INHERITED_ASPECT 0.3F
/* A source triangle with less exposure than this is hidden. More allows needles where they show. */
#define VAO_HIDDEN_EXPOSURE 0.2F
/* No new edge is shorter than this. */
#define VAO_SHORTEST_EDGE 0.004F

/* Samples -------------------------------------------------------------------------------------- */

/* A new triangle gets at least this many samples. Fewer are faster, and leave mottling. */
#define VAO_DETAIL_SAMPLES                                                                         \
    {[VAO_QUALITY_DRAFT] = 6, [VAO_QUALITY_NORMAL] = 11, [VAO_QUALITY_HIGH] = 56}
/* A triangle is judged by enough samples that their noise is this fraction of the price, but by no
 * more than this many times the least. More samples lower the surface error, and take time. */
#define VAO_NOISE_IN_PRICES 0.05F
#define VAO_MOST_SAMPLES_FACTOR 3
/* A large triangle may have more: this many times the least for each unit of area, up to the second
 * factor. With fewer, a band on a long wall cannot be told from noise. */
#define VAO_SAMPLES_BY_AREA 40
#define VAO_MOST_SAMPLES_BY_AREA 36
/* This fraction of what is taken for noise may really be error, which only a trial can tell. A
 * lower one is faster, but leaves facets round a plain box, where the rays have less noise than
 * usual. */
#define VAO_DOUBT 0.2F
/* A sample is weighed at a level this fraction of the way from its triangle's mean to its own. More
 * eats into the bright side of a shadow's edge, and less lets light spill onto the dark side. */
#define VAO_TOWARD_SAMPLE 0.25F
/* A sample with less exposure than this counts as buried, and has no say in where triangles go. */
#define VAO_LEAST_EXPOSURE 0.01F
/* A new vertex may be nearer to a buried sample than to any exposed one by at most this length. A
 * longer one wastes vertices, and a shorter one leaves more surface error round props. */
#define VAO_BURIED_RIM 0.2F
/* An edge's stiffness is this fraction of its triangle's weight. That is just enough to settle a
 * corner that few samples reach. */
#define VAO_SETTLING_STIFFNESS 2e-4F

#endif
