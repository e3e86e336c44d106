bit a, b, c;
active proctype p() { skip }
ltl chain { a -> b -> c }
ltl mix { a && b U !c }
ltl box { [] a -> b }
ltl orimp { !a || b -> c }
