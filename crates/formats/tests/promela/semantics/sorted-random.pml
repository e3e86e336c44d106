chan c = [3] of {byte, byte}; byte x;
active proctype p() { c!!3,0; c!!1,9; c!!2,5; assert(c?[1,9]); c??2,x; assert(x == 5); c?<x,_>; assert(x == 1 && len(c) == 2) }
