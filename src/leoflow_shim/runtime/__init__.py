"""Values that are known only at run time, and the guards that let them flow through ordinary code."""
