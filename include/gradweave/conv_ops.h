/* Rows of op_list.h. */
#ifndef GRADWEAVE_CONV_OPS_H
#define GRADWEAVE_CONV_OPS_H

#define GW_CONV_OPS(X)

#endif
