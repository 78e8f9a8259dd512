/* What endless rays say of a baked part: whether it is hidden, and which triangles are sealed in.
 */
#ifndef VAO_ENCLOSURE_H
#define VAO_ENCLOSURE_H

#include "trace/tracer.h"

/* Fills `hidden` and `overlapped` of each baked part, and `escape` of the probed ones. Their
 * `exposure` is filled too, unless `keeps_exposure` leaves it to the samples, which do it better.
 */
bool vao_measure_enclosure(vao_task *task, const vao_tracer *tracer, const vao_options *options,
                           bool keeps_exposure);

#endif
