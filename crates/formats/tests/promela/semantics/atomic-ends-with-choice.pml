chan c = [0] of {bit}; byte x;
active proctype r() { c?_ }
active proctype s() { atomic { x = 1; if :: c!1 fi } }
