"""What the tests of suites read off a report."""
GATE = "--expect", "not worse"


def states(result):
    return {claim["case"]: claim["state"] for claim in result["claims"]}


def changes(result):
    return {c["case"]: c["change"] for c in result["comparisons"]}


def notes(result):
    return " ".join(result["notes"])
