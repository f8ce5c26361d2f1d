"""Turns FASTA alignments and Newick trees into the arrays that `phylogenetics` takes."""

import re
from collections.abc import Sequence

import numpy as np

from fairdraw.reference._arguments import require_that
from fairdraw.reference.arrays import FloatArray, IntArray


def parse_fasta(fasta: str) -> tuple[list[str], IntArray]:
    """The names, and the (tips, sites) states: 0–3 for A, C, G and T or U, and otherwise −1."""
    records = re.findall(r"^>[ \t]*(\S+).*([^>]*)", fasta, flags=re.MULTILINE)
    sequences = ["".join(lines.split()).upper().replace("U", "T") for _, lines in records]
    require_that(len(set(map(len, sequences))) == 1, "fasta must hold sequences of one length")
    tips = np.array([["ACGT".find(base) for base in sequence] for sequence in sequences])
    return [name for name, _ in records], tips


def parse_newick(newick: str, names: Sequence[str]) -> tuple[IntArray, FloatArray]:
    """`parents` and `branch_lengths` of a tree such as `((a:1,b:2):1,c:3);`, with tip i names[i].

    Every branch needs a length. Comments and the labels of inner nodes are ignored.
    """
    text = re.sub(r"\[.*?\]|\s", "", newick)
    require_that(
        sorted(re.findall(r"[(,]([^(),:;]+)", text)) == sorted(set(names)) == sorted(names),
        "newick must have one tip for each of the names",
    )
    # The innermost group is replaced by a new node, so that children come before their parents.
    numbers = {name: tip for tip, name in enumerate(names)}
    parents, branch_lengths = [-1] * len(names), [0.0] * len(names)
    while group := re.search(r"\(([^()]*)\)[^(),:;]*", text):
        node = len(parents)
        for child in group[1].split(","):
            name, _, length = child.partition(":")
            require_that(
                name in numbers and bool(re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", length)),
                f"newick must give each branch a node and a length, unlike {child!r}",
            )
            parents[numbers[name]], branch_lengths[numbers[name]] = node, float(length)
        parents.append(-1)
        branch_lengths.append(0.0)
        numbers[f"[{node}]"] = node  # No tip has such a name, as brackets mark a comment.
        text = f"{text[: group.start()]}[{node}]{text[group.end() :]}"
    require_that(bool(re.fullmatch(r"\[\d+\](:[^(),;]+)?;?", text)), "newick must hold one tree")
    return np.array(parents), np.array(branch_lengths)
