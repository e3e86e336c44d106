byte x;
active proctype p() { timeout; assert(x == 2 && _nr_pr == 1) }
active proctype q() { x++; x++ }
