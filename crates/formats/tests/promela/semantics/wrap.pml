byte b = 255; short s = 32767; bit t = 1; bool o; unsigned u : 3 = 7; int i = 2147483647;
active proctype p() { assert(b + 1 == 256); b++; s++; t++; u++; i++; o = 2;
 assert(b == 0); assert(s == -32768); assert(t == 0); assert(u == 0); assert(i < 0); assert(o == 0);
 b = -1; assert(b == 255); i = -7; assert(i / 2 == -3 && i % 2 == -1 && (i >> 1) == -4) }
