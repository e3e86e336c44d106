byte x;
active proctype p() { d_step { if :: x = 1 :: x = 2 fi; x++ }; assert(x == 2) }
