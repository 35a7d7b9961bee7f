"""Block Kit as Slack treats it: what it refuses, what it shows and whom it notifies."""

import re

TOTAL_TEXT = 12_000
"""Undocumented; from the reports in slackapi/bolt-js issues 2509 and 2867."""
SELECTS = {"static_select", "multi_static_select"}
RICH_PARTS = {
    "text": "text",
    "emoji": "name",
    "user": "user_id",
    "usergroup": "usergroup_id",
    "date": "format",
    "link": "url",
    "broadcast": "range",
    "channel": "channel_id",
}


class RefusalError(Exception):
    """Slack's error code, then the reason."""


def require(condition, reason, code="invalid_blocks"):
    if not condition:
        raise RefusalError(code, reason)


def validate_message(body, text_limit=40_000):
    text, blocks = body.get("text") or "", body.get("blocks") or []
    require(text or blocks, "nothing to post", "no_text")
    require(len(text) <= text_limit, "text", "msg_too_long")
    _blocks(blocks, 50)
    require(len(shown(blocks)) <= TOTAL_TEXT, "all blocks", "msg_blocks_too_long")


def validate_view(view):
    require(view["type"] == "modal", "type")
    for key in {"title", "submit", "close"} & view.keys() | {"title"}:
        _text(view[key], 24)
    require(len(view.get("private_metadata", "")) <= 3_000, "private_metadata")
    require(len(view.get("callback_id", "")) <= 255, "callback_id")
    require("submit" in view or all(b["type"] != "input" for b in view["blocks"]), "submit")
    _blocks(view["blocks"], 100)


def _unique(items, key):
    ids = [item[key] for item in items if key in item]
    require(len(set(ids)) == len(ids) and all(0 < len(id) <= 255 for id in ids), key)


def _text(text, limit, kinds=("plain_text",)):
    require(text["type"] in kinds and 0 < len(text["text"]) <= limit, f"text of at most {limit}")


def _blocks(blocks, limit):
    require(len(blocks) <= limit, "too many blocks")
    _unique(blocks, "block_id")
    for index, block in enumerate(blocks):
        try:
            _block(block)
        except RefusalError as refusal:
            code, reason = refusal.args
            raise RefusalError(code, f"{reason} [json-pointer:/blocks/{index}]") from None


def _block(block):
    match block["type"]:
        case "rich_text":
            _rich_text(block["elements"])
        case "section":
            _text(block["text"], 3_000, ("plain_text", "mrkdwn"))
        case "actions":
            require(0 < len(block["elements"]) <= 25, "actions")
            _unique(block["elements"], "action_id")
            for element in block["elements"]:
                _element(element)
        case "input":
            for key in {"label", "hint"} & block.keys() | {"label"}:
                _text(block[key], 2_000)
            _element(block["element"])
        case other:
            require(False, f"unsupported type: {other}")


def _rich_text(sections):
    for section in sections:
        kind = section["type"].removeprefix("rich_text_")
        require(kind in {"section", "quote", "preformatted"} and section["elements"], kind)
        for part in section["elements"]:
            require(part.get(RICH_PARTS.get(part["type"])), f"empty {part['type']}")
            require(part["type"] != "date" or isinstance(part["timestamp"], int), "timestamp")


def _element(element):
    kind = element["type"]
    require(kind in {"button", "plain_text_input", "users_select", *SELECTS}, f"element {kind}")
    require(None not in element.values(), "a null")
    if "placeholder" in element:
        _text(element["placeholder"], 150)
    if kind == "button":
        _text(element["text"], 75)
        require(0 < len(element["value"]) <= 2_000, "value")
        require(element.get("style", "primary") in {"primary", "danger"}, "style")
    if kind in SELECTS:
        options = element.get("options", [])
        require(0 < len(options) <= 100, "options")
        for option in options:
            _text(option["text"], 75)
            require(0 < len(option["value"]) <= 150, "option value")
        require(element.get("initial_options") != [], "empty initial_options")
        require(all(option in options for option in initial_options(element)), "initial option")


def initial_options(element):
    if "initial_option" in element:
        return [element["initial_option"]]
    return element.get("initial_options", [])


def escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def label(item):
    """What a button or an option reads."""
    return unescape(item["text"]["text"])


def _rich_sections(blocks):
    return [s["elements"] for b in blocks if b["type"] == "rich_text" for s in b["elements"]]


def _part(part):
    match part["type"]:
        case "text":
            return part["text"]
        case "emoji":
            return f":{part['name']}:"
        case "date":
            return f"<date {part['timestamp']}>"
        case kind:
            return f"<{kind} {part[RICH_PARTS[kind]]}>"


def shown(blocks):
    """The text that a reader sees, without the buttons."""
    sections = ["".join(map(_part, parts)) for parts in _rich_sections(blocks)]
    return "\n".join(sections + [label(b) for b in blocks if b["type"] == "section"])


def pings(body):
    """The users, groups and broadcasts that posting this notifies."""
    blocks = body.get("blocks") or []
    found = {
        part[RICH_PARTS[part["type"]]]
        for parts in _rich_sections(blocks)
        for part in parts
        if part["type"] in {"user", "broadcast"}
    }
    texts = [block["text"] for block in blocks if block["type"] == "section"]
    # Nothing documents that a group is notified from `rich_text`, or from text that blocks hide.
    fallback = body.get("text") or ""
    if blocks:
        fallback = fallback.replace("<!subteam^", "")
    texts.append({"text": fallback, "verbatim": not body.get("link_names")})
    for text in texts:
        if text.get("type") != "plain_text":
            found.update(re.findall(r"<(?:@|!subteam\^|!)(\w+)", text["text"]))
            if not text.get("verbatim"):
                found.update(re.findall(r"@(here|channel|everyone)\b", text["text"]))
    return found
