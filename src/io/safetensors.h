/* Safetensors: the header's length in 8 bytes, a JSON header, then the elements with no gaps.
 * Numbers are little-endian. */
#ifndef GW_IO_SAFETENSORS_H
#define GW_IO_SAFETENSORS_H

#include <gradweave/weights.h>

#define GW_METADATA_KEY "__metadata__"

/* The format's own limit. */
enum { GW_LONGEST_HEADER = 100000000 };

/* Sorts structs whose first member is a name, and returns a name that occurs twice, or NULL. */
const char *gw_sort_by_name(void *items, size_t count, size_t width);

/* Whether the header has a metadata object with nothing in it, as gradweave 0.1 wrote. */
bool gw_weights_has_empty_metadata(const gw_weights *weights);

#endif
