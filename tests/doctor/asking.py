"""Asks the doctor, and pastes its fixes into a shell."""

import json
import shlex

from support.places import NVJL, run

STEERING = ("LD_", "NVJL_")


def doctor(*arguments, **variables):
    done = run(NVJL, "doctor", "--json", *arguments, **variables)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    unknown = 3 if {"--run", "--strict"} & set(arguments) else 0
    assert done.returncode == {"ok": 0, "problems": 1, "unknown": unknown}[report["verdict"]]
    assert bool(report["problems"]) == (report["verdict"] == "problems")
    assert report["verdict"] == "problems" or bool(report["unknown"]) == (report["verdict"] != "ok")
    return report


def watch(*command, **variables):
    return doctor("--run", *command, **variables)


def codes(report):
    return [each["code"] for each in report["problems"]]


def paste(fix, variables):
    """Runs a fix, and returns the variables as it leaves them."""
    done = run("/bin/sh", "-c", f"{{ {fix}\n}} >&2 && env -0", **variables)
    assert done.returncode == 0, f"{fix}\n{done.stderr}"
    left = dict(each.split("=", 1) for each in done.stdout.split("\0")[:-1])
    steering = {key: value for key, value in left.items() if key.startswith(STEERING)}
    return {
        key: value for key, value in variables.items() if not key.startswith(STEERING)
    } | steering


def follow(report, command, variables):
    """Pastes each fix. Returns the command and the variables to go on with."""
    for problem in report["problems"]:
        variables = paste(problem["fix"], variables)
        last = shlex.split(problem["fix"].rpartition(" && ")[2])
        if last[1:3] == ["run", "--audit"]:
            command = last
    return command, variables


def cure(arguments, command, *words, **variables):
    """There is one problem, in these words. After its fix, the command and the doctor are well."""
    report = doctor(*arguments, **variables)
    [problem] = report["problems"]
    for word in words:
        assert str(word) in problem["summary"]
    command, variables = follow(report, command, variables)
    done = run(*command, **variables)
    assert done.returncode == 0, f"{problem}\n{done.stderr}"
    again = ["--run", *command] if "--run" in arguments else arguments
    assert not doctor(*again, **variables)["problems"]
    return problem
