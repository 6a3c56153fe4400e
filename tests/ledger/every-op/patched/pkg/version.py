# patches: 13-write-file 5d6d8b866988
VERSION = 2
