"""Runs on a board: a folder to work in, whose sipnn hides the one that the user has deployed."""

import os
import sys


def remove_tree(path: str) -> None:
    if os.stat(path)[0] & 0x4000:
        for name in os.listdir(path):
            remove_tree(path + "/" + name)
        os.rmdir(path)
    else:
        os.remove(path)


def forget_sipnn() -> None:
    for name in list(sys.modules):
        if name.split(".")[0] == "sipnn":
            del sys.modules[name]


def enter_scratch(name: str) -> None:
    if name in os.listdir():  # left by a run that was cut off
        remove_tree(name)
    os.mkdir(name)
    os.chdir(name)
    sys.path.insert(0, os.getcwd() + "/lib")
    forget_sipnn()


def leave_scratch(name: str) -> None:
    sys.path.pop(0)
    forget_sipnn()
    os.chdir("..")
    remove_tree(name)
