byte i, n, v;
active proctype p() { for (i : 1 .. 3) { n++ }; assert(i == 4 && n == 3); select (v : 2 .. 4); assert(v >= 2 && v <= 4) }
