byte a[2], i;
inline twice(v) { v++; i++; v++ }
active proctype p() { twice(a[i]); assert(a[0] == 1 && a[1] == 1) }
