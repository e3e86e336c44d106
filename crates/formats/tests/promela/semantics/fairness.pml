bit x, y;
active proctype p() { do :: x = 1 - x od }
active proctype q() { y = 1 }
ltl served { <> (y == 1) }
