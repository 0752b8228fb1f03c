"""Knowledge structures. `Structure` speaks in item names; the families behind it, in bits."""
