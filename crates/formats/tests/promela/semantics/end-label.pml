chan c = [1] of {bit};
active proctype p() { c!1 }
active proctype q() { endwait: false }
