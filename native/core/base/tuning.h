/* The tuned constants of the survey, the sampler and the fit.
 *
 * Each was chosen by changing it alone and looking at three things: the error and the time over the
 * benchmark's models, the closed forms of tests/binding, and close views of the bakes. Each comment
 * says what the constant is, and then what a change would gain or lose.
 *
 * None is a length in world units. A "reach" is the length of a part's rays. A part's "detail
 * scale" is the size of the shade that matters on it: see VAO_DETAIL_FRACTION. Differences between
 * values are multiples of the measure's scale, and variances are multiples of its square.
 */
#ifndef VAO_TUNING_H
#define VAO_TUNING_H

/* Angles, as cosines --------------------------------------------------------------------------- */

/* Normals within 1.5 degrees count as equal, because importers round them. */
#define VAO_SAME_NORMAL 0.99966F
/* A fold of up to 20 degrees is gentle, so the corners on its two sides are fitted as one. */
#define VAO_GENTLE_FOLD 0.94F
/* A fold of over 35 degrees is a crease. A cylinder of 12 sides has none, and a chamfer has two. */
#define VAO_CREASE 0.819F
/* A corner's normal that is over 37 degrees from its face's belongs to a sharp edge. */
#define VAO_SHARP_TURN 0.8F
/* A face within 14 degrees of level can be a floor. */
#define VAO_LEVEL 0.97F

/* Flatness: the length of the mean normal, which is 1 for a plane and 0 for a closed surface --- */

/* A sheet that is flatter than this is a plane, but for rounding. */
#define VAO_FLAT_SHEET 0.9999
/* A card that is flatter than this is too shallow to be a cap over something. */
#define VAO_THIN_FLATNESS 0.95
/* An outline shell is no flatter than this, since a wide hall's floor and walls wrap nothing. */
#define VAO_SHELL_FLATNESS 0.7
/* A card is at least this flat, which lets a strand of hair bend by half a turn. */
#define VAO_CARD_FLATNESS 0.62
/* A surface that is less flat than this is closed enough for its volume to tell its outside. */
#define VAO_CLOSED_FLATNESS 0.45

/* Outlines and decals -------------------------------------------------------------------------- */

/* An outline shell lies within this fraction of its diagonal from the model that it wraps. */
#define VAO_SHELL_GAP 0.06F
/* This fraction of the rays from a shell must find the model within that gap. */
#define VAO_SHELL_AGREEMENT 0.65F
/* A decal's normal has at least this cosine with the surface's. Its gap is less than the second
 * number of the surface's scale, and the third of its own triangle's longest edge. */
#define VAO_DECAL_COSINE 0.94F
#define VAO_DECAL_GAP 0.025F
#define VAO_DECAL_GAP_BY_SIZE 0.1F

/* The automatic distance ----------------------------------------------------------------------- */

/* It is this fraction of the diagonal of what is baked, or less in rooms. */
#define VAO_AUTOMATIC_DISTANCE 0.1
/* Two groups of equal weight are apart if the gap is this many times the size of one. A lighter
 * group is a stray at a smaller gap, in proportion. */
#define VAO_WIDE_GAP 2.0
/* A level sheet and a low piece of ground are no higher than these fractions of their widths. */
#define VAO_SHEET_HEIGHT 1e-3
#define VAO_GROUND_HEIGHT 0.15
/* A backdrop is at least this many times as large as what it sets off. A room can be mistaken for a
 * sky box, and a base for the ground, so those need more. */
#define VAO_DOME_SIZE 2.5
#define VAO_GROUND_SIZE 3.0
#define VAO_SKY_BOX_SIZE 12.0
/* Of a fan's 16 rays from a room's floor, this many may be blocked. */
#define VAO_MOST_BLOCKED 5
/* The floors get the first number of spots and four for each triangle, up to the second. */
#define VAO_LEAST_FLOOR_SPOTS 512
#define VAO_MOST_FLOOR_SPOTS 3072
/* Of 16 level rays, the first number meet walls in a room, and the second in a well enclosed one.
 */
