"""A program as one C99 file, which starts with a comment on how to call it."""

import json
import textwrap

from ...runtime.types import Json
from .c_code import Statements
from .program import Program

_BYTES_PER_DOUBLE = 8
_TEMPLATE = """\
/* A model exported by ga_elm, in C99. Link with the maths library (-lm).

   {signature};

   It predicts one row. It keeps no state and allocates nothing, so threads may share it.
   Its working array takes {stack:,} bytes of stack.
{notes}

{inputs}

{outputs}
*/

#include <math.h>

#ifdef __FAST_MATH__
#error "compile this file without -ffast-math: it relies on NaN and on exact comparisons"
#endif

#define {macro}_N_INPUTS {n_inputs}
#define {macro}_N_OUTPUTS {n_outputs}

{signature};

{tables}

{signature}
{{
    double work[{work_size}] = {{0.0}};
{statements}
}}
"""


def to_c(program: Program, name: str) -> bytes:
    """The file's content, in ASCII. `name` must be an identifier."""
    statements = Statements(program.result, name)
    text = _TEMPLATE.format(
        signature=f"void {name}_predict(const double *inputs, double *outputs)",
        stack=_BYTES_PER_DOUBLE * statements.work_size,
        notes=textwrap.indent("\n".join(program.notes), "   "),
        inputs=_listing("inputs", program.inputs),
        outputs=_listing("outputs", program.outputs),
        macro=name.upper(),
        n_inputs=len(program.inputs),
        n_outputs=len(program.outputs),
        tables="\n".join(statements.tables),
        work_size=statements.work_size,
        statements=textwrap.indent("\n".join(statements.lines), "    "),
    )
    return text.encode("ascii")


def _listing(array: str, entries: list[Json]) -> str:
    """A line of JSON for each entry, which is the only place where a user's text appears.

    JSON escapes line ends and all that is not printable ASCII. Without * no comment can start or
    end, and without ? there is no trigraph.
    """
    lines = [f"   {array}[{place}]: {json.dumps(entry)}" for place, entry in enumerate(entries)]
    return "\n".join(lines).replace("*", r"\u002a").replace("?", r"\u003f")
