"""The many spellings of each mathematical sign."""

from ...notation.printer import GREEK


def _table(kind: str, **spellings: str) -> dict[str, tuple[str, str]]:
    return {spelt: (kind, name) for name, choices in spellings.items() for spelt in choices.split()}


def _signs(kind: str, spellings: dict[str, str]) -> dict[str, tuple[str, str]]:
    return _table(kind, **spellings)


GREEK_NAMES = frozenset(GREEK) - {"eps", "lam"} | {"pi", "Pi", "ell"}
SIGNS: dict[str, tuple[str, str]] = {
    **{f"\\{name}": ("letter", name) for name in GREEK_NAMES},
    **{GREEK[name]: ("letter", name) for name in GREEK_NAMES if name in GREEK},
    **_table("letter", epsilon=r"\varepsilon ϵ", theta=r"\vartheta ϑ", phi=r"\varphi ϕ", rho=r"\varrho"),
    **_table("letter", mu="µ", pi="π", ell="ℓ", Gamma=r"\varGamma"),
    **_signs("relation", {"=": "= \\equiv ≡", "<": r"< \lt", ">": r"> \gt", "!=": r"\ne \neq ≠"}),
    **_signs("relation", {"<=": r"\le \leq \leqslant \leqq ≤ ⩽", ">=": r"\ge \geq \geqslant \geqq ≥ ⩾"}),
    **_signs("relation", {":=": r"\coloneqq \triangleq \doteq \coloneq ≔ ≜", "=:": r"\eqqcolon"}),
    **_table("relation", propto=r"\propto \varpropto ∝", approx=r"\approx \simeq \cong ≈", sim=r"\sim ∼"),
    **_signs("relation", {"in": r"\in ∈", "to": r"\to \rightarrow \longrightarrow →"}),
    **_table("relation", down=r"\downarrow \searrow", up=r"\uparrow \nearrow"),
    **_table(
        "relation", other=r"\ll \gg \notin \subset \subseteq \supset \mapsto \perp \lesssim \gtrsim \asymp \leftarrow"
    ),
    **_table("arrow", implies=r"\Rightarrow \implies \Longrightarrow \therefore ⇒ ⟹"),
    **_table("arrow", iff=r"\Leftrightarrow \iff \Longleftrightarrow \Leftarrow ⇔ ⟺"),
    **_signs("operator", {"+": "+", "-": "- − – —", "*": r"\cdot \times * \ast \cdotp · ⋅ × ∗", "/": r"/ \div ÷"}),
    **_signs(
        "sign", {"^": "^", "_": r"_ \_", "!": "!", "'": r"' \prime ′ ’", "star": r"\star", "top": r"\top \intercal"}
    ),
    **_signs(
        "sign",
        {
            "|": r"| \vert \mid ∣",
            "||": r"\| \Vert \parallel ‖",
            "%": r"\%",
            "infinity": r"\infty ∞",
            "partial": r"\partial ∂",
        },
    ),
    **_table("sign", dots=r"\dots \ldots \cdots \dotsb \dotsc \dotsm … ⋯", over=r"\over", choose=r"\choose"),
    **_signs("stop", {",": ",", ";": ";", ".": ".", ":": r": \colon"}),
    **_signs("open", {"(": "(", "[": r"[ \lbrack", "set": r"\{ \lbrace", "abs": r"\lvert", "angle": r"\langle ⟨"}),
    **_signs("close", {"(": ")", "[": r"] \rbrack", "set": r"\} \rbrace", "abs": r"\rvert", "angle": r"\rangle ⟩"}),
    **_table("open", floor=r"\lfloor", ceiling=r"\lceil", cases=r"\begin{cases} \begin{dcases}"),
    **_table("close", floor=r"\rfloor", ceiling=r"\rceil", cases=r"\end{cases} \end{dcases}"),
    **_table("command", frac=r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", binom=r"\binom \dbinom \tbinom"),
    **_table("command", sqrt=r"\sqrt \surd √", int=r"\int ∫", sum=r"\sum ∑", prod=r"\prod ∏", lim=r"\lim"),
    **_table("accent", hat=r"\hat \widehat", bar=r"\bar \overline", tilde=r"\tilde \widetilde"),
    **_table("accent", check=r"\check", dot=r"\dot", under=r"\underline"),
    **_table("gap", gap=r"\quad \qquad \hfill \enspace"),
    **_table("column", column="&"),
    **_table("row", row=r"\\ \cr \newline"),
    **_table("text", forall=r"\forall ∀", because=r"\because"),
    **_signs("text", {"and": r"\land \wedge \cap"}),
    **_table("set", R="ℝ", N="ℕ", Z="ℤ"),
}
SPACES = frozenset((r"\,", r"\;", r"\:", "\\ ", "\\\n", "~", r"\>", r"\thinspace", "\u00a0", "\u2009"))
SILENT = frozenset(
    r"""\! \limits \nolimits \displaystyle \textstyle \scriptstyle \nonumber \notag \allowbreak \displaybreak \middle
    \big \Big \bigg \Bigg \bigl \Bigl \biggl \Biggl \bigr \Bigr \biggr \Biggr \bigm \Bigm \biggm \Biggm \qedhere \qed
    \relax \strut \mathstrut \small \footnotesize \normalsize \large \Large \xspace \protect \square \blacksquare \Box
    \checkmark \MoveEqLeft \hline $""".split()  # noqa: SIM905
) | {" ", "\n\n", "\u200b"}
WITH_SILENT_ARGUMENT = frozenset(
    (r"\label", r"\tag", r"\phantom", r"\hphantom", r"\vphantom", r"\color", r"\vspace", r"\eqref", r"\ref")
)
TRANSPARENT = frozenset(
    r"""\boxed \mathop \mathrel \mathbin \mathord \smash \ensuremath \lefteqn \cancel \bcancel \xcancel \mathclap
    \shoveleft \shoveright \substack""".split()  # noqa: SIM905
)
TEXT = frozenset(
    (r"\text", r"\textrm", r"\mbox", r"\hbox", r"\textit", r"\textbf", r"\textnormal", r"\textsf", r"\textup")
)
FONTS = {
    **dict.fromkeys((r"\mathrm", r"\operatorname", r"\mathsf", r"\mathtt", r"\rm", r"\mathit"), "upright"),
    **dict.fromkeys((r"\mathbf", r"\boldsymbol", r"\bm", r"\vec", r"\bf", r"\pmb", r"\mathbfit"), "bold"),
    **dict.fromkeys((r"\mathbb", r"\mathbbm", r"\mathds", r"\Bbb"), "double"),
    **dict.fromkeys((r"\mathcal", r"\mathscr", r"\cal"), "script"),
}
SWITCHES = frozenset((r"\rm", r"\bf", r"\cal"))

# The functions that are written by name, each with its name in `notation/functions.py`.
FUNCTION_WORDS = {
    **{
        name: name for name in ("exp", "log", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth", "erf", "erfc")
    },
    **{"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arsinh": "asinh", "arcosh": "acosh"},
    **{"artanh": "atanh", "arctanh": "atanh", "logit": "logit", "digamma": "digamma"},
}
OPERATOR_WORDS = frozenset(("max", "min", "arg", "Pr", *FUNCTION_WORDS))
BARE_WORDS = OPERATOR_WORDS | {"Var", "var", "Cov", "cov", "Bias", "bias", "const", "median", "Med", "mode", "MSE"}
