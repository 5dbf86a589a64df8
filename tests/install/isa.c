/* Prints the instruction set that the linked library chooses. */
#include <stdio.h>

#include <gradweave.h>

int main(void) { return puts(gw_isa()) < 0; }
