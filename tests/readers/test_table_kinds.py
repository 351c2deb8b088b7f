"""Hand-kept tables that invite a wrong reading. Each has its right result, or aba must ask."""
import pytest

from readers.reading import commands, medians, write

NOISE = [0.3, -0.2, 0.5, -0.4]


def rows(header, *patterns):
    """Four rows of each pattern in turn. <100> is 100 with a little noise; # counts the turns."""
    def fill(pattern, turn):
        parts = pattern.replace("#", str(turn + 1)).replace(">", "<").split("<")
        return "".join(f"{float(part) * (1 + NOISE[turn] / 100):.2f}" if i % 2 else part
                       for i, part in enumerate(parts))
    return header + "\n" + "".join(fill(p, turn) + "\n" for turn in range(4) for p in patterns)


def outcome(aba, text, *flags):
    """'case metric baseline>arm verdict change' of each comparison, less the usual names."""
    result = aba.json("analyze", write("t", text), *flags, status=None)
    return [" ".join([*(c[key] for key in ("case", "metric")
                        if c[key] not in ("default", "value", "time", "ms")),
                      f"{c['baseline']}>{c['arm']}", c["verdict"],
                      *([f"{round(c['change'], 2) + 0:+.0%}"] if c["change"] is not None else [])])
            for c in result["comparisons"]]


BETTER = ["old>new better -20%"]
VOID = ["old>new void"]
WIDE = rows("run,old,new", "#,<100>,<80>")
TWO_TABLES = "# small\n" + WIDE + "# large\n" + rows("run,old,new", "#,<1000>,<1200>")
NO_FLAGS = rows("flags,ms", "-O2,<80>", ",<100>", "-O3,<60>")
GRID = rows("gcc lex,gcc emit,icc lex,icc emit", "<100>,<50>,<80>,<60>")
EITHER_WAY = rows("thing,gcc,clang", "x,<100>,<80>", "y,<200>,<160>")

