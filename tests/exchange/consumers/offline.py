"""Importing this makes every connection and name look-up fail."""

import socket


def _refuse(*_, **__):
    raise OSError("The tests do not use the network.")


socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = _refuse
