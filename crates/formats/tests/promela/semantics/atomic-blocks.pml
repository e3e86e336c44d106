byte x;
active proctype p() { atomic { x = 1; x == 2; x = 3; x = 0 } }
active proctype q() { x == 1; x = 2; assert(x != 3) }
