bit x;
active proctype p() { do :: x = 1 - x :: x == 1 -> progress: x = 0 od }