READ = {
    "versions": (rows("version,benchmark,ms", "1.9.0,a,<100>", "1.10.0,a,<180>", "1.9.0,b,<50>",
                      "1.10.0,b,<90>"),
                 ["a 1.9.0>1.10.0 worse +80%", "b 1.9.0>1.10.0 worse +80%"]),
    "versions under any heading": (rows("go,ms", "1.21.3,<100>", "1.22.0,<80>"),
                                   ["1.21.3>1.22.0 better -20%"]),
    "versions like dates": (rows("version,ms", "2024.1.5,<100>", "2024.2.1,<80>"),
                            ["2024.1.5>2024.2.1 better -20%"]),
    "branches": (rows("run,main,fix/a,feature/b", "#,<100>,<80>,<300>"),
                 ["main>fix/a better -20%", "main>feature/b worse +200%"]),
    "an arm called std": (rows("absl,std", "<100>,<40>"), ["absl>std better -60%"]),
    "a ratio without a telling name": (
        "old,new,x\n100.3,80.1,0.80\n99.8,80.4,0.81\n100.1,79.2,0.79\n", BETTER),
    "a speedup in times": (rows("old,new,gain", "<100>,<80>,1.25x"), BETTER),
    "a change in percent": (rows("old,new,change", "<100>,<80>,-20%"), BETTER),
    "a total that is a metric": (rows("arm,load,total", "old,<10>,<100>", "new,<10>,<150>"),
                                 ["load old>new same +0%", "total old>new worse +50%"]),
    "a benchmark called sum": ("test,old,new\nsort,10,8\nscan,20,16\nsum,5,10\n",
                               ["sort old>new inconclusive -20%", "scan old>new inconclusive -20%",
                                "sum old>new inconclusive +100%"]),
    "a total that adds up": ("test,old,new\nsort,10,8\nscan,20,16\nload,5,4\nSumme,35,28\n",
                             [f"{case} old>new inconclusive -20%"
                              for case in ("sort", "scan", "load")]),
    "crashed": (rows("arm,status,ms", "old,ok,<100>", "new,crashed,<3>"), VOID),
    "correct or not": (rows("arm,correct,ms", "old,true,<100>", "new,false,<3>"), VOID),
    "success as 1": (rows("arm,success,ms", "old,1,<100>", "new,0,<3>"), VOID),
    "an HTTP status": (rows("arm,status,ms", "old,200,<100>", "new,500,<3>"), VOID),
    "a failure in brackets": (rows("old,new", "<100>,<3> (crashed)"), VOID),
    "requests": (rows("arm,requests_sec", "old,<60>", "new,<30>"),
                 ["requests_sec old>new worse -50%"]),
    "errors": (rows("arm,errors/s", "old,<10>", "new,<50>"), ["errors/s old>new worse +400%"]),
    "mixed units": (rows("benchmark,arm,score,unit", "put,old,<100>,ops/s", "put,new,<50>,ops/s",
                         "get,old,<100>,ms/op", "get,new,<50>,ms/op"),
                    ["put score old>new worse -50%", "get score (ms/op) old>new better -50%"]),
    "rows that are metrics": (rows(",old,new", "latency (ms),<10>,<8>", "copy (MB/s),<100>,<80>"),
                              ["latency (ms) old>new better -20%",
                               "copy (MB/s) old>new worse -20%"]),
    "rows in units of their own": (rows(",old,new", "get,<10> ms,<8> ms", "put,<9> MB/s,<18> MB/s"),
                                   ["get old>new better -20%", "put old>new better +100%"]),
    "a setting beside old and new": (rows("tile,old,new", "768,<100>,<80>", "1024,<10>,<12>"),
                                     ["768 old>new better -20%", "1024 old>new worse +20%"]),
    "two metrics": (rows("run,old time,new time,old mem,new mem", "#,<100>,<80>,<50>,<60>"),
                    [*BETTER, "mem old>new worse +20%"]),
    "after before": (rows("time after (ms),time before (ms)", "<80>,<100>"),
                     ["time before>time after better -20%"]),
    "patched first": (rows("patched,vanilla", "<80>,<100>"), ["vanilla>patched better -20%"]),
    "a rate in each heading": (rows("old throughput,new throughput", "<100>,<80>"),
                               ["throughput old throughput>new throughput worse -20%"]),
    "a warm-up row": (WIDE.replace("\n", "\nwarmup,500,100\n", 1), BETTER),
    "a gap in aligned columns": ("run  old   new\n1    100   80\n2          81\n3    99    79\n"
                                 "4    101   81\n", BETTER),
    "blanks inside aligned cells": (rows("test case    old      new", "big one    <10> ms  <8> ms"),
                                    BETTER),
    "trials in a cell": ("\tcache off\tcache on\nsmall input\t1.00 1.01 0.99 (1.00)\t"
                         "0.80 0.81 0.79 (0.80)\nlarge\t400 402 398\t300, 302, 298\n",
                         ["small input cache off>cache on better -20%",
                          "large cache off>cache on better -25%"]),
    "a ratio in a cell": ("\told\tnew\ntotal\t500 ms\t400 ms (1.25×)\nload\t100 ms\t90\n",
                          ["total old>new inconclusive -20%", "load old>new inconclusive -10%"]),
    "two values in a cell": ("placed in\tt1\tt2\tt3\nnear\t80% / 60%\t81% / 61%\t80% / 60%\n"
                             "far\t40% / 90%\t41% / 91%\t40% / 90%\n",
                             ["value 1 near>far better -50%", "value 2 near>far worse +50%"]),
    "a remark in a cell": ("\tspeed t/s\t% of vendor 80\ndefault\t20.0\t25.0%\n"
                           "tiled\t18.0\t22.5% (slower)\n",
                           ["speed t/s default>tiled inconclusive -10%",
                            "% of vendor 80 default>tiled inconclusive -10%"]),
    "a date for each trial": (rows("run,date,old,new", "#,2025-01-0#,<100>,<80>"), BETTER),
    "times of day": (rows("time,arm,ms", "10:0#:00,old,<100>", "10:0#:30,new,<80>"), BETTER),
    "two metrics in camel case": (rows("oldTime,newTime,oldMem,newMem", "<100>,<80>,<50>,<60>"),
                                  ["Time old>new better -20%", "Mem old>new worse +20%"]),
    "a numbered warm-up": (WIDE.replace("\n", "\n0 (warm-up),500,100\n", 1), BETTER),
    "a gap in the first of two columns": (
        "  old    new\n100.1   80.1\n        79.9\n 99.8   79.8\n100.0   80.0\n", BETTER),
    "labels in a last column without a heading": (
        rows("old,new,", "<100>,<80>,a", "<10>,<12>,b"),
        ["a old>new better -20%", "b old>new worse +20%"]),
    "a pull request before main": (rows("PR,main", "<80>,<100>"), ["main>PR better -20%"]),
    "a percentage that was measured": (
        rows("config,p50_ms,p99_ms,miss %", "x,<10>,<20>,<30>", "y,<8>,<16>,<60>"),
        ["p50_ms x>y better -20%", "p99_ms x>y better -20%", "miss % x>y worse +100%"]),
    "two tables": (TWO_TABLES, ["small old>new better -20%", "large old>new worse +20%"]),
    "two tables without titles": (
        rows("old,new", "<100>,<80>") + "\n" + rows("old,new", "<100>,<120>"),
        ["line 2 old>new better -20%", "line 8 old>new worse +20%"]),
    "arms under titles": (rows("# before", "<100>") + rows("# after", "<80>"),
                          ["before>after better -20%"]),
    "a blank label": (NO_FLAGS, ["-O2>(none) worse +25%", "-O2>-O3 better -25%"]),
    "dates that are arms": (rows("date,ms", "2025-01-01,<100>", "2025-02-01,<80>"),
                            ["2025-01-01>2025-02-01 better -20%"]),
    "remarks that are cases": (rows("old,new,note", "<100>,<80>,cold", "<10>,<12>,hot"),
                               ["cold old>new better -20%", "hot old>new worse +20%"]),
    "a setting beside the arm": (rows("arm,Größe,ms", "old,768,<100>", "new,768,<80>",
                                      "old,1024,<10>", "new,1024,<12>"),
                                 ["768 old>new better -20%", "1024 old>new worse +20%"]),
    "a cold first trial": (
        "mode,iter,us\n" + "".join(f"{arm},{i},{base + i % 3 if i else 3 * base}\n"
                                   for arm, base in (("x", 1000), ("y", 2000)) for i in range(30)),
        ["us x>y worse +100%"]),
    "a long counter in any language": (
        "次数,方法,耗时\n" + "".join(f"{i + 1},{arm},{base + NOISE[i % 4]}\n" for i in range(12)
                               for arm, base in (("甲", 100), ("乙", 80))),
        ["耗时 甲>乙 better -20%"]),
    "a mean in any language": (rows("run,alt,neu", "#,<100>,<80>") + "Mittel,100.05,80.04\n",
                               ["alt>neu better -20%"]),
    "repetitions": (rows("arm,rep,ms", "old,#,<100>", "new,#,<80>"), BETTER),
    "numbered runs": (rows("Run No.,arm,ms", "#,old,<100>", "#,new,<80>"), BETTER),
}

