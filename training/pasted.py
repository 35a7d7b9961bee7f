"""Put a request's value inside something pasted: a link, a log line, a table row, a long id."""

import random
import re
from collections.abc import Sequence

from routing.actions.model import Action
from routing.actions.parameters import Kind, Parameter
from routing.interpretation.language.vocabulary import is_prose
from routing.interpretation.language.words import words_of
from training.samples import SLOT, Sample

SITES = [
    "app",
    "console",
    "admin",
    "portal",
    "ops",
    "dash",
    "ci",
    "monitor",
    "tracker",
    "hub",
    "status",
    "manage",
    "intranet",
]
DOMAINS = ["example.com", "example.org", "example.net", "corp.test", "internal.test"]
AREAS = [
    "v1",
    "v2",
    "api",
    "ui",
    "app",
    "#/app",
    "org",
    "teams",
    "projects",
    "admin",
    "browse",
    "view",
    "d",
    "-/",
    "en",
    "main",
]
PAGES = [
    "edit",
    "overview",
    "details",
    "settings",
    "history",
    "logs",
    "summary",
    "events",
    "metrics",
    "activity",
    "show",
]
QUERIES = [
    "tab=info",
    "page=2",
    "ref=chat",
    "view=full",
    "orgId=1",
    "range=24h",
    "utm_source=mail",
    "sort=desc",
]
STATES = [
    "OK",
    "Failed",
    "active",
    "Pending",
    "degraded",
    "Ready",
    "stopped",
    "open",
    "UNKNOWN",
    "idle",
    "true",
    "n/a",
    "Error",
]
LEVELS = ["ERROR", "WARN", "[error]", "[warning]", "FATAL", "level=error", "[P2]", "Alert:", "E"]
FAULTS = [
    "connection refused",
    "check failed 3 times",
    "is not responding",
    "exceeded its threshold",
    "returned status 503",
    "deadline exceeded after 30s",
    "access denied",
    "exited with code 137",
    "has been stuck for 45m",
    "unexpected end of input",
    "no such file or directory",
    "changed state",
]
POINTERS = ["it", "it", "this", "that", "this one", "that one", "this {}", "that {}", "the {}"]
ASIDES = ["", "", "see ", "context: ", "details at ", "re ", "from ", "as per ", "thread: "]

MACHINES = ("host", "hostname", "server", "instance", "node", "machine", "vm", "broker")
EXTENSIONS = ("yaml", "json", "py", "tf", "conf", "log")

_NAME = re.compile(r"[@#]?\w[\w.@-]+\w")
_HOST = re.compile(r"[a-z][\w-]*(\.[\w-]+)*\.[a-z]{2,}|\d+(\.\d+){3}")
_NO_NAME = re.compile(r"url|link|path|time|date|day|when|until|since|amount|price|size|period")
_WORD_END = re.compile(r"[,.?!:]?(?: |$)")
_NUMBERED = re.compile(r"\b(?:id|number)\b(?! of)")

Fields = Sequence[tuple[str, str]]
"""Names and values that have nothing to do with the request."""


def _address(rng: random.Random) -> str:
    return f"{rng.choice(['192.0.2', '198.51.100', '203.0.113'])}.{rng.randint(1, 254)}"


def _moment(rng: random.Random) -> str:
    clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    day = f"20{rng.randint(24, 29)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    return rng.choice([clock, f"[{clock}]", f"{day} {clock}", f"{day}T{clock}Z"])


def _cell(rng: random.Random) -> str:
    number = rng.randint(1, 99)
    figures = [f"{number}{unit}" for unit in ("", "%", "d", "m ago", "Gi", "/100")]
    return rng.choice([*rng.sample(STATES, 4), *rng.sample(figures, 3), _address(rng)])


