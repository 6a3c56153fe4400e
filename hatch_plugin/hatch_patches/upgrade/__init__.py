"""`update` and `matrix`: patches against other releases."""
