"""`patches wheel`: plans patches against a wheel, and writes the result as another wheel."""
