mtype = { a, b, c }; mtype = { d, e };
active proctype p() { assert(c == 1 && b == 2 && a == 3 && e == 4 && d == 5) }
