byte x;
active proctype p() { atomic { skip; if :: x = 1 :: x = 1 :: x = 2 fi; x++ } }
