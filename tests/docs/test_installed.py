"""What is installed works without the checkout."""
import re
import subprocess
from pathlib import Path

import planted
from support import BUILD


def test_an_installed_copy_finds_its_parts_and_its_links_work():
    subprocess.run(["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet",
                    "--destdir", Path("root").resolve()], check=True)
    (program,) = Path("root").glob("**/bin/aba")
    pages = list((program.parent.parent / "share/doc/aba").rglob("*.md"))
    links = [(page, path) for page in pages
             for path in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(
                 r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S))]
    assert len(links) > 50
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []

    assert "cores" in subprocess.check_output([program, "list"], text=True)
    assert "worse" in subprocess.check_output([program, "run", planted.write({"a": 1, "b": 2})],
                                              text=True)
