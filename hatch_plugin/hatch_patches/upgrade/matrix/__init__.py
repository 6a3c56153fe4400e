"""`patches matrix`: plans patches against published wheels, without running any of their code."""
