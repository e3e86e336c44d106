chan c = [0] of {bit};
active proctype p() { assert(len(c) == 0); if :: empty(c) fi; if :: nfull(c) fi }
