% Zombies as the brave consequences of an answer-set program.
% Facts: feature(V) for each variable, and lit(C, L) for each literal L of clause C.

% `one` is what propagation derives from a selection.
{ one(V) } :- feature(V).
one(L) :- lit(C, L), one(-M) : lit(C, M), M != L.
:- one(V), one(-V).

% `two` is what it newly derives once one more open feature is picked.
1 { pick(V) : feature(V) } 1.
:- pick(V), one(V).
:- pick(V), one(-V).
two(V) :- pick(V).
false(L) :- one(-L).
false(L) :- two(-L).
touched(C) :- lit(C, L), two(-L).
two(L) :- lit(C, L), touched(C), not one(L), not one(-L), false(M) : lit(C, M), M != L.

conflict :- two(V), two(-V).
:- not conflict.

#show pick/1.
