
# patches: 1-text 4a34d5c234c7
# patches: 2-code e8e3d38fda4f
ONE = "uno"


def dump():
    # patches: 2-code e8e3d38fda4f
    from json import dumps
    # patches: 2-code e8e3d38fda4f
    return dumps([2])