#define VAO_LEAST_WALLS 11
#define VAO_ENCLOSING_WALLS 14
/* Where the median wall is nearer than the first number of headrooms, the space is a shaft. Where
 * the enclosing walls are farther than the second, it may be a slit between two plates. */
#define VAO_SHAFT_WIDTH 0.5F
#define VAO_SLIT_WIDTH 8.0F
/* In the same terms, a crawl space is wider than this, and far lower than what stands on it. */
#define VAO_CRAWL_WIDTH 20.0F
/* Roofed spaces without walls count if they fill this fraction of the box, as a car park's do. */
#define VAO_OPEN_VOLUME 0.4F
/* A space is a gap or a shelf if it is lower than the first fraction of the diagonal, or than the
 * second of the usual room. */
#define VAO_LEAST_HEADROOM 0.002F
#define VAO_SHELF_HEIGHT 0.15F
/* Rooms count if they fill the first fraction of the box for each diagonal of its height, or if the
 * well enclosed ones are as long as the second fraction of its diagonal. Less lets a small hollow
 * shorten a prop's distance, and more blacks out a house among towers. */
#define VAO_LEAST_VOLUME 0.03F
#define VAO_LEAST_ENCLOSED 0.015F
/* One lucky spot can stand for a wide floor, so it takes more than this many to show such rooms. */
#define VAO_LEAST_ENCLOSED_SPOTS 1.5F

/* What can be seen. Fractions are of the rays of a view: see survey/exposure.h ----------------- */

/* A view has at least this many fans, and one more for each 8 triangles. A speck of a piece
 * has fewer: the second number for each of its part's diagonals. */
#define VAO_LEAST_FANS 8
#define VAO_FANS_BY_SIZE 400
/* A side that is less exposed than the first cannot be seen, and one that is more exposed than the
 * second plainly can. Closer together, they turn more flipped panels, and risk a right one. */
#define VAO_UNSEEN 0.01F
#define VAO_PLAINLY_SEEN 0.3F
/* Evidence counts where it outweighs that against it by this factor. */
#define VAO_MAJORITY 4
/* So many rays go astray through the cracks and the junk in a solid. */
#define VAO_STRAY_RAYS 0.05F
/* A missing bottom lets out this many times the rays that its area would. */
#define VAO_BOTTOM_LEAKS 1.1F
/* A hollow is a cavity if this fraction of the rays from its back end inside a solid. */
#define VAO_CAVITY 0.9F
/* A piece is watertight if its rim, squared, is less than this fraction of its area. */
#define VAO_WATERTIGHT 0.01
/* A hollow with any window is a room if this fraction of its rays end on a floor. A cube has a
 * sixth. Less takes a flipped prop with a hole in it for a room. */
#define VAO_LEAST_FLOOR 0.1F
/* A hollow without a floor is a solid, whatever is in it, if this fraction of the rays from its
 * back end on the walls and things of a room, or inside them. */
#define VAO_AMONG_THINGS 0.15F
/* A rug has at least this fraction of the area of its room. */
#define VAO_LEAST_RUG 0.005
/* Up to this many fans look for a window. They find one that is 0.3% of the room's surface. */
#define VAO_WINDOW_FANS 384
/* A space is more than a gap beside a piece if it is this fraction of the piece's diagonal. */
#define VAO_ROOMY 0.1F
/* It takes this many closed pieces that are inside out to show that a whole model is flipped, and
 * they share this many fans. */
#define VAO_LEAST_WITNESSES 3
#define VAO_WITNESS_FANS 512

/* Cards ---------------------------------------------------------------------------------------- */

