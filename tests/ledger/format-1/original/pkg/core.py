from json import dumps

ONE = "one"


def dump():
    return dumps([1])
