byte x;
active proctype p() { if :: if :: x == 1 :: else -> assert(false) fi :: x == 0 fi }
