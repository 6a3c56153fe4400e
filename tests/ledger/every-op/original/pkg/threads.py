import threading


def preload():
    import decimal


threading.Thread(target=preload).start()
