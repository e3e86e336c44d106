byte x;
active proctype p() { atomic { x = 1; goto L; x = 5 }; L: x = 0 }
active proctype q() { assert(x == 0) }
