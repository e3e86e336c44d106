chan c = [1] of {byte}; int v;
active proctype p() { c!300; c?v; assert(v == 44) }
