"""Finding keys, tokens and passwords, by their own form or by what introduces them."""

import re
from collections.abc import Iterable

from monitor.events.redaction.findings import Finding, finding_of

_MAX_REPEATED = 32
_QUOTES = r"""[\\"'`*]{0,4}+"""  # Those of JSON and Markdown.
_ASSIGNED = rf"{_QUOTES}\]?\s{{0,3}}(?:=>|:=|[:=])(?:\*\*)?\s{{0,3}}"
_VALUE = rf"""{_QUOTES}(?P<value>[^\s"'`\\,;&]{{5,}}[^\s"'`\\,;&.)*])"""
_PASSWORD = r"(?i:pass(?:w(?:or)?d|wort|phrase|code)|(?<=_)pass|\bpass(?==)|pwd(?!=/))"
_AFTER_SEMICOLON = r"(?:(?<=;)|(?<=; ))"
_NO_WORD = r"(?-i:(?![A-Z]?[a-z]{1,20}(?![\w+/=-])))"
# In code, a header may be two arguments, and its value a list.
_AUTHORIZATION = rf"""(?i)authorization(?:{_ASSIGNED}\[?|["'], ?(?=["'])){_QUOTES}"""
_INSIDE_A_VALUE = r"""[^\s"'`\\,;&]"""
_KIND_OF_KEY = "|".join(
    f"(?<={kind})|(?<={kind}[_-])"
    for kind in ("api", "account", "access", "private", "subscription")
)

