import pytest

PRINT = '"printf", "<%s>"'


async def test_a_value_stays_one_argument_and_no_shell_reads_it(bench):
    await bench.define(f'command = [{PRINT}, "{{x}}", "--to={{x}}"]\nparameters.x = p{{}}')
    assert await bench.result("a b; $(id) '{x}'") == "<a b; $(id) '{x}'><--to=a b; $(id) '{x}'>"


async def test_text_that_would_be_an_option_is_asked_about(bench):
    await bench.define(f'command = [{PRINT}, "--", "{{x}}"]\nparameters.x = p{{}}')
    assert "can't start with -" in await bench.question("x=-rf")


async def test_an_empty_value_does_not_let_the_next_one_become_an_option(bench):
    await bench.define(
        f'command = [{PRINT}, "{{a}}{{b}}"]\nparameters.a = p{{default = ""}}\nparameters.b = p{{}}'
    )
    assert "can't start with -" in await bench.failure("b=-rf")


@pytest.mark.parametrize(
    ("argument", "keys", "value", "printed"),
    [
        ("--x={x}", "", "-rf", "<--x=-rf>"),
        ("--x={x}", 'type = "integer"', "-3", "<--x=-3>"),
        ("{x}", 'type = "integer", minimum = -5', "-3", "<-3>"),
        ("{x}", 'choices = ["--soft", "--hard"]', "--soft", "<--soft>"),
        ("{x}", 'type = "number"', "3", "<3>"),
        ("{x}", 'type = "number"', "0.00001", "<0.00001>"),
        ("{x}", 'type = "boolean"', "no", "<false>"),
        ("{x}", 'type = "boolean", flag = "--force"', "yes", "<--force>"),
        ("{x}", 'type = "set", choices = ["eu", "us"]', "us,eu", "<eu><us>"),
        ("--in={x}", 'type = "set", choices = ["eu", "us"], join = "+"', "us,eu", "<--in=eu+us>"),
        ("{x}s", 'type = "duration"', "1h30m", "<5400s>"),
        ("{x}", 'type = "date"', "2031-05-04", "<2031-05-04>"),
        ("{x}", 'type = "time"', "3pm", "<15:00:00>"),
        ("{x}", 'type = "datetime"', "2031-05-04 10:00+00:00", "<2031-05-04T10:00:00Z>"),
        ("{x}", 'type = "user"', "me", "<cli:ada>"),
    ],
)
async def test_each_type_is_written_as_documented(bench, argument, keys, value, printed):
    await bench.define(f'command = [{PRINT}, "{argument}"]\nparameters.x = p{{{keys}}}')
    assert await bench.result(f"x={value}") == printed


async def test_a_negative_number_is_not_taken_for_an_option(bench):
    await bench.define(f'command = [{PRINT}, "{{x}}"]\nparameters.x = p{{type = "integer"}}')
    assert "can't start with -" in await bench.question("x=-1")


async def test_what_is_left_out_takes_its_argument_or_group_with_it(bench):
    await bench.define(f"""
        command = [{PRINT}, ["--since", "{{a}}"], "--b={{b}}", "{{force}}", ["-t", "{{tags}}"], "z"]
        parameters.a = p{{optional = true}}
        parameters.b = p{{optional = true}}
        parameters.force = p{{type = "boolean", flag = "-f"}}
        parameters.tags = p{{type = "set", choices = ["x", "y"], default = []}}
    """)
    assert await bench.result() == "<z>"
    assert await bench.result("1", "2", "yes", "x,y") == "<--since><1><--b=2><-f><-t><x><-t><y><z>"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{{.Name}} {{end}}", "{{.Name}} {{end}}"),
        (r"{range .items[*]}{.metadata.name}\{end}", "{range .items[*]}{.metadata.name}{end}"),
        (r"{} $HOME \${HOME} \n a{1,2}", r"{} $HOME ${HOME} \n a{1,2}"),
    ],
)
async def test_other_braces_are_text(bench, written, meant):
    await bench.define(f"command = [{PRINT}, '{written}']")
    assert await bench.result() == f"<{meant}>"


async def test_the_child_gets_only_a_minimal_environment_and_what_is_listed(bench):
    await bench.define(
        """command = ["env"]
        environment = { TOKEN = "${DEPLOY_TOKEN}", WHAT = "{x}", NONE = "{y}" }
        parameters.x = p{}
        parameters.y = p{optional = true}""",
        DEPLOY_TOKEN="s3cret-value\n",
        SLACK_BOT_TOKEN="xoxb-1",
        OTHER="1",
        HOME="/home/bot",
    )
    outcome = await bench.call("a b")
    seen = dict(line.split("=", 1) for line in outcome.result.splitlines())
    assert seen.pop("PATH")
    assert seen == {
        "HOME": "/home/bot",
        "TOKEN": "${DEPLOY_TOKEN}",
        "WHAT": "a b",
        "SAYSO_PRINCIPAL": "cli:ada",
        "SAYSO_CALL_ID": outcome.call.id,
    }


