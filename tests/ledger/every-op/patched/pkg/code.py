# patches: 03-add-import f4f076cd03ec
import sys
# patches: 10-change-default c024eadce4c4
def order(items, limit=3):
    # patches: 09-change-argument b53e985c3677
    result = sorted(items, reverse=True)
    # patches: 08-insert-code 4da43af8755f
    result.append(0)
    return result[:limit]


def size():
    # patches: 07-replace-code df135167d5c8
    return sys.maxsize


# patches: 11-replace-definition 3ed28e5fea43
def name():
    return 'new'