/* Fewer free sheets in a mesh than this are walls, roofs and the like. */
#define VAO_LEAST_CARDS 6
/* Fewer than this opaque sheets that stand upright on a floor are partitions, and stay as wound. */
#define VAO_LEAST_UPRIGHT_CARDS 32
/* An opaque card has at most this fraction of its mesh's area. */
#define VAO_LARGEST_CARD 0.3
/* These are lengths, in square roots of a sheet's area: the width and the height of the path that
 * must lead round its edge, and how far a wall may stick out past one that it meets. */
#define VAO_CARD_CLEARANCE 0.1F
#define VAO_CARD_THICKNESS 0.001F
#define VAO_WALL_OVERLAP 0.15F
/* A ray to the sky counts this much more for its side, since viewers stand above things. More makes
 * a leaf whose sides nearly tie change more when it is rewound. */
#define VAO_CARD_SKY 0.05F
/* A card's sides get fans until the squared lead of one passes the first number for each fan, or
 * until they have the second, or the third for each reach of its diagonal. More makes near ties
 * fall alike more often, and slows foliage. */
#define VAO_CARD_LEAD 0.7F
#define VAO_MOST_CARD_FANS 32
#define VAO_CARD_FANS_BY_SIZE 60

/* How many samples: see surface/budget.c ------------------------------------------------------- */

/* These times the samples of quality NORMAL are those of DRAFT and HIGH. */
#define VAO_DRAFT_EFFORT 0.25F
#define VAO_HIGH_EFFORT 16
/* A part earns the first number for each triangle and the second for each patch, which is as wide
 * as the detail scale. They are shared out by size. More lowers the error by area. */
#define VAO_TRIANGLE_SAMPLES 4.0F
#define VAO_PATCH_SAMPLES 24
/* A part counts as at most this many patches, plus a tenth of its triangles. That bounds the time
 * for a terrain with a short reach. */
#define VAO_MOST_PATCHES 1500
/* The detail scale is the reach, or this fraction of the part's diagonal if that is less. A smaller
 * one lowers the noise on a prop, and slows a level that is full of props. */
#define VAO_DETAIL_FRACTION 0.25F
/* Each unknown gets this many. More lowers the noise on small details in close views. */
#define VAO_UNKNOWN_SAMPLES 0.8F
/* A part that is four reaches wide shares out the first number among the triangles that the pilot
 * round leaves in doubt. None gets more of that than the second, plus the third for each patch of
 * its area, up to the fourth as a fraction of its share. More lowers the noise on props and plain
 * walls, and slows models with many parts. */
#define VAO_PART_SAMPLES 6000
#define VAO_MOST_RAISE 16
#define VAO_RAISE_BY_PATCH 300
#define VAO_FRACTION_FOR_LARGE 0.7F
/* The pilot round traces this fraction of the samples, to see where the rest should go. Less wastes
 * fewer on open surface, and misses more small shadows. */
#define VAO_PILOT_FRACTION 0.2F
/* A triangle's samples grow with its "spread", which is the root of a sum: the variance over its
 * rays times the first number, the variance over its surface times the second, and the third. These
 * gave the least error for the time. */
#define VAO_BY_DIRECTIONS 2.0F
#define VAO_BY_PLACES 22.0F
#define VAO_LEAST_VARIANCE 0.012F
/* The spread is capped at this, so that a bake's rays can be bounded before any is traced. */
#define VAO_MOST_SPREAD 3.0F
/* A triangle keeps this fraction of its samples if all round it is buried. Less saves time, and
 * leaves more noise on what seldom shows. */
#define VAO_BURIED_INTEREST 0.3F

/* A triangle on the edge of a sharp shadow gets up to the first number of samples, or the second
 * for each squared reach of its area, but at most the third times what it has. It gets fewer if its
 * contrast is below the fourth. More steadies the rim of a patch of sun, and takes time. */
#define VAO_EDGE_SAMPLES 1200
#define VAO_EDGE_SAMPLES_BY_AREA 8000
#define VAO_MOST_EDGE_GROWTH 128
#define VAO_EDGE_CONTRAST 0.3F

/* Buried surface, which lies inside a solid and so sees back faces ----------------------------- */

