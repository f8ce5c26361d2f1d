import sys

import pytest

from fairdraw.submissions.versions import needed_version


@pytest.mark.parametrize(
    ("source", "minor"),
    [
        ('f"{given["rate"]}"', 12),
        ("""f"{'\\n'.join(lines)}\"""", 12),
        ("type Draws = list[float]", 12),
        ("def first[T](items: list[T]) -> T: ...", 12),
        ('t"{rate}"', 14),
        ("try: pass\nexcept KeyError, OSError: pass", 14),
    ],
)
def test_newer_python_is_known(source, minor):
    needed = f"3.{minor}" if sys.version_info.minor < minor else None
    assert needed_version(source, "python") == needed


@pytest.mark.parametrize(
    "source",
    [
        "x = 1",
        "return 1",
        "print 'x'",
        'f"{x"',
        'f"{given["rate"]}" +',
        "if x = 1: pass",
        "f() = 1",
        "f(a=1, 2)",
        "def f(a=1, b): pass",
        "if x:\n\ty\n        z",
        "x\xa0= 1",
        "x = “a”",
        "x = " + "(" * 5000 + ")" * 5000,
        "x = " + "(" * 250 + "1" + ")" * 250,
    ],
    ids=lambda source: ascii(source[:30]),
)
def test_an_error_in_every_python_is_the_students(source):
    assert needed_version(source, "python") is None


@pytest.mark.parametrize(
    ("source", "present", "needed"),
    [
        ("sapply(x, \\(u) u + 1)", (4, 0, 5), "4.1"),
        ("x |> sum()", (4, 0, 5), "4.1"),
        ("x |> sum(", (4, 1, 0), None),
        ("d |> lm(y ~ x, data = _)", (4, 1, 2), "4.2"),
        ("fit |> _$coef", (4, 2, 2), "4.3"),
        ("fit |> _$coef", (4, 3, 0), None),
        ("cat('\\\\(', \"|>\" # |>\n x %|>% y", (4, 0, 5), None),
    ],
)
def test_newer_r_is_known(source, present, needed):
    assert needed_version(source, "r", present) == needed
