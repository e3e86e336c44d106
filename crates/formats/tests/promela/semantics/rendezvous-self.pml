chan c = [0] of {bit};
active proctype p() { if :: c!1 :: c?_ fi }
