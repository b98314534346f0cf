"""What the words around a formula say about its role. They can spare a link a refutation, but never verify one."""

from __future__ import annotations

import re
from dataclasses import dataclass

_KEPT = 600  # characters
_FORMULA = " ¤ "
_SENTENCE_END = re.compile(r"(?<!\bi\.e)(?<!\be\.g)(?<!\bw\.r\.t)(?<!\bEq)(?<!\beq)[.?!][\s*_)]+(?=[^a-z\s]|$)")
_NEW_PARAGRAPH = re.compile(r"\n\n\s*[^a-z\s]")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


SOLVING = _words(
    r"solv|solution|roots?\b|equat(?:e|ing)|"
    r"(?:to|is|be|equals?) (?:zero|0|¤\s*(?:when|if|gives|yields|,))|vanish|must\b|"
    r"no closed.form|conditions?\b|stationary|critical|requir|need|satisf|only if|constraint|subject to|"
    r"so that it|matching|setting (?:this|it|the|that)|set (?:this|it|the|that)|"
    r"(?:maxim|minim|optim)\w+ (?:is |occurs |lies )?(?:at|when|where|found)|"
    r"at the (?:mode|optimum|maximum|minimum)"
)
ASSUMING = _words(
    r"(?:let|suppose|assum\w+|if|when|whenever|where|with|for|given|take|fix|provided|such that|at|case)\b"
)
DEFINING = _words(
    r"(?:let|where|with|set|setting|put|putting|writ\w+|defin\w+|denot\w+|abbreviat\w+|given by|call\w*|using)\b"
)
CONCLUDING = _words(
    r"(?:so|hence|thus|therefore|then|gives|yields|we (?:have|get|obtain|find)|note that|recall|follows)\b"
)
ANNOUNCING = _words(r"(?:show|prove|claim|check|verify|whether)")
PASSING = _words(r"(?:if|when|whenever|unless|(?<!special )cases?|otherwise|while)\b")
CONTINUING = _words(
    r"becomes|this reads|be (?:re)?written|rearrang|simplif|expanding|resolving|completing the square|"
    r"substituting|which (?:gives|yields)|finally|collecting"
)
RESTARTING = _words(
    r"(?:let|defin\w+|now|consider|suppose|if|for|when|cases?|another|instead|similarly|other|under|standard)\b"
)
RESTRICTING = _words(
    r"(?:non-?)?(?:positive|negative)|less|greater|smaller|larger|exceed|below|above|between|at (?:least|most)|"
    r"if\b|when\b|whenever|provided|unless|while\b"
)
ASYMPTOTIC = _words(r"large|small|enough|sufficiently|eventually|near\b|close to|neighbou?rhood|asymptotic")
FALSEHOOD = _words(
    r"(?:not true|false(?!.(?:positive|negative|discovery|alarm))|wrong|incorrect|mistake|erroneous\w*|contradiction|"
    r"fallacy|tempt\w+|does not hold|is not the case)\b"
)
ALTERING = _words(r"truncat|restricted to|censor|shifted|approximately|asymptotically|mixture")
TURNING = _words(
    r"alternative|under\s*$|updat|after (?:seeing|observing)|instead|in fact|really|another|(?:is|and) now"
)
DROPPING = _words(
    r"up to (?:\w+ ){0,3}(?:constant|term|factor)|(?:ignor|dropp|omitt)ing (?:\w+ ){0,3}(?:constant|term|factor)"
)
CHOOSING = _words(r"optim|(?:minim|maxim)i[sz]|best|choos|choice|chosen")
MARGINAL = _words(r"marginally|unconditionally")
PROPERTY_OF_DATA = _words(
    r"(?:sums?|adds? up) to|are (?:cente?red|standardi[sz]ed|binary|ortho)|(?:zero|0) or (?:one|1)"
)
PROPERTY_OF_LAW = _words(
    r"symmetr|unimodal|concave|(?:zero|unit) (?:mean|variance)|mean zero|cente?red|standardi[sz]ed"
)
INDEPENDENCE = _words(r"independent|i\.?i\.?d|random sample")
DEPENDENCE = _words(r"dependent|correlated|not (?:\w+ ){0,3}independent|any (?:two )?random variables")
# The words that lead from a formula to the explanation of its symbols, and from a variable to its law.
EXPLAINING = re.compile(
    r"[\s,]*(?:where|with|using|since|because|as|and the|[Hh]ere|"
    r"in which|for|if|provided|whenever|when|which [\w -]{0,30}for)\b"
)
DISTRIBUTING = re.compile(r"\s*(?:is|are|be|has|have|follows?)\b[\w\s,.-]{0,50}")
INTRODUCING = re.compile(r"\b(?:let|suppose|assume|consider)(?: that| now)?\s*$", re.IGNORECASE)
LEADING_ON = re.compile(  # from an equation straight to its solution
    r"[\s,.]*(?:(?:and|so|that|hence|thus|therefore|whence|giving|which|this|gives|yields|solving|"
    r"for|we|get|find|obtain|has the solution)\b[\s,:¤]*){1,6}",
    re.IGNORECASE,
)
SIGNED_AFTER = re.compile(r"\s*(?:of (?:either|any) sign|(?:may|can) be negative|(?:is|be) (?:any |a )?real)")
REDESCRIBING = re.compile(r"\s*(?:is|has|counts|denotes|follows)\b")
IN_A_RANGE = _words(r"for ¤[\s,]*$|while|otherwise|elsewhere|above \w+[\s,]*$|below \w+[\s,]*$")
POSITIVE_BEFORE = re.compile(r"(?<!non-)\bpositive(?: (?:constant|number|real|scalar|integer)s?)?\s*$")
POSITIVE_AFTER = re.compile(r"\s*(?:is|are|be)(?: an?| any)?(?: small| strictly)? positive\b(?! func)")


@dataclass
class Prose:
    sentence: str = ""  # so far, in which ¤ stands for a formula
    paragraph: str = ""
    rest: str = ""  # of the sentence, after the formula

    def read(self, before: str, after: str) -> bool:
        """Move on to the next formula. Returns whether a new paragraph has begun."""
        is_new = _NEW_PARAGRAPH.search(before) is not None
        before = re.sub(r"[\[\]*]", "", before[-4 * _KEPT :])
        self.paragraph = (("" if is_new else self.paragraph) + before)[-2 * _KEPT :]
        starts = [match.end() - 1 for match in _NEW_PARAGRAPH.finditer(before)]
        text = " ".join((before[starts[-1] :] if starts else self.sentence + before).split()) + " "
        sentences = _SENTENCE_END.split(text)
        self.sentence = (sentences[-1] if sentences[-1].strip() or len(sentences) == 1 else "")[-_KEPT:]
        self.rest = _SENTENCE_END.split(after[:_KEPT])[0] if not after.lstrip()[:1].isupper() else ""
        return is_new

    @property
    def span(self) -> str:
        return span_of(self.sentence)

    def pass_formula(self, ends_sentence: bool) -> None:
        self.sentence = "" if ends_sentence else self.sentence + _FORMULA
        self.paragraph += _FORMULA


def span_of(sentence: str) -> str:
    """What is said after "if" lasts to the end of the paragraph."""
    return "paragraph" if PASSING.search(sentence) and not re.search(r"\b[Ll]et\b", sentence[-30:]) else ""


def ends_sentence(words: str) -> bool:
    return _SENTENCE_END.search(words + " ") is not None
