active proctype a() { assert(_pid == 0) }
init { assert(_pid == 1) }
active proctype b() { assert(_pid == 2) }
