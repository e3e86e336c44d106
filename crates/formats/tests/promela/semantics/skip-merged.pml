byte x;
active proctype p() { if :: skip; skip; x = 2 fi; x = 1 }