ASKED = {
    "versions that are equal numbers": (rows("version,ms", "1.1,<100>", "1.10,<80>"),
                                        ["1.1>1.10 better -20%"]),
    "versions of two parts": (rows("python,time", "3.9,<100>", "3.12,<80>"),
                              ["3.9>3.12 better -20%"]),
    "a setting called max": (rows("threads,ms", "1,<100>", "2,<50>", "max,<25>"),
                             ["1>2 better -50%", "1>max better -75%"]),
    "pass and fail": (rows("arm,result,ms", "old,PASS,<100>", "new,FAIL,<3>"), VOID),
    "pass and fail under any heading": (rows("arm,x,ms", "old,ok,<100>", "new,timeout,<3>"), VOID),
    "an error message": (rows("arm,ms,error", "old,<100>,", "new,<3>,no such file"), VOID),
    "run ids": (rows("run_uuid,run_num,test_command,mode,result",
                     "a#f,#,read,stock,<40>", "a#f,#,write,stock,<70>",
                     "b#e,#,read,tuned,<32>", "b#e,#,write,tuned,<56>"),
                ["read result stock>tuned better -20%", "write result stock>tuned better -20%"]),
    "a setting of close values": (rows("ktile,time", "768,<100>", "1024,<80>"),
                                  ["768>1024 better -20%"]),
    "a setting in the last column": (rows("time,ktile", "<100>,768", "<80>,1024"),
                                     ["768>1024 better -20%"]),
    "settings that are sizes": (rows("buffer,time", "4K,<100>", "1M,<80>"), ["4K>1M better -20%"]),
    "a warm-up column": ("arm,warmup,run 1,run 2,run 3\n"
                         "old,500,100,101,99\nnew,90,80,81,79\n", BETTER),
    "a tick and a cross": (rows("arm,output,ms", "old,✓,<100>", "new,✗,<3>"), VOID),
    "a status among other words": (rows("arm,test_status,ms", "old,good,<100>", "new,bad,<3>"),
                                   VOID),
    "a setting with a unit": (rows("clock (MHz),ms", "1800,<100>", "2400,<80>"),
                              ["1800>2400 better -20%"]),
    "a warm-up flag": (rows("arm,warmup,ms", "old,0,<100>", "new,0,<80>") + "old,1,500\n",
                       ["0 " + BETTER[0]]),
    "trials across in any order": ("mean,run 3,run 1,run 2,arm\n100,100,101,99,old\n"
                                   "80,80,81,79,new\n", BETTER),
    "a release before main": (rows("v1.2,main", "<100>,<80>"), ["v1.2>main better -20%"]),
    "a percentage beside the arms": (rows("old,new,% saved", "<100>,<80>,19%"), BETTER),
    "coarse times": ("a,b\n" + "12,15\n13,16\n14,16\n12,16\n13,15\n14,16\n" * 3,
                     ["a>b worse +21%"]),
    "a warm-up phase": (rows("arm,phase,ms", "old,run,<100>", "new,run,<80>")
                        + "old,warmup,500\n", ["run " + BETTER[0]]),
    "two metrics by unit": (rows("gcc_ms,gcc_kb,icc_ms,icc_kb", "<100>,<50>,<80>,<60>"),
                            ["gcc>icc better -20%"]),
    "rivals called benchmarks": (
        rows("benchmark,n,ms", "x,10,<10>", "y,10,<8>", "x,50,<50>", "y,50,<60>"),
        ["10 x>y better -20%", "50 x>y worse +20%"]),
    "sizes for headings": ("sort,100,1000,4096\nx,10,101,515\ny,5,202,618\n", [
        "100 x>y inconclusive -50%", "1000 x>y inconclusive +100%", "4096 x>y inconclusive +20%"]),
    "a sweep beside coarse times": ("n,a,b\n1,1,3\n2,1,6\n4,1,125\n8,1,250\n16,1,125\n32,2,250\n", [
        f"{n} a>b inconclusive +{change}%" for n, change in zip(
            (1, 2, 4, 8, 16, 32), (200, 500, 12400, 24900, 12400, 12400))]),
    "switches of each arm": (rows("gcc O2,gcc O3,icc O2,icc O3", "<100>,<80>,<50>,<120>"),
                             ["gcc O2>gcc O3 better -20%", "gcc O2>icc O2 better -50%",
                              "gcc O2>icc O3 worse +20%"]),
    "phases of each arm": (rows("gcc compile,gcc link,clang compile,clang link",
                                "<100>,<10>,<80>,<12>"),
                           ["gcc link>clang link worse +20%"]),
    "phases of the work": (rows("name,prefill,decode", "x,<100>,<10>", "y,<80>,<12>"),
                           ["prefill x>y better -20%", "decode x>y worse +20%"]),
    "job ids": (rows("ci job,arm,ms", "j-#,old,<100>", "j-#,new,<80>"), BETTER),
    "an exit code": (rows("arm,rc,ms", "old,0,<100>", "new,139,<3>"), VOID),
    "a count that starts again": (
        rows("run,arm,ms", "#,old,<100>", "#,new,<80>")
        + rows("", "#,old,<100>", "#,new,<80>").lstrip(), BETTER),
    "files joined": (WIDE + WIDE, BETTER),
    "a counter that matters": ("cores,old,new\n1,99,80\n2,50,41\n3,33,39\n", [
        "1 old>new inconclusive -19%", "2 old>new inconclusive -18%",
        "3 old>new inconclusive +18%"]),
    "a counter that matters a little": (
        "n,arm,ms\n1,old,100\n2,old,100.2\n3,old,99.9\n1,new,100.1\n2,new,100\n3,new,105\n",
        [f"{n} old>new inconclusive +{change}%" for n, change in ((1, 0), (2, 0), (3, 5))]),
    "a short counter in any language": (rows("次数,方法,耗时", "#,甲,<100>", "#,乙,<80>"),
                                        ["耗时 甲>乙 better -20%"]),
    "a mean under a short counter": (rows("Nr,alt,neu", "#,<100>,<80>") + "Mittel,100.05,80.04\n",
                                     ["alt>neu better -20%"]),
    "a counter that matters by 2%": (
        "n,arm,ms\n1,old,100\n2,old,100.2\n3,old,99.9\n1,new,100.1\n2,new,100\n3,new,102\n",
        [f"{n} old>new inconclusive +{change}%" for n, change in ((1, 0), (2, 0), (3, 2))]),
    "a long counter that matters by 2%": (
        "n,old,new\n" + "".join(f"{n},100,{100 + 2 * (n > 6)}\n" for n in range(1, 13)),
        [f"{n} old>new inconclusive +{2 * (n > 6)}%" for n in range(1, 13)]),
    "a long counter that matters a little": (
        "n,old,new\n" + "".join(f"{n},100,{100 + 6 * (n > 6)}\n" for n in range(1, 13)),
        [f"{n} old>new inconclusive +{6 * (n > 6)}%" for n in range(1, 13)]),
    "a failure in other words": (rows("arm,x,ms", "old,PASSED,<100>", "new,FAILED twice,<3>"),
                                 VOID),
    "a failure in another language": (rows("arm,ms,结果", "old,<100>,成功", "new,<3>,失败"), VOID),
    "a remark of failure": (rows("arm,ms,notes", "old,<100>,", "new,<3>,crashed early"), VOID),
    "labels as cases": (EITHER_WAY, ["x gcc>clang better -20%", "y gcc>clang better -20%"]),
    "labels as arms": (EITHER_WAY, ["gcc x>y worse +100%", "clang x>y worse +100%"]),
    "two columns like arms": (rows("mode,config,ms", "a,x,<10>", "b,x,<20>", "a,y,<5>", "b,y,<10>"),
                              ["a x>y better -50%", "b x>y better -50%"]),
    "two factors of the arms": (rows("cc,lto,ms", "a,x,<10>", "b,x,<20>", "a,y,<5>", "b,y,<15>"),
                                ["a+x>b+x worse +100%", "a+x>a+y better -50%",
                                 "a+x>b+y worse +50%"]),
    "another quantity": (rows("run,old,new,temp", "#,<100>,<80>,<45>"), BETTER),
    "a first arm that never varies": (rows("tcc,gcc,icc", "125,<100>,<80>"),
                                      ["tcc>gcc better -20%", "tcc>icc better -36%"]),
    "an arm that never varies": (rows("gcc,icc,tcc", "<100>,<80>,300"),
                                 ["gcc>icc better -20%", "gcc>tcc worse +200%"]),
    "a name before main": (rows("simd,main", "<80>,<100>"), ["main>simd better -20%"]),
    "headings of two halves": (GRID, ["gcc emit>icc emit worse +20%"]),
    "a column without a heading": (rows("old,,new", "<100>,<7>,<80>"), BETTER),
}


