/* The steps of random numbers and of attention, in C source out. */
#ifndef GW_COMPILE_C_LAYERS_H
#define GW_COMPILE_C_LAYERS_H

#include "compile/c_writer.h"

void gw_put_random(gw_c_writer *w, const gw_call *call);
void gw_put_attention(gw_c_writer *w, const gw_call *call);

#endif
