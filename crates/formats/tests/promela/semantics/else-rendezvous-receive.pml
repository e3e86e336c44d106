chan c = [0] of {bit};
active proctype s() { end: c!1 }
active proctype r() { if :: c?_ :: else -> assert(false) fi }
