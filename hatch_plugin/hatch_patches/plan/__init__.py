"""Works out what to write. Definitions and bytes in, bytes or problems out."""