@pytest.mark.parametrize("kind", READ)
def test_a_table_gives_its_right_result(aba, kind):
    text, expected = READ[kind]
    assert outcome(aba, text) == expected


@pytest.mark.parametrize("kind", ASKED)
def test_a_question_has_a_command_that_gives_the_right_result(aba, kind):
    text, expected = ASKED[kind]
    asked = aba("analyze", write("t", text), status=2)
    assert expected in [outcome(aba, text, *command[2:]) for command in commands(asked)]


@pytest.mark.parametrize("text, message", [
    ("old,new\n-1e200,-1.2e200\n", ":2: '-1e200' is past the limit"),
    ("run old new\n1 100 80\n2 81\n", ":3: this row has 2 of 3 cells"),
    ("old\tnew\n100 101 102\t200 201 202\n110 111 112\t210 211 212\n", "one number or several"),
    ("old,new\n1.2 s,1.1 s\n900,1.0 s\n", ":3: '900' in column 'old' is ambiguous"),
    (rows("arm,size,ms", ",10,<10>", ",20,<20>"), "column 'arm' is empty"),
    (rows("size,ms", "10,<10>", "20,<20>"), "--case-column size"),
    (WIDE + rows("run,gcc,icc", "#,<10>,<12>"), ":6: "),
    ("path\tbw\nnear\t10-12 GB/s\nmid\t4 GB/s\nfar\t2 GB/s\n", ":2: '10-12 GB/s'"),
    ("name,old,new\nx,10,crashed\ny,20,crashed\n", ":2: 'crashed' in column 'new'"),
    ("1000 loops, best of 5: 20.1 usec per loop\n", "this is a log"),
    ("Running test A\nElapsed 12.5 ms\n" * 3, "this is a log"),
    ("".join(f"Run {i}: 20.{i} ms\n" for i in range(5)), "this is a log"),
    ("real\t0m1.039s\nuser\t0m0.919s\nsys\t0m0.009s\n", "the shell's time"),
    ('arm,ms\na,1\n"b,2\nb,3\n', ":3: a quote opens on this line"),
    ('"arm,ms\na,1\nb,2\n', ":1: a quote opens on this line"),
    ('arm,ms\n"a,1\nb,2\n', ":2: a quote opens on this line"),
])
def test_what_cannot_be_read_is_refused_at_its_place(aba, text, message):
    assert message in aba("analyze", write("t", text), status=2).stderr


