"""Regular expressions, above all where RE2 differs from other dialects."""

from generators.cases import Cases

_TEXTS = ["Hello, wörld 42!", "", "a-b_c [x]{2} <é>\v٣", "aaa\nAB&~ab", b"a\xffb"]
_PATTERNS = (
    r"""[!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\']""",
    r"\d+|\s",
    r"\w+",
    r"[^\W_]\b",
    r"\PL|\p{^Latin}",
    r"[\p{Lu}[:digit:]]",
    r"[][]|[a&&b~~]|[\d-x]",
    r"\<|a{,2}|\]{x|]\{",
    r"\Q[x]{\E\x32|\101|\x{e9}",
    r"(?i)ab|(?s:a.A)",
    r"(?m)^|$",
    r"a*",
    r"a{1,2}?",
    r".*",
    r"",
)
_MISTAKES = ("(", "a)(", "[a", "a**", "(?=a)", r"(a)\1", "a{1001}", r"\p{Nope}", "[b-a]", "*", "\\")


def replacing(cases: Cases) -> None:
    for pattern in _PATTERNS:
        cases.op("StaticRegexReplace", _TEXTS, pattern=pattern, rewrite=r"<\0>")
    for rewrite in (r"\2\\\1", r"\3", r"x\qy"):
        for is_global in (True, False):
            cases.op("RegexReplace", _TEXTS, "(?P<first>a)(b)?", rewrite, replace_global=is_global)
    cases.error("StaticRegexReplace", _TEXTS, pattern="(", rewrite="")
    cases.error("RegexReplace", _TEXTS, ["a", "b"], "")
    cases.error("RegexReplace", _TEXTS, "a", ["", ""])


def matching(cases: Cases) -> None:
    for pattern in ("a|ab", ".*", r"\C*", "(?s).+?", r"\pL{1,40}"):
        cases.op("RegexFullMatch", [*_TEXTS, "ab"], pattern)
        cases.op("StaticRegexFullMatch", [*_TEXTS, "ab"], pattern=pattern)
    for pattern in _MISTAKES:
        cases.error("RegexFullMatch", "a", pattern)
    cases.error("StaticRegexFullMatch", "a", pattern="[")
