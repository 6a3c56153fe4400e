import threading


def preload():
    import decimal


# patches: 01-early-import 8cf2ac297120
import decimal
threading.Thread(target=preload).start()
