"""The two ways to even out groups: a temperature, and UniMax."""

from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

from isotok.config.sources import Balance

_DIGITS = 50


def balanced(balance: Balance, sizes: list[Fraction]) -> list[Fraction]:
    """The weighted size that each group should have, given the actual `sizes` in bytes."""
    total = sum(sizes, Fraction(0))
    if balance.temperature is not None:
        roots = [_root(size, balance.temperature) for size in sizes]
        all_roots = sum(roots)
        return [total * root / all_roots for root in roots]
    assert balance.max_repeats is not None
    return _unimax(sizes, Fraction(balance.max_repeats), Fraction(balance.budget or total))


def _root(size: Fraction, degree: Decimal) -> Fraction:
    """The root of `size`, with the same digits on every machine.

    Decimal's `ln` and `exp` are correctly rounded, which its `power` and libm's are not.
    """
    context = Context(_DIGITS, ROUND_HALF_EVEN, Emin=-9999, Emax=9999, clamp=0, traps=[])
    logarithm = context.ln(context.divide(size.numerator, size.denominator))
    return Fraction(context.exp(context.divide(logarithm, degree)))


def _unimax(sizes: list[Fraction], max_repeats: Fraction, budget: Fraction) -> list[Fraction]:
    """Smallest first, each group gets an even share of the budget left, up to `max_repeats`."""
    given = list(sizes)
    for done, group in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        given[group] = min(budget / (len(sizes) - done), max_repeats * sizes[group])
        budget -= given[group]
    return given