/* A wholly buried sample has this weight in the fit. It is above 0 so that hidden faces get values,
 * and any more would darken the exposed tip of a mostly buried face. */
#define VAO_BURIED_WEIGHT 1e-4F
/* A sample whose value will not show has this weight. More lets light into the rim of a shadow. */
#define VAO_MOOT_WEIGHT 0.01F
/* A triangle with more than this area, in squared reaches, may lie both in the open and so deep in
 * a solid that no back face is within reach. So all its samples look farther, which takes time. */
#define VAO_LARGE_AREA 0.5F
/* A sample also looks farther if it sees a back face within the first number times its triangle's
 * longest edge, unless the second number of its rays show burial already. Looking more often lowers
 * the error on layered armour, and takes time. */
#define VAO_STRADDLE 6.0F
#define VAO_PLAINLY_BURIED 11
/* Back faces may be a one-sided roof if the lowest is at least this fraction as high as the
 * highest. More saves the rays that would settle it, and takes a steep roof for a solid. */
#define VAO_ROOF_EVENNESS 0.3F
/* A triangle that seems wholly buried is also sampled at its corners, if it is longer than this
 * fraction of the detail scale. More saves time, and lets a larger tip come out dark. */
#define VAO_TIP_LENGTH 0.25F
/* A measure that needs no rays casts them to find burial, but only from a triangle with an edge of
 * this many reaches. On a smaller one the values are nearly linear, so no weight changes the fit.
 */
#define VAO_COARSE_EDGE 0.6F
/* A piece is in a room whose faces look outward if, of up to the first number of fans, those that
 * see backs from afar are the second number times those in the open. More avoids dark blotches on a
 * car, and fails on a crate that is sunk through a room's floor. */
#define VAO_INDOOR_FANS 32
#define VAO_INDOOR_MAJORITY 8
/* A piece with less area than this, in squared reaches, is too small for that to matter. */
#define VAO_LEAST_INDOOR_AREA 0.1F
/* A spot is in a slit if fewer than the first fraction of its rays go farther than the second
 * fraction of the reach, or the third of its triangle's longest edge. More of any keeps more hidden
 * shade from what shows, and takes shade from crevices that can be seen. */
#define VAO_SLIT_RAYS 0.3125F
#define VAO_SLIT_REACH 0.5F
#define VAO_SLIT_EDGE 0.04F
/* The deepest spot of a slit keeps this weight, so that a face that is mostly in one stays dark. */
#define VAO_SLIT_WEIGHT 0.03F
/* A part is reported as hidden by what lies within the first distance, unless it stands on
 * something and has the second as room above it. Both are in its diagonals. */
#define VAO_HIDING_DISTANCE 6.0F
#define VAO_CLEARANCE 0.1F
/* A part is reported as overlapped if this fraction of its triangles lie in others. */
#define VAO_OVERLAP 0.4F

/* The display curve: see `vao_scale_round`. Levels are multiples of the measure's scale -------- */

/* Light that is darker than this shows as black. Less spends more on dim rooms. */
#define VAO_BLACK_LEVEL 0.01F
/* Light above this level rolls off to white. Less spends fewer triangles beside a lamp, and blurs
 * the light on dark materials. */
#define VAO_WHITE_LEVEL 4.0F
/* The curve is scaled by this, so that a middle gray has about the scale of AO. */
#define VAO_GRAY_SCALE 1.4F

/* Where viewers can be: see surface/viewers.c ---------------------------------------------------
 */

/* Nobody looks up from the void at an angle whose sine is above this. */
#define VAO_STEEPEST_VIEW 0.25F
/* A view from there keeps this weight, and so does one from outside when all cameras are indoors.
 * It leaves a garden coarse shadows, in case a player walks out. */
#define VAO_UNLIKELY_VIEW 0.04F
/* A camera is indoors if it sees less than this fraction of the sky. A spot that sees over twice as
 * much is outdoors. More takes a porch for a room. */
