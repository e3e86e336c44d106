chan c = [1] of {byte, byte}; byte i, a[3];
active proctype p() { c!2,7; c?i,a[i]; assert(a[2] == 7) }