def link(noun: str, value: str, fields: Fields, rng: random.Random) -> str:
    """The address of the page of one thing."""
    site = f"https://{rng.choice(SITES)}.{rng.choice(DOMAINS)}"
    name, other = rng.choice(fields)
    area = rng.choice(["", "", f"/{rng.choice(AREAS).strip('/')}", f"/{name}s/{other}"])
    query = rng.choice(QUERIES)
    if rng.random() < 0.22:
        key = rng.choice([noun, noun, f"{noun}_id", f"{noun}Id", f"var-{noun}", "id", "name"])
        pairs = [f"{key}={value}", *rng.sample([query, f"{name}={other}"], rng.randint(0, 2))]
        rng.shuffle(pairs)
        return f"{site}{area}/{rng.choice(PAGES)}{rng.choice('???#')}{'&'.join(pairs)}"
    folder = rng.choice([f"{noun}s", f"{noun}s", f"{noun}s", noun, noun[0], "browse", "items"])
    page = rng.choice(PAGES)
    rest = rng.choice(["", "", "", "/", f"/{page}", f"/{page}", f"?{query}", f"/{page}?{query}"])
    return f"{site}{area}/{folder}/{value}{rest or rng.choice(['', '', '', f'#{page}'])}"


def _compound(noun: str, value: str, fields: Fields, rng: random.Random) -> str:
    """One word that holds the value."""
    other = rng.choice(fields)[1]
    if _HOST.fullmatch(value) or (noun in MACHINES and rng.random() < 0.5):
        port = rng.choice([22, 443, 5432, 8080, rng.randint(1000, 9999)])
        forms = [f"{SLOT}:{port}", f"https://{SLOT}/{rng.choice(PAGES)}", f"http://{SLOT}:{port}/"]
        return rng.choice(forms)
    if rng.random() < 0.7:
        return link(noun, SLOT, fields, rng)
    if "." not in value and noun not in ("file", "name") and rng.random() < 0.15:
        return f"{noun}s/{rng.choice(AREAS).strip('#/')}/{SLOT}.{rng.choice(EXTENSIONS)}"
    if value.isdigit():
        return rng.choice([f"{other}#{SLOT}", f"{rng.choice(SITES)}/{other}#{SLOT}"])
    account = rng.randrange(10**11, 10**12)
    service = rng.choice(["ecs", "rds", "iam", "sqs", "lambda"])
    region = rng.choice(["", "us-east-2", "eu-north-1", "ap-south-1"])
    arn = f"arn:aws:{service}:{region}:{account}:{noun}{rng.choice('/:')}{SLOT}"
    return rng.choice([arn, f"{noun}/{SLOT}", f"{noun}={SLOT}", f"projects/{other}/{noun}s/{SLOT}"])


def _row(value: str, fields: Fields, rng: random.Random) -> str:
    cells = [_cell(rng) for _ in range(rng.randint(2, 3))]
    if rng.random() < 0.4:
        cells.insert(rng.randrange(len(cells)), rng.choice([*FAULTS, *(v for _, v in fields)]))
    gap = rng.choice([" | ", " | ", "  ", "   ", "    "])
    row = gap.join([value, *cells])
    return f"| {row} |" if "|" in gap and rng.random() < 0.5 else row


def _labelled(noun: str, value: str, fields: Fields, rng: random.Random) -> str:
    key = rng.choice([noun, noun, noun, f"{noun}_id", f"{noun}_name", f"{noun.title()}Name"])
    if rng.random() < 0.15:
        key = f"{rng.choice(['Source', 'Affected', 'Resource', 'Db'])}{noun.title()}Id"
    if noun in MACHINES and rng.random() < 0.4:
        value = f"{value}:{rng.randint(1000, 9999)}"
    pairs = [(key, value), *rng.sample([*fields, ("state", _cell(rng))], rng.randint(1, 2))]
    rng.shuffle(pairs)
    form, gap = rng.choice(
        [("{}={}", " "), ("{}={}", " "), ('{}="{}"', ", "), ("{}: {}", " | "), ("{}: {}", ", ")]
    )
    if rng.random() < 0.12:
        return "{" + ", ".join(f'"{name}": "{text}"' for name, text in pairs) + "}"
    title = "".join(word.title() for word in rng.choice(FAULTS).split()[:3])
    opening = rng.choice(["", rng.choice(LEVELS), f"{rng.choice(LEVELS)} {title}", _moment(rng)])
    return f"{opening} {gap.join(form.format(*pair) for pair in pairs)}".strip()


