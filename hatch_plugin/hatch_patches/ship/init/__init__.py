"""`patches init`: sets a project up so that its installer brings the tool and the guard."""
