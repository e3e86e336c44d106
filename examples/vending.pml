/* A family of vending machines. vending.tvl says which combinations of features are products. */
typedef features { bool Soda; bool Tea; bool Cancel; bool Free };
features f;

mtype = { soda, tea };
mtype drink;
bool paid, open;

active proctype machine() {
    do
    :: if
       :: !f.Free -> paid = true
       :: f.Free -> skip
       fi;
       if
       :: f.Cancel -> paid = false
       :: f.Soda -> drink = soda
       :: f.Tea -> drink = tea
       fi;
       if
       :: drink != 0 ->
          if
          :: !f.Free -> open = true; drink = 0; paid = false; open = false
          :: f.Free -> drink = 0
          fi
       :: else
       fi
    od
}

/* Whoever has paid is served in the end. */
ltl served { [] (paid -> <> open) }
