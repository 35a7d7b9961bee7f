import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.slack.markup import typed
from routing.limits import MESSAGE_CHARACTERS
from routing.people import ChatUser
from tests.fakes.slack_blocks import escape
from tests.fakes.slack_workspace import BOT, DANA, LEE, OPS, OUTSIDER, SRE


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("get <https://x.example/a?b=1&amp;c=2>", "get https://x.example/a?b=1&c=2"),
        ("get <https://x.example/a|https://x.example/a>", "get https://x.example/a"),
        ("get `<http://x.example|x.example>`", "get `x.example`"),
        (
            "get <https://x.example/a/long/path|x.example/a/…/path>",
            "get https://x.example/a/long/path",
        ),
        ("call <tel:555-0100|555-0100>", "call 555-0100"),
        ("tell <#C0INC|incidents>", "tell #incidents"),
        (f"tell <#{OPS}> and <#{OPS}|>", "tell #ops and #ops"),
        ("tell <#C0UNKNOWN|>", "tell #C0UNKNOWN"),
        (f"page <!subteam^{SRE}> <!subteam^S1|@dba> <!here>", "page @sre @dba @here"),
        ("at <!date^1790000000^{date}|21 Sept>", "at 21 Sept"),
        ("restart *web-01*, _api_ and *_db_*.", "restart web-01, api and db."),
        ("restart name=*<http://a.example|a.example>*", "restart name=a.example"),
        ("*delete user _john_doe_*", "delete user john_doe"),
        ("restart *`web`*", "restart `web`"),
        ("restart **api** *in 20 minutes.*", "restart api in 20 minutes."),
        ('note *"disk full"*', 'note "disk full"'),
        ("```\nclose 7\n```", "```close 7```"),
        ("run flag=—force", "run flag=--force"),
        ("run —force “—all”", "run --force “--all”"),
    ],
)
async def test_markup_gives_what_was_typed(slack, inbox, raw, text):
    assert (await inbox.of(slack.mention(raw))).text == text


@pytest.mark.parametrize(
    "text",
    [
        "find *.log and old.*",
        "find **/logs/** or *error.* or 2**8 || true",
        "cron */5 * * * *",
        "open __init__ or snake_case_name_ or _private",
        'search `*a*` or " *b* " or “ _c_ ”',
        "restart ~api~ now — it is down—really",
    ],
)
def test_marks_that_are_part_of_a_value_stay(text):
    assert typed(text, {}) == (text, {})


@pytest.mark.parametrize("how", ["mention", "dm", "command"])
@pytest.mark.parametrize(
    "text",
    [
        "query ```DELETE FROM jobs -- old only\n  WHERE age > 30\n\n\tAND *done*```",
        'note "first\nsecond"',
        "note first\nsecond",
    ],
)
async def test_line_breaks_and_indents_arrive_as_typed(slack, inbox, how, text):
    assert (await inbox.of(getattr(slack, how)(escape(text)))).text == text


@pytest.mark.parametrize("label", ["staging.example", "prod.example…"])
def test_a_link_never_yields_a_target_that_its_label_hides(label):
    assert typed(f"<https://prod.example.evil.example/|{label}>", {})[0] == label


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (f"<@{BOT}>", ""),
        (f"<@{BOT}|sayso>: help", "help"),
        (f"*<@{BOT}>* <@{BOT}>, help", "help"),
        (f"help <@{BOT}>", "help"),
        (f"*<@{BOT}>* _help_", "help"),
        (f"<@{BOT}> invite <@{BOT}>", "invite @sayso"),
        (f'note "ask <@{BOT}> first"', 'note "ask @sayso first"'),
    ],
)
async def test_the_mention_that_addresses_the_bot_is_dropped(slack, inbox, raw, text):
    assert (await inbox.of(slack.dm(raw))).text == text


async def test_in_a_channel_the_bot_can_be_addressed_in_mid_sentence(slack, inbox):
    event = slack.mention("").payload["event"] | {"text": f"hey <@{BOT}>, close 4"}
    await inbox.events.get()
    assert (await inbox.of(slack.event(event | {"ts": slack.new_ts()}))).text == "hey close 4"


async def test_a_person_is_named_by_slack_and_not_by_the_label(slack, inbox):
    message = await inbox.of(slack.mention(f"page <@{LEE}|sam>"))
    assert message.text == "page @lee"
    assert message.mentions == {"@lee": ChatUser(f"slack:{LEE}", "lee")}


async def test_two_people_with_one_handle_stay_apart(slack, inbox):
    slack.users[OUTSIDER]["name"] = "lee"
    message = await inbox.of(slack.mention(f"<@{LEE}> <@{OUTSIDER}>"))
    assert [message.mentions[word].id for word in message.text.split()] == [LEE, OUTSIDER]


async def test_a_flood_of_mentions_makes_few_look_ups(slack, inbox):
    message = await inbox.of(slack.mention(" ".join(f"<@U{n}>" for n in range(3_000))))
    assert len(message.mentions) == 3_000
    assert slack.calls["users.info"] == 20


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"<>&;|@#! a", "amp", "lt", "gt", "U1", "http://"])).map("".join))
def test_escaped_text_comes_back_as_typed_and_names_nobody(text):
    assert typed(escape(text), {}) == (text.strip(), {})


@settings(derandomize=True, deadline=None)
@given(st.text("*_`\"' =a.(", max_size=30))
def test_only_emphasis_marks_are_ever_dropped(text):
    marks = str.maketrans("", "", "*_")
    assert typed(text, {})[0].translate(marks) == text.strip().translate(marks)


@pytest.mark.parametrize("mark", ["*", "**", "_", "__", "||", "*_"])
def test_marks_nested_to_the_length_limit_are_read(mark):
    depth = MESSAGE_CHARACTERS // (2 * len(mark) + 2) - 1
    assert typed(f"{mark}a " * depth + "b" + mark[::-1] * depth, {})[0].count("a") == depth


async def echoed(slack, office, raw):
    await slack.card(slack.mention(f"echo {raw}"), "Done")
    return office.ran[-1][1]


@pytest.mark.usefixtures("bots")
async def test_a_linked_host_arrives_as_typed(slack, office):
    raw = "text=<http://www.example.com|www.example.com>"
    assert await echoed(slack, office, raw) == "www.example.com"


@pytest.mark.usefixtures("bots")
async def test_an_address_arrives_without_mailto(slack, office):
    raw = "text=<mailto:dana@example.com|dana@example.com>"
    assert await echoed(slack, office, raw) == "dana@example.com"


@pytest.mark.usefixtures("bots")
@pytest.mark.parametrize("typed", ["a&b", "&lt;", "<@U0LEE>"])
async def test_entities_are_decoded_once(slack, office, typed):
    assert await echoed(slack, office, f'text="{escape(typed)}"') == typed


@pytest.mark.usefixtures("bots")
async def test_non_breaking_spaces_are_spaces(slack, office):
    text = f"<@{BOT}>\u00a0close-ticket\u00a07"
    ts = slack.new_ts()
    event = {"type": "app_mention", "user": DANA, "channel": OPS, "ts": ts, "text": text}
    await slack.card(slack.event(event, thread=ts), "Closed 7.")
    assert office.ran == [("close-ticket", 7)]


@pytest.mark.usefixtures("bots")
@pytest.mark.parametrize("quoted", ["“disk full”", "‘disk full’", "`disk full`"])
async def test_curly_quotes_and_backticks_quote(slack, office, quoted):
    assert await echoed(slack, office, f"text={quoted}") == "disk full"
