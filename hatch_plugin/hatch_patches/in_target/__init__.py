"""Scripts that the target interpreter runs. They use Python 3.8 and its standard library only."""
