active proctype a() { skip }
active proctype b() { _nr_pr == 1 }
