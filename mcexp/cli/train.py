"""The main job: `mcexp KEY=VALUE ...`, alone or as a sweep."""

import argparse

from mcexp.cli.common import Parser
from mcexp.errors import McexpError
from mcexp.version import __version__


def parser() -> argparse.ArgumentParser:
    """Hydra's flags. Its own parser cannot be built on Python 3.14."""
    flags = Parser(prog="mcexp", usage="mcexp [-m] [KEY=VALUE ...]\n       mcexp COMMAND [--help]", add_help=False)
    add = flags.add_argument
    add("overrides", nargs="*", help=argparse.SUPPRESS)
    add("-m", "--multirun", action="store_true", help="run every combination of the values, as in env=taxi,cliff")
    add("-cd", "--config-dir", metavar="DIR", help="a config folder of your own, searched before ./conf")
    add("-cp", "--config-path", metavar="DIR", help="a config folder to use in place of ./conf")
    add("-cn", "--config-name", metavar="NAME", help="a main file to use in place of its config.yaml")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="print the config in place of running")
    add("-p", "--package", metavar="KEY", help="with --cfg, print only this part")
    add("-i", "--info", nargs="?", const="all", choices=_INFO, metavar="TOPIC", help=f"one of {', '.join(_INFO)}")
    add("-sc", "--shell-completion", action="store_true", help='tab completion: eval "$(mcexp -sc install=bash)"')
    add("--version", action="version", version=f"mcexp {__version__}")
    add("-h", "--help", action="store_true", help="show this page, for the settings given")
    add("--hydra-help", action="store_true", help="list the launchers, sweepers and Hydra's other groups")
    add("-r", "--run", "--resolve", action="store_true", help=argparse.SUPPRESS)  # both are the default here
    return flags


_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def main(argv: list[str]) -> int:
    flags = parser()
    args, unknown = flags.parse_known_intermixed_args(argv)
    if unknown:
        raise McexpError(f"there is no option {unknown[0].partition('=')[0]}; settings are key=value, see --help")

    from mcexp.cli import describe
    from mcexp.config.composing import composing
    from mcexp.config.composition import Composer
    from mcexp.config.folders import user_folders
    from mcexp.sweep.request import requests_of

    with composing():
        name = args.config_name or (args.config_path and "config")
        words = [] if args.shell_completion else args.overrides
        composer = Composer(user_folders(args.config_dir, args.config_path), words, name, args.multirun)
        requests = []
        if args.shell_completion:
            describe.completion(args.overrides, composer)
        elif args.help or args.hydra_help:
            describe.help_page(flags, args.overrides, composer, of_hydra=args.hydra_help)
        elif args.cfg or args.info == "config":
            describe.configs(requests_of(args.overrides, composer), args.cfg or "job", args.package)
        elif args.info:
            describe.info(requests_of(args.overrides, composer)[0], args.info)
        else:
            requests = requests_of(args.overrides, composer)
    if not requests:
        return 0

    from mcexp.sweep.running import run_requests

    return int(any(outcome.error for outcome in run_requests(requests)))
