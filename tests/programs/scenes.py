"""usage: scenes.py SCENE

It starts at the end of the input, and reaches here(), which takes a page fault and calls getppid.
"""

import gc
import mmap
import os
import sys
import threading
import time


def here():
    mmap.mmap(-1, 1)[0] = 1  # line: here
    os.getppid()  # line: getppid
    return 0


class Shop:
    def total(self):
        def größe_函数():
            return here()

        return größe_函数()


def plain():
    Shop().total()  # line: plain


def key(item):
    return here() + item


def callback():
    sorted([1], key=key)


def produce():
    yield here()


def generator():
    for _ in produce():
        pass


class Pause:
    def __await__(self):
        yield


async def inner():
    await Pause()
    here()


async def outer():
    await inner()


def coroutine():
    for _ in outer().__await__():
        pass


def threads():
    pool = [threading.Thread(target=plain) for _ in range(3)]
    for thread in pool:
        thread.start()
    for thread in pool:
        thread.join()


def forked():
    if os.fork() == 0:
        here()
        os._exit(0)
    os.wait()


def descend(depth):
    return descend(depth - 1) if depth else here()


def deep():
    descend(900)


def reused():
    """Each function is freed before the next is made, in the same memory."""
    for number in range(100, 300):
        names = {"here": here}
        text = "\n" * number + f"def made{number}(): here()"
        exec(compile(text, f"file{number}", "exec"), names)
        names[f"made{number}"]()
        del names
        gc.collect(0)


def wait():
    time.sleep(100)  # line: wait


def spin():
    open("ready", "w").close()
    while True:
        pass


def stay():
    threading.Thread(target=wait, daemon=True).start()
    spin()


def nap():
    here()
    time.sleep(0.05)


sys.stdin.read()
globals()[sys.argv[1]]()
