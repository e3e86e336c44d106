byte a[2], i = 2;
active proctype p() { a[i] = 1 }
