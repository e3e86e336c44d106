chan c = [0] of {bit}; byte x;
active proctype s() { atomic { c!1; x = 1 } }
active proctype r() { c?_; assert(x == 1) }
