"""What the ops share: their interface, their common keys, and the words for drift."""
