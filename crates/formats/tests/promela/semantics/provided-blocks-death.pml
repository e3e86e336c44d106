bit go = 1;
active proctype w() { _nr_pr == 1 }
active proctype a() provided (go) { go = 0 }
