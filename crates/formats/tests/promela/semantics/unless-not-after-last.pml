byte x;
active proctype p() { { x = 1 } unless { x == 1 -> assert(false) } }
