byte n;
active proctype p() { do :: n < 2 -> byte y = 5; y++; assert(y == 6); n++ :: else -> break od }
