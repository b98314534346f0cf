"""Priors that come as objects: an earlier posterior, or a distribution of `scipy.stats` or `sympy.stats`."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from ..refusal import Refusal
from .formula import Vocabulary
from .laws import parse_law
from .values import as_list, read_table, source_of

# In SciPy's own names for the shapes; `loc` must be 0 unless it is used.
_SCIPY = {
    "norm": "Normal({loc}, sd={scale})",
    "lognorm": "LogNormal(log({scale}), sd={s})",
    "gamma": "Gamma(shape={a}, scale={scale})",
    "chi2": "Gamma(shape={df}/2, scale=2*{scale})",
    "invgamma": "InverseGamma({a}, {scale})",
    "beta": "Beta({a}, {b})",
    "expon": "Exponential(mean={scale})",
    "weibull_min": "Weibull({c}, {scale})",
    "rayleigh": "Rayleigh({scale})",
    "laplace": "Laplace({loc}, {scale})",
    "cauchy": "Cauchy({loc}, {scale})",
    "t": "StudentT({df}, {loc}, {scale})",
    "uniform": "Uniform({loc}, {loc} + {scale})",
    "pareto": "Pareto({b}, {scale})",
    "lomax": "Lomax({c}, {scale})",
    "halfnorm": "Truncated(Normal({loc}, sd={scale}), {loc}, oo)",
    "halfcauchy": "Truncated(Cauchy({loc}, {scale}), {loc}, oo)",
    "truncnorm": "Truncated(Normal({loc}, sd={scale}), {loc} + {scale}*{a}, {loc} + {scale}*{b})",
    "poisson": "Poisson({mu})",
    "bernoulli": "Bernoulli({p})",
    "binom": "Binomial({n}, {p})",
    "betabinom": "BetaBinomial({n}, {a}, {b})",
    "geom": "Geometric({p}, start=1)",
    "nbinom": "NegativeBinomial({n}, {p})",
}
# In the order of SymPy's arguments. Any other law is read from its density.
_SYMPY = {
    "Normal": "Normal({}, sd={})",
    "LogNormal": "LogNormal({}, sd={})",
    "Gamma": "Gamma(shape={}, scale={})",
    "GammaInverse": "InverseGamma({}, {})",
    "Beta": "Beta({}, {})",
    "Exponential": "Exponential(rate={})",
    "Weibull": "Weibull(scale={}, shape={})",
    "Uniform": "Uniform({}, {})",
    "Pareto": "Pareto(minimum={}, shape={})",
    "Poisson": "Poisson({})",
    "Kumaraswamy": "Density(({0})*({1})*{x}^(({0}) - 1)*(1 - {x}^({0}))^(({1}) - 1), 0, 1)",  # SymPy's support is wrong
}


def priors_as_text(prior: Any, keys: Mapping[str, Any]) -> Any:
    """A mapping names the parameters. A lone distribution of SciPy's is that of the one symbol without a value."""
    if isinstance(prior, Mapping):
        return [f"{name} ~ {_law(each).rpartition('~')[2]}" for name, each in prior.items()]
    lines = [each if isinstance(each, str) else _law(each) for each in as_list(prior)]
    if hasattr(prior, "dist"):
        return f"{_only_unknown(keys)} ~ {lines[0]}"
    return lines if isinstance(prior, list | tuple) else lines[0]


def _only_unknown(keys: Mapping[str, Any]) -> str:
    lines, vocabulary = as_list(keys.get("likelihood") or []), Vocabulary()
    used = {s for line in lines for s in parse_law(source_of("likelihood", line), vocabulary, True).law.symbols}
    unknown = used - set(map(vocabulary.symbol, read_table("values", keys.get("values") or {})))
    if len(unknown) > 1:
        raise Refusal("bad-input", 'say whose distribution this is, as in prior = {"theta": ...}.', "prior")
    return unknown.pop().name if unknown else "theta"


def _law(value: Any) -> Any:
    if hasattr(value, "as_prior"):
        return value.as_prior()
    if hasattr(value, "dist"):
        return _from_scipy(value)
    return _from_sympy(value) if hasattr(value, "pspace") else source_of("prior", value).text


def _from_scipy(frozen: Any) -> str:
    name = frozen.dist.name
    if name not in _SCIPY:
        raise Refusal("unsolved", f"SciPy's {name} is not known here. Type its density as Density(...).", "prior")
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    if any(given[key] != usual and f"{{{key}}}" not in _SCIPY[name] for key, usual in (("loc", 0), ("scale", 1))):
        raise Refusal("unsolved", f"a shifted or stretched {name} must be typed as Density(...).", "prior")
    return _SCIPY[name].format(**{key: f"({str(value).replace('inf', 'oo')})" for key, value in given.items()})


def _from_sympy(variable: Any) -> str:
    distribution: Any = getattr(variable.pspace, "distribution", None)
    name, symbol = type(distribution).__name__.removesuffix("Distribution"), sp.Symbol(variable.symbol.name)
    if name in _SYMPY:
        return f"{symbol} ~ {_SYMPY[name].format(*map(_exact, distribution.args), x=symbol)}"
    if variable.pspace.is_Finite and not distribution.is_symbolic:
        rows = (f"{_exact(x)}: {_exact(p)}" for x, p in distribution.dict.items())
        return f"{symbol} ~ Table({{{', '.join(rows)}}})"
    if not hasattr(distribution, "pdf") or not hasattr(distribution.set, "inf"):
        raise Refusal("unsolved", f"cannot read the distribution of {symbol}. Type it as Density(...).", "prior")
    kind, support = "Density" if variable.pspace.is_Continuous else "Mass", distribution.set
    density = distribution.pdf(symbol)
    total = sp.Integral(density, (symbol, support.inf, support.sup)).evalf(4) if kind == "Density" else sp.S.One
    if total.is_number and not abs(complex(total) - 1) < 0.01:  # some of SymPy's supports ignore the parameters
        raise Refusal("unsolved", f"SymPy's {name} density does not fit its support. Type it as Density(...).", "prior")
    return f"{symbol} ~ {kind}({', '.join(map(_exact, (density, support.inf, support.sup)))})"


def _exact(value: Any) -> str:
    return str(sp.nsimplify(value, rational=True))
