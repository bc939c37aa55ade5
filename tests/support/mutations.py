"""Files as a slip of the hand, a bad merge or another tool leaves them."""

from hypothesis import strategies as st

CONFLICT = "<<<<<<< HEAD\n- [ ] ours\n=======\n- [ ] theirs\n>>>>>>> other\n"
_PIECES = [
    *"[]{}:,-*&!|>'\"#%?\\\t\r\n\0\x85\ufeff",
    "```",
    "<!--",
    "---\n",
    "&a ",
    "*a",
    "!!set ",
    "[" * 600,
    CONFLICT,
]
_PIECES += [r"\U00110000", r"\ud800", r"\UFFFFFFFF", "- [-] ", "? [a]\n: b\n"]


@st.composite
def mutated(draw, sample):
    content = sample.encode()
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        piece = draw(st.sampled_from(_PIECES).map(str.encode) | st.binary(max_size=2))
        content = content[:start] + piece + content[start + draw(st.integers(0, 4)) :]
    return content
