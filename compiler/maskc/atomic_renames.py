"""Run as a program: makes the renames on standard input, or none. The exit status is an errno."""

import errno
import json
import os
import sys


def rename_all(moves: list[list[str]]) -> int:
    for done, (source, target) in enumerate(moves):
        try:
            os.rename(source, target)  # noqa: PTH104 - pathlib takes longer to load than all of this
        except OSError as error:
            for back, moved in reversed(moves[:done]):
                os.rename(moved, back)  # noqa: PTH104
            return error.errno or errno.EIO
    return 0


if __name__ == "__main__":
    try:
        sys.exit(rename_all(json.load(sys.stdin)))
    except json.JSONDecodeError:  # the parent died before it had sent the whole list
        sys.exit(errno.EPIPE)
