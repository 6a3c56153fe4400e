# patches: 3-files 36135c22cdd2
NEW = 1