async def test_a_list_of_names_passes_those_variables_on(bench):
    await bench.define('command = ["printenv", "ZONE"]\nenvironment = ["ZONE"]', ZONE="eu")
    assert await bench.result() == "eu"


async def test_a_relative_program_is_found_in_the_commands_folder(bench):
    (script := bench.folder / "my ops" / "where.sh").parent.mkdir()
    script.write_text("#!/bin/sh\npwd -P")
    script.chmod(0o755)
    await bench.define('command = ["./where.sh"]\nfolder = "my ops"')
    assert await bench.result() == str(script.parent.resolve())
    script.unlink()
    assert await bench.failure() == "where.sh couldn't be started: No such file or directory."


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ('"echo", "{xs}"', "{xs} is no parameter. Did you mean x?"),
        ('"echo"', "parameter x is never used"),
        ('"{x}"', "can't name the program"),
        ('"/usr/bin/{x}"', "can't name the program"),
        ('["echo", "{x}"]', "outside any group"),
        ('"sh", "-c", "echo {x}"', "inside a script"),
        ('"/bin/bash", "-o", "pipefail", "-euc", "--", "echo {x}"', "inside a script"),
        ('"docker", "exec", "db", "sh", "-c", "echo {x}"', "inside a script"),
        ('"python3.12", "-c", "print({x})"', "inside a script"),
        ('"psql", "-h", "db.internal", "--command=select {x}"', "inside a script"),
        ('"sh", "{x}"', "would choose what sh runs"),
        ('"env", "A=1", "timeout", "5", "{x}"', "would choose what env runs"),
        ('"ssh", "web", "cat", "{x}"', "hands its arguments to a shell"),
        ('"echo", "--{x}"', "would choose an option"),
        ('"echo", "{x}", "${TOKEN}"', "Pass it under environment"),
        ('"no-such-program", "{x}"', "no program 'no-such-program' on the PATH"),
        ('"git log", "{x}"', "Give each argument its own string"),
        ('"./missing.sh", "{x}"', "doesn't exist or isn't executable"),
    ],
)
async def test_an_unsafe_or_mistaken_command_stops_the_start(bench, command, said):
    assert said in await bench.fault(f"command = [{command}]\nparameters.x = p{{}}")


@pytest.mark.parametrize(
    "command",
    [
        """ "sh", "-c", 'echo "$1"', "sh", "{x}" """,
        '"sh", "tool.sh", "-c", "{x}"',
        '"echo", "describe", "node", "{x}"',
        '"env", "NAME={x}", "echo"',
    ],
)
async def test_a_value_may_be_handed_to_a_script(bench, command):
    action = await bench.define(f"command = [{command}]\nparameters.x = p{{}}")
    assert [parameter.name for parameter in action.parameters] == ["x"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('environment = ["SLACK_BOT_TOKEN"]', "the bot's own secrets"),
        ('environment = { KEY = "${SAYSO_SECRET_KEY}" }', "the bot's own secrets"),
        ('environment = ["API_TOKN"]', "API_TOKN is not set. Add it to .env. Did you mean API_T"),
        ('environment = [{ A = "1" }]', "a list of names, or a table"),
        ('environment = ["A=1"]', "a list of names, or a table"),
        ('environment = { PATH = "{x}" }\nparameters.x = p{}', "would choose what runs"),
        ('folder = "nowhere"', "nowhere doesn't exist"),
    ],
)
async def test_a_mistaken_environment_stops_the_start(bench, keys, said):
    assert said in await bench.fault(f'command = ["env"]\n{keys}', API_TOKEN="1")


async def test_an_option_is_never_left_to_swallow_the_next_argument(bench):
    fault = await bench.fault(
        'command = ["echo", "--since", "{x}", "--dry-run"]\nparameters.x = p{optional = true}'
    )
    assert 'group them as ["--since", "{x}"]' in fault


async def test_two_sets_cannot_share_an_argument(bench):
    keys = 'p{type = "set", choices = ["a"]}'
    fault = await bench.fault(
        f'command = ["echo", "{{x}}{{y}}"]\nparameters.x = {keys}\nparameters.y = {keys}'
    )
    assert "share one place" in fault


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ('command = ["env"]\nenvironment.PATH = "$PATH:/opt/bin"', "Write ${PATH}"),
        ('command = ["echo", "${x}"]\nparameters.x = p{}', "write the parameter as {x}"),
        ('command = ["echo", "{x}"]', "Describe it as parameters.x"),
    ],
)
async def test_a_habit_from_the_shell_is_named_with_its_fix(bench, keys, fix):
    assert fix in await bench.fault(keys)


@pytest.mark.parametrize("script", [b"#!/no/such/shell\n", b"#!/bin/sh\r\necho hi\r\n"])
async def test_a_script_that_cannot_start_says_what_it_needs(bench, script):
    (bench.folder / "run.sh").write_bytes(script)
    (bench.folder / "run.sh").chmod(0o755)
    await bench.define('command = ["./run.sh"]')
    assert "#! line and Unix line endings" in await bench.failure()