def line(noun: str, value: str, fields: Fields, rng: random.Random) -> str:
    """A line of some program's output about one thing."""
    chance = rng.random()
    if chance < 0.25:
        return _row(value, fields, rng)
    if chance < 0.65:
        return _labelled(noun, value, fields, rng)
    named = rng.choice([f"{noun} {value}", f"{noun} {value}", f"{noun} '{value}'", value])
    fault = rng.choice(FAULTS)
    said = rng.choice([f"{named} {fault}", f"{named}: {fault}", f"{fault} on {named}"])
    opening = rng.choice([rng.choice(LEVELS), f"{_moment(rng)} {rng.choice(LEVELS)}", _moment(rng)])
    return f"{opening} {said}{rng.choice(['', '', f' ({_cell(rng)})'])}"


def _is_a_name(parameter: Parameter, value: str) -> bool:
    declared = f"{words_of(parameter.name)} {parameter.description}".lower()
    if not _NAME.fullmatch(value) or _NO_NAME.search(parameter.name) or is_prose(parameter):
        return False
    if re.search(r"\b(?:url|link|arn)\b", declared):
        return False
    if parameter.kind is Kind.TEXT and not value.isdigit():
        return not (value.isalpha() and not value.islower())
    return bool(_NUMBERED.search(declared))


def _noun(parameter: Parameter, action: Action) -> str:
    """What the value is the name of."""
    words = [w for w in words_of(parameter.name).split() if w not in ("id", "name", "number")]
    return (words or words_of(action.name).split())[-1]


def with_pasted_value(sample: Sample, action: Action, fields: Fields, rng: random.Random) -> Sample:
    """The sample as it is, if it has no value that a program would print."""
    copied = {name: (start, end) for name, member, start, end in sample.marks if member is None}
    named = [
        parameter
        for parameter in action.parameters
        if parameter.name in copied
        if _is_a_name(parameter, sample.text[slice(*copied[parameter.name])])
    ]
    if not named:
        return sample
    parameter = named[0]
    start, end = copied[parameter.name]
    if parameter is not action.parameters[0] and sample.text[start:end].isalpha():
        return sample
    value, noun = sample.text[start:end], _noun(parameter, action)
    if sample.text[start - 1 : start].strip("# ") or not _WORD_END.match(sample.text, end):
        return sample
    start -= sample.text.endswith("#", 0, start)
    fields = [field for field in fields if field[0] != noun and field[0] not in copied]
    can_join = value[0] not in "@#"
    if can_join and rng.random() < 0.4:
        frame = _compound(noun, value, fields, rng)
        return sample.with_value(parameter.name, value, (start, end), frame)
    if can_join and rng.random() < 0.3:
        frame, gap = _compound(noun, value, fields, rng), rng.choice([" ", " ", ": ", "\n"])
    else:
        frame = rng.choice(["{}", "{}", "{}", "`{}`"]).format(line(noun, SLOT, fields, rng))
        gap = rng.choice([": ", ": ", " ", "\n"])
    introduced = re.search(rf"(?:\bthe )?(?:\b{noun} )?$", sample.text[:start], re.IGNORECASE)
    start = introduced.start() if introduced else start
    if sum(start < last and first < end for *_, first, last in sample.marks) > 1:
        return sample
    ends_in_text = any(is_prose(p) and p.name in copied for p in action.parameters)
    sample = sample.edited(start, end, rng.choice(POINTERS).format(noun))
    if rng.random() < 0.25:  # A pointer with nothing to point at is no value.
        return sample.without(parameter.name)
    if ends_in_text or rng.random() < 0.55:
        gap = rng.choice([" ", " ", ". ", ", ", " - ", "\n", " <- "])
        return sample.with_value(parameter.name, value, (0, 0), frame + gap)
    return sample.with_value(parameter.name, value, (sample.end, len(sample.text)), gap + frame)


def with_context(sample: Sample, fields: Fields, rng: random.Random, *, may_follow: bool) -> Sample:
    """With a link or a line that gives no value."""
    noun, value = rng.choice([("doc", "runbook"), ("thread", str(rng.randrange(10**6))), *fields])
    if rng.random() < 0.25:
        return sample.after(line(noun, value, fields, rng) + rng.choice([". ", "\n", " - "]))
    if rng.random() < 0.3:
        value = "/".join(str(rng.randrange(10**5)) for _ in range(rng.randint(1, 3)))
    aside = rng.choice(ASIDES) + link(noun, value, fields, rng)
    if may_follow and rng.random() < 0.6:
        return sample.before(rng.choice([", {}", " ({})", ". {}", " - {}", " {}"]).format(aside))
    return sample.after(aside + rng.choice([" ", ", ", " - ", "\n"]))
