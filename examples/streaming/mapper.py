#!/usr/bin/env python3
"""Print the year and the temperature of each weather reading.

It reads NOAA's station records, and the short form in examples/weather.txt.
"""

import sys

FULL_LENGTH = 93
MISSING = 9999
TRUSTED_QUALITIES = "01459"


def main() -> None:
    for line in sys.stdin:
        if len(line) >= FULL_LENGTH:
            temperature, trusted = int(line[87:92]), line[92] in TRUSTED_QUALITIES
        elif line.strip():
            temperature, trusted = int(line[25:30]), True
        else:
            continue
        if trusted and temperature != MISSING:
            sys.stdout.write(f"{line[15:19]}\t{temperature}\n")
        else:
            print("reporter:counter:readings,dropped,1", file=sys.stderr)


if __name__ == "__main__":
    main()
