byte x;
active proctype p() { x = 1 }
ltl stays { <> [] (x == 1) }
ltl again { [] <> (x == 0) }
ltl first { x == 0 }