#define VAO_INDOOR_SKY 0.12F
/* A camera that is farther off than this, in diagonals of the baked faces, is outdoors. */
#define VAO_FARTHEST_CAMERA 1e3F

/* The fit. A stiffness is the weight of a penalty on a step or a bend in the values ------------ */

/* An edge has this stiffness, as a fraction of its triangle's weight. A twelfth would blur as much
 * as averaging does, while a little keeps a face with one exposed corner level. */
#define VAO_EDGE_STIFFNESS 0.001F
/* An edge gains the first number times the noise over the squared step along it, where the step is
 * at least the second. More takes both speckle and contrast from small separate faces. */
#define VAO_EDGE_STIFFNESS_BY_NOISE 0.07F
#define VAO_EDGE_STEP 0.05F
/* A triangle is a sliver if its shortest edge is under the first fraction of its longest, and that
 * edge grows stiffer down to the second. More removes streaks, and blurs edge loops. */
#define VAO_SLIVER 0.1F
#define VAO_THINNEST_SLIVER 0.002F
/* Where the shade is smooth, a coarse and a fine mesh have these stiffnesses against bending. One
 * averages over about 16 times its root in vertices. More removes mottling, and adds error. */
#define VAO_COARSE_BEND_STIFFNESS 0.45F
#define VAO_FINE_BEND_STIFFNESS 22.0F
/* A mesh is halfway between the two where a triangle's area, in squared detail scales, and its
 * fold, as 1 less the cosine, sum to this. More removes mottling from a floor, and flattens a
 * sculpt. */
#define VAO_FINE 0.001F
/* A smooth layer is this many times as stiff. More removes mottling from bounced light, and blurs
 * its contact shadows. */
#define VAO_SMOOTH_LAYER_STIFFNESS 3.0F
/* A bend of this many times the noise is taken to be half real. More removes mottling, and loses
 * faint detail. */
#define VAO_BEND_IN_NOISE 1.3F
/* A flat face that is too coarse for its shade has this stiffness against bending. With less, the
 * fit bends along whichever edges the face happens to have, and those show as slashes. */
#define VAO_MISFIT_STIFFNESS 0.4F
/* A polygon gets a single gradient if one for each triangle would still leave this fraction of the
 * error, and below 3/4 of that it does not at all. Less keeps more n-gons symmetric, and raises the
 * error. */
#define VAO_POLYGON_MISFIT 0.35F
/* A T-junction has this stiffness, as a multiple of its vertex's weight. More spreads the fine
 * side's shade along rows of staggered faces, and less leaves the coarse side to decide alone. */
#define VAO_JUNCTION_STIFFNESS 4.0F
/* Edges shorter than this fraction of the detail scale are not searched for T-junctions, which
 * saves time where a step would be too small to see. */
#define VAO_JUNCTION_LENGTH 0.125F
/* A value may pass the means of the triangles round it by the first number times the relief that
 * their samples show, plus the second, which nobody sees. More lowers the error, and lets the
 * values ring beside a shadow. */
#define VAO_OVERSHOOT 1.0F
#define VAO_FAINT_STEP 0.002F
/* With fewer rays than this, a triangle's relief is mostly noise and bounds nothing. */
#define VAO_FEW_RAYS 60
/* A mesh is reported as too coarse for its shade if one triangle is left with the first RMS error,
 * and with the second as its squared error times its area in squared reaches. An error above the
 * third counts more, so that a small, deep shadow is not missed. Less gives needless advice on
 * props. */
#define VAO_VISIBLE_ERROR 0.04F
#define VAO_COARSE_ERROR 0.01F
#define VAO_GLARING_ERROR 0.17F
/* The solver makes this many sweeps, and each repeats this fraction of the last one's step. They
 * are the fewest sweeps that leave the error on a fine floor unchanged. */
#define VAO_SWEEPS 40
#define VAO_MOMENTUM 0.87F

#endif
