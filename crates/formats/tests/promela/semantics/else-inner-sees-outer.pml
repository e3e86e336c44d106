byte x;
active proctype p() { if :: x == 0 :: if :: x == 1 :: else -> assert(false) fi fi }
