"""Tables made from known arms, cases and effects, under headings that mean nothing or mislead."""
import itertools
import json
import random

import pytest

from readers.reading import commands, write

HEADINGS = """input_size version threads mode config name size n id level type seed score result
cores procs batch Größe Verfahren tamaño método размер метод 方法 规模 核数 zebra quartz""".split()
ARMS = [["quick", "merge"], ["甲", "乙", "丙"], ["old", "new"], ["1", "16"], ["768", "1024"],
        ["1.9.0", "1.10.0"], ["1", "2", "3", "4"], ["-O2", "-O3"]]
CASES = [["klein", "groß"], ["576", "600", "625"], ["100", "1000", "10000"], ["1", "2", "3"],
         ["0.1", "0.5"], ["q1", "q2", "q3"], ["4K", "1M"], ["0", "1"]]


def make(rng):
    """A table, and the change that each comparison should find, by its two arms."""
    arms = rng.choice(ARMS)
    factors = rng.sample(CASES, rng.choice([0, 1, 1, 2]))
    cases = list(itertools.product(*factors))
    sizes = {case: rng.choice([10, 40, 300]) * 1.6 ** i for i, case in enumerate(cases)}
    effects = {(case, arm): rng.choice([0.5, 0.7, 1.5, 2]) if arm != arms[0] else 1
               for case in cases for arm in arms}
    wide = not arms[0][0].isdigit() and rng.random() < 0.4
    counted, trials = rng.random() < 0.5, rng.choice([4, 6, 10])

    def value(case, arm):
        return f"{sizes[case] * effects[case, arm] * rng.gauss(1, 0.005):.3f}"

    body = [[*[str(trial + 1)] * counted, *case,
             *([value(case, a) for a in arms] if wide else [arm, value(case, arm)])]
            for case in cases for arm in arms[:1 if wide else None] for trial in range(trials)]
    if rng.random() < 0.3:
        del body[rng.randrange(1, len(body))]
    if rng.random() < 0.3:
        body[1:] = rng.sample(body[1:], len(body) - 1)
    names = rng.sample(HEADINGS, len(body[0]))
    if wide:
        names[-len(arms):] = arms
    elif rng.random() < 0.5:
        names[-1] += "_ms"
    order = list(range(len(names)))
    if not wide and rng.random() < 0.4:
        rng.shuffle(order)
    text = "".join(",".join(row[i] for i in order) + "\n" for row in [names, *body])
    return text, sorted((arms[0], arm, effect) for (_, arm), effect in effects.items()
                        if arm != arms[0])


def is_right(done, truth):
    found = sorted((c["baseline"], c["arm"], 1 + c["change"])
                   for c in json.loads(done.stdout)["comparisons"])
    return len(found) == len(truth) and all(
        f[:2] == t[:2] and f[2] == pytest.approx(t[2], rel=0.03) for f, t in zip(found, truth))


@pytest.mark.parametrize("seed", range(120))
def test_a_table_is_read_rightly_or_one_printed_command_reads_it_so(aba, seed):
    text, truth = make(random.Random(seed))
    done = aba("analyze", write("t.csv", text), "--format", "json", status=None)
    if done.returncode == 0:
        assert is_right(done, truth), text[:120] + json.loads(done.stdout)["reading"]
    else:
        answers = [aba(*command, status=None) for command in commands(done)]
        assert {answer.returncode for answer in answers} <= {0, 3}
        assert any(is_right(answer, truth) for answer in answers), text[:120] + done.stderr
