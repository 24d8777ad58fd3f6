import pytest
from support import refusal, run


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("moses-ff train --seed 1 --seed=2", "--seed"),
        ("moses-ff align --source a --target b --source c", "--source"),
        ("moses-ff lm text -o a --output b", "--output"),
        ("decorate-rules table --max-span 5 -o a --max-span 6", "--max-span"),
    ],
)
def test_an_option_with_one_value_refuses_a_second(command, option):
    assert f"{option} takes one value" in refusal(*command.split())


def test_the_decoder_takes_the_first_of_a_repeated_flag_as_moses_does(sample):
    flags = ["-config", "absent", "-f", sample.plain_ini, "-f", "absent"]
    lists = ["-n-best-list", "-", "2", "-n-best-list", "-", "5"]
    result = run("moses-ff-decode", *flags, *lists, stdin="der hund ist im garten .\n")
    assert sum(line.startswith("0 |||") for line in result.stdout.splitlines()) == 2
    assert "Ignoring -n-best-list - 5" in result.stderr
