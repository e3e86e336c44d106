chan c = [0] of {bit}; byte x;
active proctype s() { atomic { c!1; assert(x == 1) } }
active proctype r() { atomic { c?_; x = 1 } }
