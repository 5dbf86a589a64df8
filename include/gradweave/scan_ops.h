/* Rows of op_list.h. */
#ifndef GRADWEAVE_SCAN_OPS_H
#define GRADWEAVE_SCAN_OPS_H

#define GW_SCAN_OPS(X)

#endif
