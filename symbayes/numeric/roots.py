"""Roots, always from a bracket with a sign change."""

from collections.abc import Callable

from . import reals
from .errors import NotConverged, TooFlat
from .reals import Real, sign

Function = Callable[[Real], Real]
Sample = tuple[Real, Real]  # (x, f(x))


def bracketed(f: Function, first: Sample, second: Sample, digits: int) -> Real:
    """Where f changes sign between two samples, by Chandrupatla's method. f may jump there."""
    (a, fa), (b, fb) = first, second
    if not fa or not fb:
        return b if fa else a
    tolerance = reals.ten_to(-digits)
    if a * b < 0:  # a root at 0 has no relative accuracy to reach
        at_zero = (reals.ZERO, f(reals.ZERO))
        return bracketed(f, at_zero, first if sign(at_zero[1]) != sign(fa) else second, digits)
    share, reach = reals.of(0.5), 2
    for _ in range(8 * digits + 400):
        small, large = sorted((a, b), key=abs)
        if abs(large) > 8 * abs(small):  # halve the exponent, not the distance
            reach *= reach
            x = sign(large) * reals.sqrt(small * large) if small else large / reals.of(reach)
            if not small and reach > 2**4096:
                return small
        else:
            x = a + share * (b - a)
        fx = f(x)
        if sign(fx) == sign(fa):
            c, fc = a, fa
        else:
            b, fb, c, fc = a, fa, b, fb
        a, fa = x, fx
        best = a if abs(fa) < abs(fb) else b
        least = tolerance * max(abs(a), abs(b)) / abs(b - a)
        if not fx or least > 0.5:
            return best
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        share = reals.of(0.5)
        if phi**2 < xi and (1 - phi) ** 2 < 1 - xi:
            share = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        share = min(1 - least, max(least, share))
    raise NotConverged("a root could not be narrowed down")


def polished(f: Function, guess: Real, lower: Real, upper: Real, digits: int) -> Real:
    """A root known to about nine digits, found again to all digits with the accurate and costly f."""
    at_guess = (guess, f(guess))
    if not at_guess[1]:
        return guess
    width = min(abs(guess) or upper - lower, upper - lower) * reals.of(1e-9)
    while width <= 1000 * (upper - lower):
        for x in (max(lower, guess - width), min(upper, guess + width)):
            if sign(value := f(x)) != sign(at_guess[1]):
                return bracketed(f, at_guess, (x, value), digits)
        width *= 1000
    # The rough sign was wrong at an end that is within its error of the root.
    end, side = (lower, -1) if guess - lower < upper - guess else (upper, 1)
    x = end + side * min(abs(end), upper - lower) * 1e-7
    if sign(value := f(x)) == sign(at_guess[1]):
        raise TooFlat("a sign change vanished at higher precision")
    return bracketed(f, at_guess, (x, value), digits)
