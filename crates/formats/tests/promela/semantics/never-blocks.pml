byte x;
active proctype p() { x = 1; x = 2; assert(false) }
never { do :: x == 0 od }
