bit turn; byte n;
active proctype a() provided (turn == 0) { do :: n++; assert(n == 1); n--; turn = 1 od }
active proctype b() provided (turn == 1) { do :: n++; assert(n == 1); n--; turn = 0 od }
