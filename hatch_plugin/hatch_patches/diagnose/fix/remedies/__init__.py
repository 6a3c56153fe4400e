"""One file for each kind of failure that `fix` can mend."""
