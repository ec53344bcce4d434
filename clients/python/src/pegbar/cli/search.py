"""The command search."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from pegbar import _enums
from pegbar.cli import arguments, motion_search, output
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.errors import InvalidValueError
from pegbar.motion_search import MotionResults
from pegbar.search import SearchResult, SearchResults

_LARGEST_PAGE = 500
_HEADINGS = ("NAME", "LIBRARY", "TYPE", "CATALOGUE", "LENGTH", "STATUS", "USERS", "AUTHOR", "TAGS")

# By the argument of `Reader.search` that each stands for.
_LISTS = {
    "types": ("--type", "types of data-block, or all; default: animation"),
    "libraries": ("--libraries", "libraries; default: that of --library, or else all"),
    "tags": ("--tags", "tags, of which it must have all"),
    "catalogues": ("--catalogue", "catalogues, with those beneath them"),
    "statuses": ("--status", ", ".join(_enums.VERSION_STATUS.choices)),
    "authors": ("--author", "authors"),
    "kinds": ("--kind", ", ".join(_enums.MOTION_KIND.choices)),
    "rates": ("--rate", "frame rates, such as 24 or 30000/1001"),
    "facets": ("--facets", f"count by: {', '.join(_enums.FACET.choices)}"),
}

_LIMITS = ("min_seconds", "max_seconds", "compatible_with", "min_joint_share")


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        pegbar search walk --catalogue hero --status approved
        pegbar search --compatible-with humanoid --max-seconds 2 --order length
        pegbar search --type all --facets library,type,tag --limit 10
        pegbar search --min-speed 2 --min-loop-quality 0.9
        pegbar search --like wave:30 --subtree shoulder.R
    """
    parser = commands.add("search", _search, "find clips, or other data-blocks", examples)
    parser.add_argument(
        "words", nargs="*", default=[], metavar="WORD", help="the start of a word; typos are fine"
    )
    for name, (option, meaning) in _LISTS.items():
        parser.add_argument(
            option,
            dest=name,
            type=arguments.names,
            action="extend",
            default=[],
            metavar="LIST",
            help=meaning,
        )
    parser.add_argument("--min-seconds", type=float, metavar="S")
    parser.add_argument("--max-seconds", type=float, metavar="S")
    parser.add_argument(
        "--compatible-with",
        default="",
        metavar="NAME",
        help="clips whose joints this Skeleton, Object or Animation has",
    )
    parser.add_argument(
        "--min-joint-share", type=float, metavar="K", help="of those joints; default: 1"
    )
    _add_paging(parser)
    motion_search.add_arguments(parser)


def _add_paging(parser: Parser) -> None:
    parser.add_choice("--order", _enums.SEARCH_ORDER.choices, "the order")
    parser.add_argument("--descending", action="store_true", help="turn the order round")
    parser.add_argument("--facet-size", type=int, default=0, metavar="N", help="default: 20")
    sizes = parser.add_mutually_exclusive_group()
    meaning = f"results on a page, up to {_LARGEST_PAGE}; default: 50"
    sizes.add_argument("--limit", type=int, default=50, metavar="N", help=meaning)
    sizes.add_argument("--all", action="store_true", help="every page")
    parser.add_argument("--page", default="", metavar="TOKEN", help="go on from an earlier page")


def _search(client: Client, args: Namespace) -> None:
    if not 1 <= args.limit <= _LARGEST_PAGE:
        raise InvalidValueError(f"--limit is from 1 to {_LARGEST_PAGE}; --all gives every result")
    conditions: dict[str, Any] = {name: getattr(args, name) for name in (*_LISTS, *_LIMITS)}
    conditions.update(
        text=" ".join(args.words),
        types=[] if "all" in args.types else args.types or ["animation"],
        libraries=args.libraries or args.library or (),
        page_size=_LARGEST_PAGE if args.all else args.limit,
        page_token=args.page,
    )
    if motion_search.is_asked(args):
        del conditions["facets"]
        _report_motion(args, motion_search.find(client, args, conditions))
        return
    found = client.search(
        order=args.order or "relevance",
        descending=args.descending,
        facet_size=args.facet_size,
        **conditions,
    )
    results = tuple(found) if args.all else found.page
    if not args.json:
        _print(found, results, is_complete=args.all or not found.next_page_token)
        return
    value = {
        "revision": found.revision,
        "count": found.total_count,
        "results": [*map(_fields, results)],
        "next_page_token": "" if args.all else found.next_page_token,
        "facets": found.facets,
        "corrections": found.corrections,
    }
    print(output.to_json(value))


def _report_motion(args: Namespace, found: MotionResults) -> None:
    results = tuple(found) if args.all else found.page
    token = "" if args.all else found.next_page_token
    output.warn(found.warnings)
    if args.json:
        rows = [
            {**_fields(each.animation), **{k: v for k, v in vars(each).items() if k != "animation"}}
            for each in results
        ]
        value = {"revision": found.revision, "count": found.total_count, "results": rows}
        print(output.to_json({**value, "next_page_token": token, "warnings": found.warnings}))
        return
    if results:
        motion_search.print_results(results)
    else:
        output.say("Nothing found.")
    if token:
        output.say(f"{len(results)} of {found.total_count}. For more, give --limit N or --all.")


def _fields(result: SearchResult) -> dict[str, Any]:
    rest = {name: value for name, value in vars(result).items() if name != "data_block"}
    return {**vars(result.data_block), **rest}


def _print(found: SearchResults, results: Sequence[SearchResult], *, is_complete: bool) -> None:
    for word, taken_for in found.corrections.items():
        output.say(f'Nothing has "{word}", so it was taken for: {", ".join(taken_for)}.')
    if results:
        output.table(_HEADINGS, map(_row, results))
    else:
        output.say("Nothing found.")
    if not is_complete:
        output.say(f"{len(results)} of {found.total_count}. For more, give --limit N or --all.")
    for name, facet in found.facets.items():
        more = [("...", "")] if facet.truncated else []
        output.section((name.upper(), "COUNT"), [*facet.counts.items(), *more])


def _row(result: SearchResult) -> tuple[object, ...]:
    block, info = result.data_block, result.info
    length = "-"
    if result.rate and result.range:
        length = f"{output.number(round(result.seconds, 2))} s"
        length += f" at {output.number(round(float(result.rate), 3))} fps"
    version = f" (v{result.newest_version})" if result.newest_version else ""
    return (
        block.name,
        block.library,
        info.kind if info.kind in ("pose", "snippet", "cache") else block.type,
        info.catalogue or "-",
        length,
        ", ".join(result.statuses) + version,
        output.users(result.user_count, fake_user=result.fake_user),
        info.author,
        ", ".join(info.tags),
    )
