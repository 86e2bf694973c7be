#!/usr/bin/env python3
"""Print each year's highest temperature. It also serves as the combiner."""

import sys
from itertools import groupby
from operator import itemgetter


def main() -> None:
    readings = (line.split("\t") for line in sys.stdin)
    for year, group in groupby(readings, key=itemgetter(0)):
        highest = max(int(temperature) for _, temperature in group)
        print(f"{year}\t{highest}")


if __name__ == "__main__":
    main()
