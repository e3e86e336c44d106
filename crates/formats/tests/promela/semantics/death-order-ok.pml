active proctype b() { _nr_pr == 1 }
active proctype a() { skip }
