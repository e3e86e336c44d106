chan c = [0] of {bit};
active proctype s() { if :: c!1 :: else -> assert(false) fi }
active proctype r() { end: c?_ }
