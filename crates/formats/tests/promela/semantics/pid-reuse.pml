proctype w() { skip }
init { pid x, y; x = run w(); _nr_pr == 1; y = run w(); assert(x == y) }
