"""The manual page and the completions, in the programs that read them."""

import subprocess

import pytest

# Each prints what the shell offers after the words in $1, one a line.
BASH = """
source completions
read -ra COMP_WORDS <<<"$1"
[[ $1 != *" " ]] || COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_weir
printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only at a terminal, so its two ways to offer words are stood in for.
ZSH = """
words=("${(@s: :)1}") CURRENT=${#words}
compadd() { shift; print -l -- ${(M)@:#${words[CURRENT]}*} }
_files() { }
_weir() { source ./completions }
_weir
"""
FISH = "source completions; complete -C $argv[1] | cut -f1"


@pytest.mark.parametrize(
    "shell",
    [["bash", "-c", BASH, "bash"], ["zsh", "-f", "-c", ZSH, "zsh"], ["fish", "--no-config", "-c", FISH]],
    ids=lambda shell: shell[0],
)
def test_a_shell_completes_commands_options_and_formats(weir, shell):
    weir.write("completions", weir.run("completions", shell[0]).stdout.encode())

    def offers(line):
        done = subprocess.run([*shell, line], cwd=weir.folder, capture_output=True, text=True)
        assert done.stderr == ""
        return sorted(done.stdout.split())

    assert offers("weir appr") == ["approve"]
    assert offers("weir -c weir.yaml repair dr") == ["draft"]
    assert offers("weir approve 1 --b") == ["--budget"]
    assert offers("weir status --b") == []
    assert offers("weir status --format ") == ["json", "text"]


def test_an_unknown_shell_is_refused(weir):
    assert "bash, zsh and fish" in weir.run("completions", "csh", status=2).stderr


def test_the_manual_page_renders_and_has_every_command(weir):
    page = weir.run("manual").stdout
    rendered = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
        input=page,
        capture_output=True,
        text=True,
    )
    assert rendered.stderr == ""
    listed = weir.run("--help").stdout.split("Subcommands:\n")[1].split("\n\n")[0].splitlines()
    commands = [line.split()[0] for line in listed if not line.startswith("   ")]
    assert len(commands) > 20
    assert [command for command in commands if f"weir {command}" not in rendered.stdout] == []
    assert "weir approve ID --sha256 TEXT --budget N" in rendered.stdout
