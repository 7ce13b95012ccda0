"""Run this to rewrite the reference in docs/c-api.md from the public headers."""

import re
import textwrap

from pages import ROOT

PAGE = ROOT / "docs/c-api.md"
MARK = "<!-- The rest is made from the headers by tests/project/c_api.py. -->\n"
LIBRARIES = {"librbfkit": "core", "librbfkit_io": "io"}


def headers(library):
    return sorted(ROOT.glob(f"{LIBRARIES[library]}/include/rbfkit/*.h"))


def paragraphs(comment):
    text = re.sub(r"(?m)^(/\*| \*(?!/))|\*/", "", comment)
    text = re.sub(r'"([\w.-]+)"|\*?\b(?:rbf|RBF)_\w+|\*\w+', lambda m: f"`{m[1] or m[0]}`", text)
    text = re.sub(r"(?<![`\w])((?:\[[\w +\[]+\]+)+)", r"`\1`", text)
    text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)
    return [
        textwrap.fill(" ".join(part.split()), 110, break_on_hyphens=False)
        for part in re.split(r"\n\s*\n", text)
        if part.strip()
    ]


def section(header):
    """A comment stays above what it describes, and only the header's own becomes prose."""
    about, rest = header.read_text().split("#ifndef", 1)
    body = rest.split('extern "C" {\n#endif\n')[1].split("#ifdef __cplusplus")[0].strip()
    return "\n\n".join([f"### {header.name}", *paragraphs(about), f"```c\n{body}\n```"])


def page():
    parts = [PAGE.read_text().partition(MARK)[0] + MARK.rstrip()]
    for library in LIBRARIES:
        links = [f"[{h.name}](#{h.name.replace('.', '')})" for h in headers(library)]
        parts += [f"## {library}", textwrap.fill(" · ".join(links), 110)]
        parts += map(section, headers(library))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
