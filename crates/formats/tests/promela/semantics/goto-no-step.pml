byte x;
active proctype p() { x = 1; goto L; L: x = 2; do :: break od; x = 3 }
