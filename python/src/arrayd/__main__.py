"""Moves NetCDF files and Zarr stores into and out of an arrayd database, a slab at a time."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import get_args

import arrayd
from arrayd._upload import NaN


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--help", action="help", help="show this help")  # without -h, which is the host
    place = shared.add_mutually_exclusive_group()
    place.add_argument("--data", metavar="DIR", type=Path, help="open this data directory, with no server")
    place.add_argument("-h", "--host", help="the server's host (default $PGHOST or 127.0.0.1)")
    shared.add_argument("-p", "--port", help="the server's port (default $PGPORT or 1239)")
    shared.add_argument("-U", "--username", metavar="NAME", help="the account (default $PGUSER or your login name)")

    parser = argparse.ArgumentParser(prog="python -m arrayd", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    load = commands.add_parser("load", parents=[shared], add_help=False, help="store NetCDF files or Zarr stores as an array")
    load.add_argument("name", metavar="NAME", help="the array")
    load.add_argument("files", metavar="FILE", type=Path, nargs="+", help="those after the first are appended, in this order")
    load.add_argument("--var", metavar="V", action="append", default=[], help="store only this variable; may be repeated")
    load.add_argument("--nan", choices=get_args(NaN), default="empty", help="what NaN becomes (default empty)")
    load.add_argument("--no-decode-times", dest="decode_times", action="store_false", help="keep times as the file's numbers")
    mode = load.add_mutually_exclusive_group()
    mode.add_argument("--append", action="store_true", help="add to NAME, or create it")
    mode.add_argument("--replace", action="store_true", help="replace NAME, or create it")
    export = commands.add_parser("export", parents=[shared], add_help=False, help="write a grid as NetCDF or Zarr")
    export.add_argument("query", metavar="QUERY", help="an array or a query")
    export.add_argument("file", metavar="FILE", type=Path, help="a new file whose name ends in .nc or .zarr")
    return parser


def _run(args: argparse.Namespace) -> None:
    if args.command == "export" and args.data and not args.data.is_dir():
        raise FileNotFoundError(f"there is no database in {args.data}")
    with arrayd.open(args.data) if args.data else arrayd.connect(host=args.host, port=args.port, user=args.username) as db:
        if args.command == "load":
            db.load_grids(
                args.name,
                args.files,
                variables=args.var,
                append=args.append,
                replace=args.replace,
                nan=args.nan,
                decode_times=args.decode_times,
            )
        else:
            db.export_grid(args.query, args.file)


def main() -> int:
    args = _parser().parse_args()
    warnings.formatwarning = lambda message, *_, **__: f"WARNING:  {message}\n"
    try:
        _run(args)
    except (arrayd.Error, ImportError, MemoryError, OSError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        print(f"arrayd: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("arrayd: interrupted", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
