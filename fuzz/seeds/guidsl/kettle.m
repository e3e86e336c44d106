// A kettle.
Kettle : Body Signal* [Timer] :: _Kettle ;
Body : Steel | Glass Lid+ :: Clear ;
Signal : Light | Whistle ;
Lid : Hinged | Loose ;
%%
Timer implies (Light or not Clear) ;
Steel and Signal iff Whistle ;
choose1(Steel, Clear) ;
##
Timer { hidden }
