def order(items, limit=1):
    result = sorted(items)
    return result[:limit]


def size():
    return 2**31


def name():
    return 'old'
