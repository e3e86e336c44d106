byte x;
active proctype p() { if :: if :: x == 1 :: x == 2 fi :: x == 0 :: else -> assert(false) fi }
