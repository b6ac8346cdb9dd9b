"""What the Python scripts share."""

# Texts that would end a string early, or lose a byte, if the driver and the server disagreed on how to quote.
AWKWARD = ["it's", "\\", "a\\'b", "\\' or 1=1 --", "\\\\n\\x41\\101", "'; remove(readings); --", "$1 \"é\" /* \n"]


def expect(got: object, want: object) -> None:
    assert got == want, f"got {got!r:.400}, want {want!r:.400}"
