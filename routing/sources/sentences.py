"""What a command, a request or a tool says of a call that went wrong."""

BAD_VALUE = "Nothing ran, because of a value: {error}."

# Commands
NO_OUTPUT = "No output (exit status {status})."
NOT_STARTED = "{program} couldn't be started: {why}"
NO_FILE = "No such file or directory."
NOT_EXECUTABLE = "Permission denied."
BAD_SCRIPT = "A script needs a valid #! line and Unix line endings."
SIGNALLED = "{program} was ended by signal {signal}.{errors}"
EXITED = "{program} exited with status {status}.{errors}"

# HTTP requests
UNTRUSTED = "The server's certificate isn't trusted (see ca-file). Nothing was sent."
UNREACHED = "The server couldn't be reached. Nothing was sent."
CUT_OFF = "The connection was lost before the answer was complete."
MAY_HAVE_RUN = "The call may have taken effect, and wasn't sent again."
REDIRECTED = "{status}. The redirect isn't followed."
REDIRECTED_OFTEN = "The server redirected the request {count} times."
NOT_JSON = "{status}, but the answer isn't JSON."
NOT_GZIP = "{status}, but the answer isn't gzip."
ANSWER_TOO_LONG = "{status}, but the answer is over {limit:,} bytes."
NOTHING_PICKED = "{status}, but the answer has no {pick}."
NO_RECORDS = "{status}, but where needs a list of records. Set pick to one."

# MCP tools
SERVER_UNREACHED = "The server {server} couldn't be reached. Nothing ran."
SERVER_LOST = "The connection to the server {server} was lost. " + MAY_HAVE_RUN
TOOL_CHANGED = (
    "The server {server} has changed or dropped this tool since the bot started. Nothing ran. "
    "Restart the bot to take the new definition."
)
TOOL_FAILED = "The tool failed, and didn't say why."
TOOL_ASKED = "The tool stopped to ask for more input, which the bot can't give."
ANSWER_UNREAD = "The server's answer is over {limit:,} bytes, so it wasn't read."
RESULT_UNREAD = ANSWER_UNREAD + " The call may have taken effect."
SERVER_DOWN = (
    "{action} can't be used now, because the MCP server {servers} is down. "
    "A running bot keeps trying it, and `sayso check` says what is wrong."
)
NO_SUCH_TOOL = "{action} is no usable tool of any MCP server. `sayso check` says what is wrong."
STOOD_IN = "Its server is down. Nothing ran."
