byte n;
active proctype p() { do :: n < 2 -> byte y; y++; assert(y == 1); n++ :: else -> break od }
