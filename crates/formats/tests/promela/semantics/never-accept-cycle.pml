bit x;
active proctype p() { do :: x = 1 - x od }
never { do :: true :: x == 1 -> accept: x == 0 od }