# Each rule is a cue, a few words and its patterns. A pattern is tried only in text that has the
# cue, and only where one of the words starts, which is many times faster. A cue is a pattern that
# starts with a rare character, or else characters of which the text must have one.
_RULES: list[tuple[str | re.Pattern[str], str, list[str]]] = [
    (
        "_",
        "ghp_|gho_|ghs_|ghu_|github_|hf_|sk_|rk_",
        [r"\b(?:gh[posu]|github_pat|hf|[sr]k_(?:live|test))_[\w-]{16,}"],
    ),
    (
        re.compile(r"-[\w-]{16}", re.ASCII),
        "sk-|xox|glpat-",
        [r"\b(?:sk|xox[abeprs]|glpat)-[\w-]{16,}"],
    ),
    (re.compile("I(?:A|za)"), "akia|asia|aiza", [r"\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})"]),
    ("J", "eyj", [r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"]),
    (
        "K",
        "-----begin ",
        [
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----"
            r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z ]+-----|(?:[\s\\]*+[\w+/=]{16,}+)++)"
        ],
    ),
    (" ", "bearer ", [r"(?i)\bbearer (?P<value>(?=[\w.~+/-]{0,64}\d)[\w.~+/-]{16,}=*)"]),
    (
        " ",
        "password ",
        [
            rf"(?i)(?:password is:?|(?<=--)password) {_QUOTES}"
            r"""(?P<value>(?=[^\s"]{0,32}\d)[^\s"`\\]{5,}[^\s"'`\\.,;)*])"""
        ],
    ),
    ("@", "://", [r"""://[^\s:/"]{0,64}:(?P<value>[^\s/"]{1,128})@"""]),
    ("@", "jdbc:", [r"jdbc:oracle:\w{1,8}:\w{1,64}/(?P<value>[^\s@]{1,128})@"]),
    (
        ":",
        "curl ",
        [r"""curl .{0,200}?(?<= )(?:-u ?|--user )["']?[\w.@-]{1,64}:(?P<value>[^\s"'\\]{4,})"""],
    ),
    (
        ":=",
        "pass|pwd",
        [
            rf"{_PASSWORD}{_ASSIGNED}{_VALUE}",
            # Quotes and a connection string say where it ends, so it may be short or have spaces.
            rf"""{_PASSWORD}{_ASSIGNED}\\?(["'])(?P<value>(?:(?!\\?\1).){{1,128}}+)\\?\1""",
            rf"{_PASSWORD}=\{{(?P<value>(?:[^}}\n]|\}}\}}){{1,128}}+)\}}",
            rf"""{_AFTER_SEMICOLON}{_PASSWORD} ?= ?(?P<value>[^\s;"'{{\\][^\n;"]{{0,127}}+);""",
            rf"""{_AFTER_SEMICOLON}{_PASSWORD}=(?P<value>[^\s;"'`\\]{{0,127}}[^\s;"'`\\.,)])""",
            rf"""{_PASSWORD}=(?P<value>[^\s;&"'`\\]{{1,128}}+)[;&]""",
            rf"(?i)pwd=(?P<value>\w{_INSIDE_A_VALUE}{{0,127}}(?<![.)*]))",
            # An & ends it only before a link's next parameter, or as an entity.
            rf"{_PASSWORD}{_ASSIGNED}{_QUOTES}"
            rf"(?P<value>(?:{_INSIDE_A_VALUE}{{1,64}}+&(?![\w.#\[\]-]{{1,32}}[=;])){{1,4}}"
            rf"{_INSIDE_A_VALUE}{{1,64}}(?<![.)*]))",
        ],
    ),
    (
        "<",
        "password>|pwd>|secret>|apikey>",
        [r"(?i)(?:password|pwd|secret|apikey)>(?P<value>[^\s<][^\n<]{0,127}+)</"],
    ),
    (
        ":=",
        "secret|token|key",
        [
            rf"(?i)(?:(?:secret|token)(?:_access)?(?:_?key)?|(?:{_KIND_OF_KEY}|(?<=api ))key)"
            rf"{_ASSIGNED}{_VALUE}"
        ],
    ),
    ("=", "sig=|signature=", [r"(?i)\b(?:sig|signature)=(?P<value>[\w%+/=-]{16,})"]),
    (
        "zZ",
        "authorization",
        [
            rf"{_AUTHORIZATION}(?:basic|bearer|token|api-?key|key|bot|ntlm|negotiate|ssws)"
            rf" {{1,3}}{_NO_WORD}(?P<value>[\w.~+/:-]{{3,4096}}[\w+/]=*)",
            rf"{_AUTHORIZATION}(?:digest|oauth|aws4-[\w-]{{1,20}}) "
            r"""(?P<value>(?:(?:, ?)?\w{1,32}=(?:\\?"[^"\n]{0,512}"|[^\s,"'\\]{1,512})){1,16})""",
            rf"{_AUTHORIZATION}(?P<value>(?=[\w.+/-]{{0,64}}\d)[\w.+/-]{{20,}}=*)",
        ],
    ),
    (
        "=",
        "cookie",
        [
            rf"(?i)cookie{_QUOTES}: ?{_QUOTES}"
            r"""(?P<value>(?:(?:; ?)?[\w.-]{1,64}=[^\s;"'`\\]++){1,64})"""
        ],
    ),
]
_COMPILED = [
    (cue, words.encode().split(b"|"), [re.compile(one, re.ASCII) for one in patterns])
    for cue, words, patterns in _RULES
]


def find_credentials(text: str, lowered: bytes) -> list[Finding]:
    """`lowered` has one byte for each character of the text."""
    found = []
    for cue, words, patterns in _COMPILED:
        if (cue[0] in text or cue[-1] in text) if isinstance(cue, str) else cue.search(text):
            for word in words:
                place = lowered.find(word)
                while place >= 0:
                    if match := _longest_match(patterns, text, place):
                        found.append(finding_of(match, "SECRET"))
                    place = lowered.find(word, match.end() if match else place + 1)
    return found


def _longest_match(patterns: list[re.Pattern[str]], text: str, place: int) -> re.Match[str] | None:
    matches = [match for pattern in patterns if (match := pattern.match(text, place))]
    return max(matches, key=re.Match.end) if matches else None


def repeats_of_secrets(found: Iterable[Finding]) -> re.Pattern[str] | None:
    """A pattern for the secrets found, which an answer may repeat without naming them so."""
    values = {value for _, _, kind, value in found if kind == "SECRET" and 6 <= len(value) <= 64}
    # A plain word after "Password:" is more often prose, and would be lost wherever it stands.
    unusual = sorted(value for value in values if not value.isalpha())[-_MAX_REPEATED:]
    options = "|".join(map(re.escape, reversed(unusual)))
    return re.compile(rf"(?<!\w)(?:{options})(?!\w)", re.ASCII) if options else None