@pytest.mark.parametrize("old, new, expected", [
    ("1:01", "0:51", (61, 51)), ("1:00:01", "59:59", (3601, 3599)), ("1m30s", "45s", (90, 45)),
    ("1 min 20 s", "40 s", (80, 40)), ("981M", "1.5G", (981, 1536)), ("900k", "1200k", (9e5, 12e5)),
    ("12.0 GB/s (cold)", "~4 GB/s", (12, 4)), ("≈5", "7*", (5, 7)), ("5 6 7 ms", "1 s", (6, 1000)),
])
def test_forms_of_a_value(aba, old, new, expected):
    found = medians(aba.json("analyze", write("t", f"arm\tcost\nold\t{old}\nnew\t{new}\n")))
    assert (found["old"][1], found["new"][1]) == expected


def test_a_label_that_first_changes_late_makes_a_second_case(aba):
    text = "arm,disk,ms\n" + "a,hdd,1\nb,hdd,2\n" * 40000 + "a,ssd,3\nb,ssd,4\n" * 3
    found = medians(aba.json("analyze", write("t", text), "--case-column", "disk"))
    assert ["analyze", "t", "--case-column", "disk"] in commands(aba("analyze", "t", status=2))
    assert (found["ssd", "b"], found["hdd", "a"]) == ((3, 4), (40000, 1))


