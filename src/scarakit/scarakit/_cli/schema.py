"""`scarakit schema`: prints the JSON Schema of cells or of programs, for an editor."""

from __future__ import annotations

import argparse
import json

from scarakit._cell.schema import cell_schema
from scarakit._programs.schema import program_schema

SCHEMAS = {"cell": cell_schema, "program": program_schema}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit schema`."""
    parser.add_argument("kind", choices=SCHEMAS, help="of file")


def run(args: argparse.Namespace) -> None:
    """Print the schema of the chosen kind of file."""
    print(json.dumps(SCHEMAS[args.kind](), indent=1))
