/* Rows of op_list.h. */
#ifndef GRADWEAVE_RANDOM_OPS_H
#define GRADWEAVE_RANDOM_OPS_H

#define GW_RANDOM_OPS(X)

#endif