def test_any_columns_can_be_named_as_the_arms(aba):
    assert outcome(aba, GRID, "--arm-column", "gcc lex", "--arm-column", "icc emit") == [
        "gcc lex>icc emit better -40%"]


def test_a_slower_branch_breaks_the_check(aba):
    table = write("t.csv", READ["branches"][0])
    result = aba("check", table, "--expect", "not worse", "--better", "lower", status=1)
    assert "feature/b" in result.stdout and "1 holds, 1 broken" in result.stdout


@pytest.mark.parametrize("cells, median", [
    ("1:01 1:03", 62), ("0m1,5s 0m2,5s", 2), ("1:02.50 1:03.50", 63), ("981M 983M", 982),
    ("1:01 1:02.50", 61.75)])
def test_a_lone_column_takes_every_form_of_value(aba, cells, median):
    assert medians(aba.json("analyze", write("t", cells.replace(" ", "\n")))) == {"t": (2, median)}


def test_flags_name_the_columns(aba):
    text = rows("p,q,r,s", "#,<100>,<80>,<7>")
    assert outcome(aba, text, "--arm-column", "r", "--arm-column", "q", "--trial-column", "p",
                   "--baseline", "q") == ["q>r better -20%"]
    text = rows("p,q,r", "1,8,<100>", "2,8,<80>", "1,9,<10>", "2,9,<12>")
    assert outcome(aba, text, "--arm-column", "1", "--case-column", "Q") == [
        "8 r 1>2 better -20%", "9 r 1>2 worse +20%"]
    for flags, message in [(["--arm-column", "pp"], "did you mean 'p'"),
                           (["--arm-column", "p", "--case-column", "p"], "named twice")]:
        assert message in aba("analyze", "t", *flags, status=2).stderr
    write("go.txt", "BenchmarkA 1 5 ns/op\n")
    assert "are for tables" in aba("analyze", "go.txt", "--arm-column", "p", status=2).stderr


