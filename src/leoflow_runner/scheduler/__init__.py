"""Order, slots and state: which task instance runs when."""
