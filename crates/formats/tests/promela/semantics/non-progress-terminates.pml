bit x;
active proctype p() { progress: x = 1; x = 0 }