def test_one_line_accounts_for_every_column_and_row(aba):
    text = "Title\n" + rows("run,date,test,old (ms),new (ms)", "#,2025-01-0#,a,<10>,<8>",
                            "#,2025-01-0#,b,<20>,<16>") + "Mean,,,15,12\n"
    line = aba.json("analyze", write("t", text), "--better", "higher")["reading"]
    assert line == (
        "Read as arms 'old' (baseline), 'new', paired; cases 'a', 'b'; metric 'time' (ms, higher "
        "is better); 8 rows; trial numbers from column 'run'; an arm in each of columns "
        "'old (ms)', 'new (ms)'; cases from column 'test'; left out: column 'date' (dates or ids)"
        "; lines above the table left out: 1, the first on line 1; totals and rows "
        "without a trial's number left out: 1, the first on line 11.")
    assert line in " ".join(aba("analyze", "t", "--better", "higher").stdout.split())
    both = aba.json("analyze", write("a", "ms\n1\n2\n"), write("b", "ms\n3\n# slow\n"))["reading"]
    assert "'a' (baseline), 'b'" in both and "b: 1 row; titles, comments" in both


def test_a_file_in_which_every_trial_failed_does_not_pass(aba):
    old = write("old", rows("x,ms", "PASS,<100>"))
    asked = aba("check", old, write("new", rows("x,ms", "FAIL,<3>")), "--expect", "not worse",
                status=2)
    aba(*commands(asked)[0], status=3)


def test_a_numbered_trial_with_a_remark_is_kept(aba):
    found = medians(aba.json("analyze", write("t", WIDE + "5 (retry),100,300\n")))
    assert found["new"][0] == 5


def test_a_void_comparison_shows_the_baseline_as_measured(aba):
    shown = aba("analyze", write("t", READ["crashed"][0]), status=3).stdout
    assert "100 ms" in shown
