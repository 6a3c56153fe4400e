import csv
import fractions
from json import dumps, loads
from string import gone
from urllib import quote


def encode(value):
    return quote(dumps(value))


def third():
    return fractions.Fraction(1, 3)


DECODE = loads
