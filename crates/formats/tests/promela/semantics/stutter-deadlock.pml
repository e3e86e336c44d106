byte x;
active proctype p() { x = 1; false }
ltl reach { <> (x == 2) }
ltl safe { [] (x < 2) }
