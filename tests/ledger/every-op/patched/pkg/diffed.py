# patches: 14-apply-diff 6f74a079d333
A = 2
B = 1
