active proctype p() { skip; cs: skip }
ltl away { [] !p@cs }
