byte x, y;
active proctype p() { atomic { x = 1; y == 1; x = 0 } }
active proctype q() { y = 1 }
ltl zero { [] (x == 0) }
