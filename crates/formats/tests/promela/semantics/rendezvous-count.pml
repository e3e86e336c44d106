chan c = [0] of {bit};
active proctype s() { c!1 }
active proctype r() { c?_ }
