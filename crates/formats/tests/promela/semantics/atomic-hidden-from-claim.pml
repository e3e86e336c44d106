byte x;
active proctype p() { do :: atomic { x = 1; x = 0 } od }
ltl zero { [] (x == 0) }
