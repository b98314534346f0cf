"""The signs that a linear form can take under linear inequalities, by Fourier–Motzkin elimination."""

from collections.abc import Hashable

from gmpy2 import mpq

Form = dict[Hashable, mpq]
Inequality = tuple[Form, bool]  # form > 0 if strict, else form ≥ 0

_VALUE = "value"
_MAX_INEQUALITIES = 300


def possible_signs(form: Form, inequalities: list[Inequality], constant: Hashable) -> frozenset[int]:
    """`constant` is the key under which every form holds its constant term."""
    signs = {-1, 0, 1}
    above = {**form, _VALUE: mpq(-1)}
    system = [*inequalities, (above, False), ({key: -value for key, value in above.items()}, False)]
    while variables := dict.fromkeys(key for f, _ in system for key in f if key is not constant and key is not _VALUE):
        system = _eliminated(
            system, min(variables, key=lambda key: _new_rows(system, key)) if len(system) > 8 else next(iter(variables))
        )
        if len(system) > _MAX_INEQUALITIES:
            return frozenset(signs)
    for bound, is_strict in system:
        slope, intercept = bound.get(_VALUE), bound.get(constant, 0)
        if slope and intercept <= 0:  # slope·value ≥ −intercept ≥ 0
            signs -= {-1 if slope > 0 else 1} | ({0} if is_strict or intercept < 0 else set())
    return frozenset(signs)


def _new_rows(system: list[Inequality], variable: Hashable) -> int:
    sides = [form[variable] > 0 for form, _ in system if variable in form]
    return sides.count(True) * sides.count(False) - len(sides)


def _eliminated(system: list[Inequality], variable: Hashable) -> list[Inequality]:
    kept = [row for row in system if variable not in row[0]]
    lower = [row for row in system if variable in row[0] and row[0][variable] > 0]
    upper = [row for row in system if variable in row[0] and row[0][variable] < 0]
    for low, is_low_strict in lower:
        for high, is_high_strict in upper:
            weight, combined = -low[variable] / high[variable], dict(low)
            for key, value in high.items():
                combined[key] = combined.get(key, 0) + weight * value
            row = ({key: value for key, value in combined.items() if value}, is_low_strict or is_high_strict)
            if row[0] and row not in kept:
                kept.append(row)
    return kept
